package device

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/sort/host"
	"github.com/blocksort/blocksort/internal/sort/key"
	"github.com/blocksort/blocksort/internal/sort/segment"
)

// A knownSort is all that decides which programs a job may run. It stands for them in gpu.Device.KnownAnswer.
type knownSort struct {
	algorithm                 Algorithm
	order                     key.Order
	valueSize                 int
	emptyValues, segmented    bool
	short, surveyed, sampling bool
	tuning                    *Tuning
}

func (knownSort) String() string { return "the sort" }

// knownLen is long enough for several tiles of every kernel, and for a segment that gets the sample sort.
const knownLen = 1<<14 + 321

// PassKnownAnswer has an untrusted device sort known input with the job's programs, and shows its checks two wrong
// results. Call it before taking the job's memory. It does nothing for structs, whose comparison may not take just any
// bytes, or while the device has no room; the checks then guard the job alone.
func (j Job) PassKnownAnswer(d *gpu.Device) error {
	s := j.on(d)
	if d.Trusted() || s.structs() || s.nothingToSort() {
		return nil
	}
	// Values of over MaxPairSize bytes all get the same programs, which ask only whether they are whole words.
	valueSize := min(s.ValueSize, MaxPairSize+s.ValueSize%wordSize)
	known := knownSort{
		s.Algorithm, s.Order, valueSize, s.EmptyValues, !s.Segments.Whole(),
		s.Len < s.Tuning.ShortBelow, s.surveyed(), s.maySample(), s.Tuning,
	}
	return passIfRoom(d, known)
}

// passIfRoom makes a known-answer run, unless the device has no room for it.
func passIfRoom(d *gpu.Device, known interface {
	passes(*gpu.Device) (bool, error)
}) error {
	err := d.KnownAnswer(known, func() (bool, error) { return known.passes(d) })
	if errors.Is(err, gpu.ErrNoMemory) {
		return nil
	}
	return err
}

// job returns a short job whose thresholds lead it to the same programs.
func (k knownSort) job() Job {
	t := *k.tuning
	t.SurveyFrom, t.ShortBelow = knownLen, 0
	if k.short {
		t.ShortBelow = knownLen + 1
	}
	if k.sampling {
		for _, row := range t.Sample.rows() {
			row.FromLen = knownLen
		}
	}
	job := Job{
		Algorithm: k.algorithm, Len: knownLen, Order: k.order, ValueSize: k.valueSize, EmptyValues: k.emptyValues,
		NoSurvey: !k.surveyed, Tuning: &t, Checks: CheckAlways,
	}
	if k.segmented {
		job.Segments = segment.Ranges([]int{1, 2, 2, 9, 10, 90, 90, 700, 700, 3000, 3000, knownLen - 1})
	}
	return job
}

// A trial is one input of a known-answer run, the plan that sorts it, and what the checks must make of the result.
type trial struct {
	input host.Entries
	plan  Plan
	want  error
}

// trials leads known input to each sort that the survey may choose, and shows the checks two wrong results.
func (s sorter) trials() []trial {
	even := s.knownInput(knownLen)
	zeroKeys := func(q *gpu.Queue, data Data, _ Scratch) { q.Write(data.Keys, 0, make([]byte, s.keyBytes())) }
	trials := []trial{
		{even, s.plan(), nil},
		{even, Plan{enqueue: func(*gpu.Queue, Data, Scratch) {}}, errWrongOrder},
		{even, Plan{enqueue: zeroKeys}, errWrongContents},
	}
	if !s.surveyed() {
		return trials
	}

	// The survey gives even keys to the MSD radix sort, and these to the sample sort or the stable radix sort.
	const fewKeys = 50
	unsurveyed := s
	unsurveyed.NoSurvey = true
	trials = append(trials, trial{s.knownInput(fewKeys), s.plan(), nil}, trial{even, unsurveyed.plan(), nil})

	if s.maySample() && s.ValueSize > 0 && s.Order.Size == 8 {
		const positionBytes = 2 // finish_leaves sorts pairs only if their keys leave this much room for a position
		trials = append(trials, trial{s.withEqualHighBytes(s.knownInput(fewKeys), positionBytes), s.plan(), nil})
	}

	msd, msdPossible := newMSDSorter(s)
	if msdPossible && msd.tuning.Halving.GroupSize > 0 { // It stores only the low halves if only those vary.
		trials = append(trials, trial{s.withEqualHighBytes(even, s.Order.Size/2), s.plan(), nil})
	}
	if msdPossible && s.maySample() { // Even keys get the sample sort if they are too many for the MSD radix sort.
		t, withoutMSD := *s.Tuning, s
		t.MSD4.DigitBits, t.MSD8.DigitBits, withoutMSD.Tuning = 0, 0, &t
		trials = append(trials, trial{even, withoutMSD.plan(), nil})
	}
	return trials
}

