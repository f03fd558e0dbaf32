package device

import "github.com/blocksort/blocksort/internal/gpu"

// Whether the symbols 0 and 1 are digits of zero runs, as in a bzip2 block, or every symbol is an index plus one.
const (
	withZeroRuns    = true
	withoutZeroRuns = false
)

// inverseMTF turns each symbol into a Repeat, as mtf.cl describes, and finds each block's length.
func (b *batch) inverseMTF(r round, zeroRuns bool) {
	chunks := r.stride / mtfChunk
	b.launch("decode_chunks", r, gpu.DivideUp(chunks, mtfGroupSize), mtfGroupSize,
		b.states, r.first, b.symbols(), r.stride, zeroRuns, b.repeats, b.lists, b.chunkOffsets)
	b.launch("compose_lists", r, 1, byteValues, b.states, r.first, b.alphabets, b.lists, r.stride)
	b.launch("sum_chunks", r, 1, warpSize, b.states, r.first, b.chunkOffsets, r.stride)
	b.endStage(MoveToFront, b.repeats)
}

// expandZeros writes the last column of each block of r, which is part of the round `symbols` that inverseMTF took.
func (b *batch) expandZeros(symbols, r round) {
	skipped := r.first - symbols.first
	b.launch("expand_zeros", r, symbols.stride/mtfChunk, zerosGroupSize,
		b.states, r.first, skipped, b.repeats, symbols.stride, b.lists, b.chunkOffsets, b.text, r.stride)
	b.endStage(ZeroRuns, b.text)
}
