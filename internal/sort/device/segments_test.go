package device

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
	"github.com/blocksort/blocksort/internal/sort/input"
	"github.com/blocksort/blocksort/internal/sort/key"
	"github.com/blocksort/blocksort/internal/sort/segment"
)

// segmentsOf returns segments of these lengths with a gap before each, and the keys that they span.
func segmentsOf(lengths []int, gap func() int) (list *segment.List, keys int) {
	var bounds []int
	for _, length := range lengths {
		keys += gap()
		bounds = append(bounds, keys, keys+length)
		keys += length
	}
	return segment.Ranges(bounds), keys + gap()
}

func noGap() int { return 0 }

func TestSegmentsWithEachAlgorithm(t *testing.T) {
	d := gputest.Device(t)
	const n = 700
	many := []int{0}
	for length := 0; many[len(many)-1] < n; length++ {
		many = append(many, min(many[len(many)-1]+length%7, n))
	}
	for turn, list := range []*segment.List{
		segment.Offsets([]int{0, 0, 1, 300, 300, n, n}), segment.Offsets(many), segment.OfWidth(45, n),
		segment.Ranges([]int{5, 5, 5, 90, 90, 92, 130, 130, 140, 600}), segment.Ranges([]int{3, 30}), segment.Ranges(nil),
	} {
		job := Job{Segments: list, ValueSize: wordSize}
		check(t, d, job, tied(n), "segmented", Auto)
		if !gputest.Simulated() || turn == 3 {
			check(t, d, job, tied(n), "segmented", Radix)
		}
		if !gputest.Simulated() {
			check(t, d, job, tied(n), "segmented", Quick)
			job.ValueSize = maxSampleValueSize + 1
			check(t, d, job, tied(n), "segmented", Auto)
			job = Job{Segments: list, Order: key.Order{Descending: true}}
			check(t, d, job, withExtremes(input.Make[float64](input.Uniform, n, 1)), "segmented", Radix, Bitonic, Bucket)
		}
	}
}

func TestSegmentsTakeTheWayForTheirLength(t *testing.T) {
	d := gputest.Device(t)
	row := testTuning(d).Sample.ValuesUpTo4
	small, large := row.SmallLeaf.tileLen(), row.Leaf.tileLen()
	for _, c := range []struct {
		lengths                      []int
		valueSize                    int
		tiny, short, ranges, forests int // launches
	}{
		{lengths: []int{0, 1, 1}},
		{lengths: []int{0, 1, 2, row.Tiny.PerItem}, tiny: 1},
		{lengths: []int{2, row.Tiny.PerItem + 1}, tiny: 1, short: 1},
		{lengths: []int{0, 1, 2}, valueSize: wordSize, short: 1},
		{lengths: []int{1, row.ShortLen}, valueSize: wordSize, short: 1},
		{lengths: []int{row.ShortLen + 1, small}, valueSize: wordSize, ranges: 1},
		{lengths: []int{small, small + 1, large}, valueSize: wordSize, ranges: 2},
		{lengths: []int{large + 1, 2 * large}, valueSize: wordSize, forests: 1},
		{lengths: []int{large + 1, row.ForestSpread * (large + 1)}, valueSize: wordSize, forests: 2},
	} {
		list, n := segmentsOf(c.lengths, noGap)
		got := launches(d, func() { check(t, d, Job{Segments: list, ValueSize: c.valueSize}, tied(n), "segmented") })
		// Each forest also sorts its sample as ranges.
		if got["sort_tiny_segments"] != c.tiny || got["sort_short_segments"] != c.short ||
			got["sort_ranges"] != c.ranges+c.forests || got["finish_leaves"] != c.forests {
			t.Errorf("segments of %v ran %v", c.lengths, got)
		}
	}
}

// The padding of a tiny segment has the greatest code, which its keys may have too.
func TestTinySegmentsOfEachLength(t *testing.T) {
	d := gputest.Device(t)
	shape := testTuning(d).Sample.KeysOf8.Tiny
	lengths := make([]int, 2*shape.GroupSize+3)
	for i := range lengths {
		lengths[i] = i % (shape.PerItem + 1)
	}
	random := rand.New(rand.NewPCG(3, 4))
	list, n := segmentsOf(lengths, func() int { return random.IntN(2) })
	check(t, d, Job{Segments: list}, withExtremes(input.Make[int32](input.Uniform, n, 1)), "tiny")
	job := Job{Segments: list, Order: key.Order{Descending: true}}
	check(t, d, job, withExtremes(input.Make[float64](input.Uniform, n, 1)), "tiny")
	check(t, d, job, input.Make[int8](input.Uniform, n, 1), "tiny")
}