// withEqualHighBytes returns a copy of keys in which so many of the highest bytes do not vary.
func (s sorter) withEqualHighBytes(input host.Entries, count int) host.Entries {
	const ordinary = 0x41 // A float that starts with this byte is neither a zero nor a NaN.
	input.Keys = slices.Clone(input.Keys)
	for k := range slices.Chunk(input.Keys, s.Order.Size) {
		for i := len(k) - count; i < len(k); i++ {
			k[i] = ordinary
		}
	}
	return input
}

func (k knownSort) passes(d *gpu.Device) (bool, error) {
	s := k.job().on(d)
	for _, t := range s.trials() {
		got, err := s.runOn(t.input, s.withChecks(t.plan))
		if err != nil && !errors.Is(err, errWrongOrder) && !errors.Is(err, errWrongContents) {
			return false, err
		}
		if !errors.Is(err, t.want) || err == nil && !s.isSortOf(got, t.input) {
			return false, nil
		}
	}
	return true, nil
}

// knownInput returns random values, and random keys that have at most so many different bit patterns. No two patterns are
// equal as floats, so there is one right result even if the sort is not stable.
func (s sorter) knownInput(patterns int) host.Entries {
	random := rand.NewChaCha8([32]byte{})
	plain, canonical := host.Layout{Order: s.Order}, host.Layout{Order: s.Order, ValueSize: s.ValueSize + 1}
	input := host.Layout{Order: s.Order, ValueSize: s.ValueSize}.Make(s.Len)
	_, _ = random.Read(input.Values) // it cannot fail
	keys := slices.Collect(slices.Chunk(input.Keys, s.Order.Size))
	for i, k := range keys {
		if i >= patterns {
			copy(k, keys[random.Uint64()%uint64(patterns)])
			continue
		}
		for drawn := false; !drawn || plain.FirstCode(k) != canonical.FirstCode(k); drawn = true {
			_, _ = random.Read(k)
		}
	}
	return input
}

// runOn uploads an input, runs a plan, and downloads the result. It does not wait for memory.
func (s sorter) runOn(input host.Entries, plan Plan) (host.Entries, error) {
	buffers, err := s.device.Account(0).AllocNow(append([]int64{s.keyBytes(), s.valueBytes()}, plan.Scratch.List()...)...)
	if err != nil {
		return host.Entries{}, err
	}
	defer buffers.Release()
	ctx, data := context.Background(), Data{Keys: buffers[0], Values: buffers[1]}
	output := host.Layout{Order: s.Order, ValueSize: s.ValueSize}.Make(s.Len)
	return output, cmp.Or(
		data.Keys.Upload(ctx, 0, input.Keys), data.Values.Upload(ctx, 0, input.Values),
		plan.Run(data, plan.Scratch.Assign(buffers[2:])),
		data.Keys.Download(ctx, output.Keys, 0), data.Values.Download(ctx, output.Values, 0))
}

// isSortOf reports whether got is what a stable sort of the job's segments makes of an input.
func (s sorter) isSortOf(got, input host.Entries) bool {
	layout := host.Layout{Order: s.Order, ValueSize: s.ValueSize}
	for i, from := range s.orderOf(input) {
		a, b := layout.Slice(got, i, i+1), layout.Slice(input, from, from+1)
		if !bytes.Equal(a.Keys, b.Keys) || !bytes.Equal(a.Values, b.Values) {
			return false
		}
	}
	return true
}

// orderOf returns the positions of a known input in sorted order.
func (s sorter) orderOf(input host.Entries) []int {
	positions, codes := make([]int, s.Len), make([]uint64, s.Len)
	for i := range positions {
		positions[i], codes[i] = i, host.Layout{Order: s.Order}.FirstCode(input.Keys[i*s.Order.Size:])
	}
	for start, end := range s.Segments.All(s.Len) {
		slices.SortStableFunc(positions[start:end], func(a, b int) int { return cmp.Compare(codes[a], codes[b]) })
	}
	return positions
}

// A knownTop is a knownSort for top-k.
type knownTop struct {
	order  key.Order
	few    bool // k is up to TopFewUpTo
	tuning *Tuning
}

func (knownTop) String() string { return "top-k" }

func (k knownTop) passes(d *gpu.Device) (bool, error) {
	wanted := 20
	if !k.few {
		wanted += k.tuning.TopFewUpTo
	}
	s := Job{Len: knownLen, Order: k.order}.on(d)
	input := s.knownInput(knownLen / wanted)
	p, err := TopJob{Len: knownLen, K: wanted, Order: k.order, Checks: CheckAlways, Tuning: k.tuning}.Plan(d)
	if err != nil {
		return false, err
	}
	buffers, err := d.Account(0).AllocNow(append([]int64{s.keyBytes()}, p.Sizes()...)...)
	if err != nil {
		return false, err
	}
	defer buffers.Release()
	if err := buffers[0].Upload(context.Background(), 0, input.Keys); err != nil {
		return false, err
	}
	top, err := p.run(buffers[0], buffers[1:])
	if errors.Is(err, errWrongOrder) {
		return false, nil
	}
	return slices.Equal(top, s.orderOf(input)[:wanted]), err
}
