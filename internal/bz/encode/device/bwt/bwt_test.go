package bwt

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/bz/reference"
	"github.com/blocksort/blocksort/internal/bz/synth"
	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
	sortdevice "github.com/blocksort/blocksort/internal/sort/device"
)

// shrunken reaches every path with a few thousand bytes.
var shrunken = tuning{
	splitLevels: 2, samplesPerSplitter: 2, splitChunk: 512, splitGroupSize: 64,
	tile: 512, mediumGroupSize: 64, tileSplitterSpacing: 8,
	longestShort: 32, shortGroupSize: 64,
	startMatchGroups: 2, finishMatchGroups: 1, longMatch: 16, largestMatchTeam: 4,
	plainRounds: 3, firstReach: 16, reachGrowth: 4, allowance: 1000,
}

// An upload is a batch on the device, with a queue.
type upload struct {
	Batch
	queue *gpu.Queue
}

// newUpload uploads the texts. All other memory starts out as garbage.
func newUpload(tb testing.TB, d *gpu.Device, texts [][]byte) upload {
	tb.Helper()
	var batch Batch
	for _, text := range texts {
		batch.Lengths = append(batch.Lengths, uint32(len(text)))
	}
	batch.Stride = gpu.DivideUp(int(slices.Max(batch.Lengths)), StrideUnit) * StrideUnit
	size := int64(len(texts) * batch.Stride)
	sizes := append([]int64{size, size, int64(4 * len(texts))}, ScratchSizes(len(texts), batch.Stride)...)
	buffers, err := d.Account(0).Alloc(tb.Context(), sizes...)
	if err != nil {
		tb.Fatal(err)
	}
	batch.Texts, batch.Columns, batch.Origins, batch.Scratch = buffers[0], buffers[1], buffers[2], buffers[3:]
	q := d.Queue()
	tb.Cleanup(func() {
		_ = q.Close() // the tests look at its error
		buffers.Release()
	})
	for i, buffer := range buffers {
		q.Fill(buffer, 0, sizes[i], 0xA5C3E187)
	}
	for b, text := range texts {
		q.Write(batch.Texts, int64(b*batch.Stride), text)
	}
	return upload{batch, q}
}

// result downloads a block's last column and origin.
func (u upload) result(tb testing.TB, b int) (column []byte, origin int) {
	tb.Helper()
	column, origins := make([]byte, u.Lengths[b]), []uint32{0}
	err := errors.Join(u.queue.Read(column, u.Columns, int64(b*u.Stride)),
		u.queue.Read(gpu.Bytes(origins), u.Origins, int64(4*b)))
	if err != nil {
		tb.Fatal(err)
	}
	return column, int(origins[0])
}

// checkSort holds the transform of each text against the reference.
func checkSort(t *testing.T, tuned tuning, texts [][]byte) {
	t.Helper()
	u := newUpload(t, gputest.Device(t), texts)
	if err := tuned.sort(t.Context(), u.queue, u.Batch); err != nil {
		t.Fatal(err)
	}
	for b, text := range texts {
		column, origin := u.result(t, b)
		if want, wantOrigin := reference.BWT(text); !bytes.Equal(column, want) || origin != wantOrigin {
			t.Errorf("block %d, of %d bytes: the origin is %d, want %d; the column is right: %t",
				b, len(text), origin, wantOrigin, bytes.Equal(column, want))
		}
	}
}

// repetitiveOf returns the numbers of the texts that the rounds give up on.
func repetitiveOf(tb testing.TB, tuned tuning, u upload) []int {
	tb.Helper()
	program, err := u.Texts.Device().ProgramOf(tuned)
	if err != nil {
		tb.Fatal(err)
	}
	s := sorter{tuned, u.Batch, nameScratch(u.Scratch), u.queue, program}
	_, repetitive, err := s.sortInRounds(tb.Context())
	if err != nil {
		tb.Fatal(err)
	}
	return repetitive
}

func ordinaryTexts(seed uint64, n int) [][]byte {
	return [][]byte{
		synth.Text(seed, n), synth.Random(seed, n/2+1), synth.DNA(seed, n-1), synth.Records(seed, n-3), synth.WithCopies(seed, n, 300),
	}
}

func repetitiveTexts(n int) [][]byte {
	oneDefect := bytes.Repeat([]byte("ab"), n/2)
	oneDefect[n/3] = 'c'
	return [][]byte{
		make([]byte, n), bytes.Repeat([]byte{0xff}, n-1), bytes.Repeat(synth.Text(1, n/7), 7),
		synth.Periodic(2, n-1, 11), oneDefect, synth.Fibonacci(n),
	}
}

// sized returns a length that the runtime under test can sort in a short time.
func sized(simulated, quick, full int) int {
	switch {
	case gputest.Simulated():
		return simulated
	case gputest.Full():
		return full
	}
	return quick
}

