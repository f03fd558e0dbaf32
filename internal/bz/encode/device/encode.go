package device

import (
	"context"
	"errors"
	"slices"

	"github.com/blocksort/blocksort/internal/bz/encode/device/entropy"
	"github.com/blocksort/blocksort/internal/bz/reference"
	"github.com/blocksort/blocksort/internal/gpu"
)

// Encode runs one batch, whose spans must be within the Plan's limits. It encodes all of a Last span. Of any other it
// takes only whole blocks, which may be none, and leaves at least one byte.
//
// It calls cut, if that is not nil, as soon as it has set each span's Taken, TextLength and NextOverhang. It does not
// look at their Input after that, and the streams' next spans can start while this batch is sorted.
//
// Even if the device is faulty, each span's Blocks lie within its Output, and their sizes add up to Taken.
func (e *Engine) Encode(ctx context.Context, spans []*Span, cut func()) error {
	return e.encode(ctx, spans, cut, nil)
}

// encode is Encode with a function that may look at the batch before it starts.
func (e *Engine) encode(ctx context.Context, spans []*Span, cut func(), watch func(*batch)) error {
	in := newBatchInput(spans)
	if len(spans) == 0 || slices.ContainsFunc(in.spans, func(s placedSpan) bool { return s.begin == s.end }) {
		return errors.New("a batch needs a span, and each span a byte")
	}
	return e.withBatch(ctx, in.shape(), func(b *batch) error {
		if watch != nil {
			watch(b)
		}
		en := encoding{batch: b}
		if err := en.findBlocks(in); err != nil {
			return err
		}
		if cut != nil {
			cut()
		}
		b.uploadCRCTables()
		return b.inRounds(en.lengths, en.encodeRound)
	})
}

// An encoding is one call of Encode. All the input is cut into blocks at once. Those then go through the other stages
// in as many rounds as it takes for their texts to fit the workspace, which is usually one.
type encoding struct {
	batch *batch

	// For each block of the batch:
	blocks  []inputBlock
	lengths []uint32 // of its text
	spans   []*Span
}

// findBlocks uploads the input, cuts it, and tells each span how much of it is taken.
func (en *encoding) findBlocks(in *batchInput) error {
	b := en.batch
	if err := in.parts.upload(b, b.input); err != nil {
		return err
	}
	cuts, err := b.findCuts(in)
	if err != nil {
		return err
	}
	for _, span := range in.spans {
		count := span.boundaryCount()
		blocks, possible := span.wholeBlocks(cuts[:count])
		if !possible {
			return b.engine.device.Fault(errImpossibleCuts)
		}
		en.take(span.Span, blocks)
		cuts = cuts[count:]
	}
	return nil
}

// errImpossibleCuts is a result that no input can cause, and that therefore shows the device to be faulty.
var errImpossibleCuts = errors.New("the cuts between blocks are impossible")

// take adds a span's blocks to the batch.
func (en *encoding) take(span *Span, blocks []inputBlock) {
	span.Taken, span.TextLength = 0, 0
	span.Blocks, span.Output = span.Blocks[:0], span.Output[:0]
	for _, block := range blocks {
		span.Taken += int64(block.size())
		span.TextLength += int64(block.length())
		en.blocks = append(en.blocks, block)
		en.lengths = append(en.lengths, uint32(block.length()))
		en.spans = append(en.spans, span)
	}
	span.NextOverhang = max(span.Overhang+int(span.TextLength)-len(blocks)*reference.CutSpacing(span.Level), 0)
}

// encodeRound takes a round's blocks from the input on the device to the spans' Output.
func (en *encoding) encodeRound(r round) error {
	b := en.batch
	b.readBlocks(r, en.blocks[r.first:r.end()])
	if err := b.sortRotations(r); err != nil {
		return err
	}
	measured, err := entropy.Measure(b.queue, entropy.Batch{
		Lengths: r.lengths, Stride: r.stride, Columns: b.columns, Origins: b.origins, CRCs: b.crcs, Scratch: b.scratch,
	})
	if err != nil {
		return err
	}
	crcs := make([]uint32, r.count())
	if err := b.queue.ReadPinned(gpu.Bytes(crcs), b.crcs, 0); err != nil {
		return err
	}
	starts, room := en.addToSpans(r, crcs, measured.Bits)
	measured.Pack(b.queue, b.output(), starts)
	b.endStage(Entropy, r, b.output())
	return room.download(b, b.output())
}

// addToSpans adds a round's blocks to their spans' Blocks, and makes room in their Output. It returns that room, laid
// out as on the device, and the bit there at which each block starts. One span's blocks follow each other with no gaps.
func (en *encoding) addToSpans(r round, crcs []uint32, bits []int) (starts []int64, room layout) {
	var offset int64
	for first, end := 0, 0; first < r.count(); first = end {
		span, total := en.spans[r.first+first], 0
		for ; end < r.count() && en.spans[r.first+end] == span; end++ {
			total += bits[end]
		}
		old, bit := len(span.Output), span.firstBit(total)
		for i := first; i < end; i++ {
			span.Blocks = append(span.Blocks, Block{Size: en.blocks[r.first+i].size(), CRC: crcs[i], Start: 8*old + bit, Bits: bits[i]})
			starts = append(starts, 8*offset+int64(bit))
			bit += bits[i]
		}
		size := gpu.DivideUp(bit, 8)
		span.Output = slices.Grow(span.Output, size)[:old+size]
		room = append(room, placedBytes{offset: offset, bytes: span.Output[old:]})
		offset += int64(size)
	}
	return starts, room
}