func TestSegmentsAgainstSortStableFunc(t *testing.T) {
	eachSampledKind(t, segmentProperty[float64], segmentProperty[int32], segmentProperty[uint64], segmentProperty[float32], segmentProperty[int8])
}

func segmentProperty[K key.Key](t *testing.T, job Job) {
	d := gputest.Device(t)
	row := testTuning(d).sampleFor(gpu.SizeOf[K](), job.ValueSize)
	scales := []int{3, row.ShortLen + 2, row.SmallLeaf.tileLen() + 2, 2 * row.Leaf.tileLen(), 2 * row.MostWays * row.MostLeafLen}
	total := 2 * scales[len(scales)-1]
	if gputest.Simulated() {
		scales, total = scales[:len(scales)-1], 1500
	}
	for round := range propertyRounds() {
		random := rand.New(rand.NewPCG(17, uint64(round)))
		var lengths []int
		for keys := 0; keys < total>>(round%4); {
			scale := scales[random.IntN(len(scales))]
			for range 1 + random.IntN(1+total/8/scale) {
				lengths = append(lengths, random.IntN(scale))
				keys += lengths[len(lengths)-1]
			}
		}
		list, n := segmentsOf(lengths, func() int { return random.IntN(4) / 3 * random.IntN(9) })
		switch round % 3 {
		case 1:
			offsets := list.Packed(n)
			list, n = segment.Offsets(offsets), offsets[list.Count]
		case 2:
			list = segment.OfWidth(1+random.IntN(scales[random.IntN(len(scales))]), n)
		}
		job.Segments, job.Order.Descending = list, random.IntN(2) == 1
		check(t, d, job, awkwardKeys[K](random, n), fmt.Sprint("round ", round))
	}
}

func TestBoundsOnTheDevice(t *testing.T) {
	d := gputest.Device(t)
	const n = 500
	for _, c := range []struct {
		bounds      []uint32
		gaps, valid bool
	}{
		{[]uint32{0, 9, 9, 40, n}, false, true},
		{[]uint32{2, 9, 40, 400}, true, true},
		{[]uint32{1, 9, n}, false, false},
		{[]uint32{0, 9, n - 1}, false, false},
		{[]uint32{0, 9, 1 << 31, n}, false, false},
		{[]uint32{0, n, 0, n, 0, n, 0, n, 0, n}, false, false},
		{[]uint32{0, 9, 8, 20}, true, false},
		{[]uint32{0, 9, n - 3, n + 1}, true, false},
	} {
		keys, onHost := tied(n), make([]int, len(c.bounds))
		for i, bound := range c.bounds {
			onHost[i] = int(bound)
		}
		list := segment.Offsets(onHost)
		if c.gaps {
			list = segment.Ranges(onHost)
		}
		if err := list.Check(n); (err == nil) != c.valid {
			t.Errorf("%v: the host's check gives %v", c.bounds, err)
		}
		want := gpu.Bytes(keys)
		if c.valid {
			want = permuted(want, wordSize, stableOrder(n, Job{Segments: list}, func(a, b int) int { return int(keys[a]) - int(keys[b]) }))
		}

		list.Bounds = nil
		got, err := sortWithBounds(t, d, list, keys, c.bounds)
		if !bytes.Equal(got, want) || c.valid && err != nil || !c.valid && !errors.Is(err, ErrBadSegments) {
			t.Errorf("%v: keys right %t, error %v", c.bounds, bytes.Equal(got, want), err)
		}
	}
}

// sortWithBounds sorts keys on a queue that first uploads them and their bounds.
func sortWithBounds(t *testing.T, d *gpu.Device, list *segment.List, keys, bounds []uint32) ([]byte, error) {
	plan := mustPlan(t, d, Job{Len: len(keys), Order: key.OrderOf[uint32](false), Segments: list, Tuning: testTuning(d)})
	buffers, err := d.Account(0).Alloc(t.Context(), append([]int64{wordBytes(len(keys)), wordBytes(len(bounds))}, plan.Scratch.List()...)...)
	if err != nil {
		t.Fatal(err)
	}
	defer buffers.Release()
	q, data, got := d.Queue(), Data{Keys: buffers[0], Bounds: buffers[1]}, make([]byte, wordBytes(len(keys)))
	q.Write(data.Keys, 0, gpu.Bytes(keys))
	q.Write(data.Bounds, 0, gpu.Bytes(bounds))
	plan.Enqueue(q, data, plan.Scratch.Assign(buffers[2:]))
	return got, errors.Join(q.Close(), data.Keys.Download(t.Context(), got, 0))
}
