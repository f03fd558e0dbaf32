package device_test

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"sync"
	"testing"

	"github.com/blocksort/blocksort/internal/bz/encode/device"
	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/bz/reference"
	"github.com/blocksort/blocksort/internal/bz/synth"
	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
)

// sized returns the first size, or under Oclgrind the second.
func sized(usual, simulated int) int {
	if gputest.Simulated() {
		return simulated
	}
	return usual
}

func whole(data []byte, level int) *device.Span {
	return &device.Span{Input: [][]byte{data}, Level: level, Last: true}
}

// streamOf joins the blocks of one stream's spans.
func streamOf(spans ...*device.Span) []byte {
	var w format.BitWriter
	var crc uint32
	w.BeginStream(spans[0].Level)
	for _, span := range spans {
		for _, block := range span.Blocks {
			w.CopyBits(span.Output, block.Start, block.Bits)
			crc = format.CombineCRC(crc, block.CRC)
		}
	}
	w.EndStream(crc)
	return w.Bytes()
}

// encodeInSpans encodes a stream as a Writer would. Each span has `size` bytes, and starts once the one before is cut. It
// gets each from take, and gives it to done afterwards.
func encodeInSpans(tb testing.TB, engine *device.Engine, data []byte, level int, size int64, take func() *device.Span, done func(*device.Span)) {
	var batches sync.WaitGroup
	defer batches.Wait()
	for overhang := 0; len(data) > 0; {
		span, input := take(), data[:min(size, int64(len(data)))]
		span.Input, span.Level, span.Overhang, span.Last = [][]byte{input}, level, overhang, len(input) == len(data)
		taken := make(chan int64, 1)
		batches.Go(func() {
			defer close(taken)
			defer done(span)
			err := engine.Encode(tb.Context(), []*device.Span{span}, func() {
				overhang = span.NextOverhang
				taken <- span.Taken
			})
			if err != nil {
				tb.Error(err)
			}
		})
		n := <-taken
		if n == 0 {
			tb.Error("a span gave no block")
			return
		}
		data = data[n:]
	}
}

func TestEachStageAgreesWithTheReference(t *testing.T) {
	engine := device.EngineFor(gputest.Device(t), 0)
	for i, data := range [][]byte{
		synth.Text(1, sized(120_000, 300)), synth.Runs(1, sized(50_000, 1500)), synth.Random(1, sized(9000, 100)), {0},
	} {
		if agreed, err := engine.Compare(t.Context(), data, 1); err != nil || agreed != device.Stages {
			t.Errorf("input %d: %d stages agreed, error %v", i, agreed, err)
		}
	}
}

func TestCompareNamesAPlantedFault(t *testing.T) {
	engine := device.EngineFor(gputest.Device(t), 0)
	for stage := range device.Stages {
		undo := engine.PlantFault(stage)
		agreed, err := engine.Compare(t.Context(), synth.Text(1, 100), 9)
		undo()
		if err != nil || agreed != stage {
			t.Errorf("a fault after %q: %d stages agreed, error %v", stage, agreed, err)
		}
	}
}

func TestWrongCutsAreTheDevicesFault(t *testing.T) {
	engine := device.EngineFor(gputest.Device(t), 0)
	defer engine.PlantFault(device.Cuts)()
	err := engine.Encode(t.Context(), []*device.Span{whole([]byte("word"), 9)}, func() { t.Error("cut was called") })
	if !errors.Is(err, gpu.ErrDevice) {
		t.Errorf("got the error %v", err)
	}
}

func TestManySpansShareABatchOfSeveralRounds(t *testing.T) {
	d := gputest.Device(t)
	engine := device.EngineFor(d, device.LeastMemory)
	var spans []*device.Span
	for i := range sized(60, 3) {
		span := whole(synth.Text(uint64(i), 1+i*i*37%sized(3000, 100)), 1+i%9)
		span.Blocks, span.Output = make([]device.Block, 3), bytes.Repeat([]byte{0xFF}, i) // from an earlier batch
		span.Place = func(int64) int64 { return int64(i) }
		spans = append(spans, span)
	}
	// Its blocks fall in two rounds, since their texts are a quarter longer than their input.
	spans = append(spans, whole(bytes.Repeat([]byte("aaaabbbb"), sized(int(engine.Plan().Input/8), 10)), 1))
	if err := engine.Encode(t.Context(), spans, nil); err != nil {
		t.Fatal(err)
	}
	for i, span := range spans {
		if !bytes.Equal(streamOf(span), reference.Compress(span.Input[0], span.Level)) {
			t.Errorf("span %d differs from the reference", i)
		}
		if start := span.Blocks[0].Start; span.Place != nil && start != i%8 {
			t.Errorf("span %d starts at bit %d", i, start)
		}
	}
}

func TestOverlappingBatchesMakeOneStream(t *testing.T) {
	if gputest.Simulated() {
		t.Skip("a whole block takes Oclgrind too long")
	}
	data := slices.Concat(synth.Text(1, 150_000), synth.Runs(1, 100_000), synth.DNA(1, 170_000))
	var spans []*device.Span
	take := func() *device.Span {
		spans = append(spans, new(device.Span))
		return spans[len(spans)-1]
	}
	encodeInSpans(t, device.EngineFor(gputest.Device(t), 0), data, 1, 210_000, take, func(*device.Span) {})
	if len(spans) < 2 || !bytes.Equal(streamOf(spans...), reference.Compress(data, 1)) {
		t.Errorf("the stream of %d spans differs from the reference", len(spans))
	}
}

func TestTheLargestBlockFitsTheLeastMemory(t *testing.T) {
	if device.LeastMemory > 128<<20 {
		t.Errorf("the least memory is %d MiB", device.LeastMemory>>20)
	}
	if !gputest.Full() || gputest.Simulated() {
		return
	}
	d := gputest.Twin(t)
	engine := device.EngineFor(d, device.LeastMemory)
	span := &device.Span{Input: [][]byte{make([]byte, engine.Plan().MaxInput)}, Level: 9}
	if err := engine.Encode(t.Context(), []*device.Span{span}, nil); err != nil {
		t.Fatal(err)
	}
	size, _ := reference.NextCut(span.Input[0], 9, 0)
	if !bytes.Equal(streamOf(span), reference.Compress(span.Input[0][:size], 9)) || d.Peak() > device.LeastMemory {
		t.Errorf("took %d bytes, want %d, with a peak of %d", span.Taken, size, d.Peak())
	}
}

func TestCancellingEndsABatchAfterItsCuts(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	err := device.EngineFor(gputest.Device(t), 0).Encode(ctx, []*device.Span{whole([]byte("word"), 9)}, cancel)
	if err != context.Canceled {
		t.Errorf("got the error %v", err)
	}
}