func TestOrdinaryTextNeedsOnlyTheRounds(t *testing.T) {
	texts := ordinaryTexts(1, sized(1500, 20_000, 20_000))
	checkSort(t, shrunken, texts)
	if repetitive := repetitiveOf(t, shrunken, newUpload(t, gputest.Device(t), texts)); len(repetitive) > 0 {
		t.Errorf("the rounds gave up on the texts %v", repetitive)
	}
}

func TestRepetitiveText(t *testing.T) {
	if gputest.Simulated() { // each round of tripling sorts a whole stride
		checkSort(t, shrunken, [][]byte{[]byte("abab")})
		return
	}
	checkSort(t, shrunken, repetitiveTexts(3000))
}

func TestTriplingAlone(t *testing.T) {
	none := shrunken
	none.allowance = -leastAllowance
	texts := ordinaryTexts(2, 40)[:1]
	if !gputest.Simulated() {
		texts = slices.Concat(ordinaryTexts(2, 9000), ordinaryTexts(3, 8), repetitiveTexts(700), [][]byte{{7}})
	}
	checkSort(t, none, texts)
	if got := repetitiveOf(t, none, newUpload(t, gputest.Device(t), texts)); len(got) != len(texts) {
		t.Errorf("the rounds gave up on only the texts %v", got)
	}
}

func TestEveryShortLength(t *testing.T) {
	var texts [][]byte
	for n := 1; n <= sized(18, 80, 600); n++ {
		text := synth.DNA(uint64(n), n)
		text[n/2] = 0 // so that it is not periodic
		texts = append(texts, text)
	}
	checkSort(t, shrunken, texts)
}

func TestSeededTexts(t *testing.T) {
	for seed := range uint64(sized(1, 4, 100)) {
		r := rand.New(rand.NewPCG(seed, 3))
		n := 100 + r.IntN(sized(500, 2*StrideUnit, 8*StrideUnit))
		texts := [][]byte{synth.WithCopies(seed, n, 1+r.IntN(n)), synth.WithCopies(seed, n, 30), synth.Records(seed, n)}
		checkSort(t, shrunken, texts)
	}
}

func TestTheDevicesOwnTuning(t *testing.T) {
	n := sized(1200, 100_000, format.MaxLength)
	texts := ordinaryTexts(4, n)
	if gputest.Simulated() {
		texts = texts[:1]
	}
	if gputest.Full() {
		texts = append(texts, repetitiveTexts(n)...)
	}
	checkSort(t, tuningOf(gputest.Device(t).Traits()), texts)
}

func TestCompilesForGPUs(t *testing.T) {
	gputest.CompileForGPUs(t, func(d gpu.Traits) []gpu.Source { return []gpu.Source{Source(d)} })
}

// The GPUs' tunings have larger tallies and tiles, and fewer rounds. PoCL has the local memory to run them.
func TestTheTuningsOfGPUs(t *testing.T) {
	if gputest.Runtime() != "pocl" || !gputest.Full() {
		t.Skip("it belongs to PoCL's full matrix")
	}
	for _, device := range []gpu.Traits{gputest.SmallGPU, gputest.LargeGPU} {
		checkSort(t, tuningOf(device), ordinaryTexts(5, format.MaxLength))
	}
}

func TestCancelStopsBeforeARound(t *testing.T) {
	u := newUpload(t, gputest.Device(t), [][]byte{[]byte("banana")})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := shrunken.sort(ctx, u.queue, u.Batch); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestImpossibleStatesAreRefused(t *testing.T) {
	const length = 5000
	for _, state := range []blockState{
		{origin: length},
		{nextLongEntries: length, next: listLengths{shortEntries: 1}},
		{next: listLengths{chunks: StrideUnit}},
		{next: listLengths{mediumRanges: StrideUnit}},
	} {
		if state.check(length, StrideUnit) == nil {
			t.Errorf("%+v passed", state)
		}
	}
}

func TestTheRadixSortFitsItsScratch(t *testing.T) {
	d := gputest.Device(t)
	for count := 1; count <= tripledTogether; count++ {
		for stride := StrideUnit; stride < format.MaxLength+StrideUnit; stride += StrideUnit {
			plan, err := radixJob(count * stride).Plan(d)
			if err != nil {
				t.Fatal(err)
			}
			sizes := scratchSizes(count, stride)
			have := sortdevice.ScratchSizes{
				SpareKeys: sizes.shortLists[1], SpareValues: sizes.windows, Counters: sizes.radixCounters, ScanSums: sizes.buckets,
			}
			if have.Max(plan.Scratch) != have {
				t.Fatalf("%d strides of %d need %+v, and have %+v", count, stride, plan.Scratch, have)
			}
		}
	}
}
