package device

import (
	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/bz/reference"
	"github.com/blocksort/blocksort/internal/gpu"
)

// These have the layouts of the kernels' structs of the same names. input.cl and cuts.cl say what the fields mean.
type (
	inputSpan  struct{ begin, end, overhang, _ uint32 }
	inputTile  [5]uint32
	boundary   struct{ span, position uint32 }
	cut        struct{ offset, position uint32 }
	inputBlock struct{ begin, end cut }
)

// size returns how many bytes of input the block has.
func (b inputBlock) size() int { return int(b.end.offset) - int(b.begin.offset) }

// length returns how many bytes of text the block has.
func (b inputBlock) length() int { return int(b.end.position) - int(b.begin.position) }

// boundaryCount returns how many boundaries it takes to be sure that the last is not before the end of the span's text.
func (s placedSpan) boundaryCount() int {
	return gpu.DivideUp(s.Overhang+s.mostText(), reference.CutSpacing(s.Level))
}

// findCuts waits for the cuts of the uploaded input, which it does not check. Each span in turn has boundaryCount.
func (b *batch) findCuts(in *batchInput) ([]cut, error) {
	spans := make([]inputSpan, len(in.spans))
	var boundaries []boundary
	for i, span := range in.spans {
		spans[i] = inputSpan{begin: uint32(span.begin), end: uint32(span.end), overhang: uint32(span.Overhang)}
		for n := range span.boundaryCount() {
			boundaries = append(boundaries, boundary{span: uint32(i), position: uint32((n + 1) * reference.CutSpacing(span.Level))})
		}
	}
	q, groupSize := b.queue, b.tuning.InputGroupSize
	q.Write(b.spans, 0, gpu.Bytes(spans))
	q.Write(b.boundaries, 0, gpu.Bytes(boundaries))
	q.Run(b.program, "measure_pieces", gpu.Groups(int(in.size)/b.tuning.inputTile(), groupSize), b.input, b.spans, len(spans), b.tiles)
	q.Run(b.program, "place_tiles", gpu.Groups(len(spans), b.tuning.TileScanGroupSize), b.spans, b.tiles)
	q.Run(b.program, "find_cuts", gpu.Groups(len(boundaries), groupSize), b.input, b.spans, b.tiles, b.boundaries, b.cuts)
	b.endStage(Cuts, round{}, b.cuts)
	cuts := make([]cut, len(boundaries))
	return cuts, q.ReadPinned(gpu.Bytes(cuts), b.cuts, 0)
}

// wholeBlocks returns the blocks between a span's cuts. It returns false if no sound device could have found those cuts.
//
// The block that reaches the span's end is whole only if the stream ends there. Otherwise its last piece may go on.
func (s placedSpan) wholeBlocks(cuts []cut) (blocks []inputBlock, possible bool) {
	begin := cut{offset: uint32(s.begin), position: uint32(s.Overhang)}
	for n, end := range cuts {
		block := inputBlock{begin, end}
		overhang := int(end.position) - (n+1)*reference.CutSpacing(s.Level)
		if !block.possible() || int64(end.offset) > s.end || overhang > format.RunThreshold {
			return nil, false
		}
		if int64(end.offset) == s.end {
			if s.Last {
				blocks = append(blocks, block)
			}
			return blocks, true
		}
		if overhang < 0 {
			return nil, false
		}
		blocks = append(blocks, block)
		begin = end
	}
	return nil, false
}

// possible reports whether some input of the block's size has a text of its length.
func (b inputBlock) possible() bool {
	const longestCollapsed = format.RunThreshold + 1
	size, length := b.size(), b.length()
	return size > 0 && length <= size+size/format.RunThreshold && length >= gpu.DivideUp(size, reference.LongestPiece/longestCollapsed)
}
