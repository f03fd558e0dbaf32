package device

import "github.com/blocksort/blocksort/internal/gpu"

// inverseMTF turns each symbol into a byte and a count, and finds each block's length.
func (b *batch) inverseMTF(r round, zeroRuns bool) {
	b.run("decode_chunks", r, gpu.DivideUp(r.stride/mtfChunk, mtfGroupSize), mtfGroupSize,
		b.states, r.first, b.symbols(), r.stride, zeroRuns, b.repeats, b.lists, b.chunkOffsets)
	b.run("compose_lists", r, 1, byteValues, b.states, r.first, b.values, b.lists, r.stride)
	b.run("sum_chunks", r, 1, warpSize, b.states, r.first, b.chunkOffsets, r.stride)
	b.finished(MoveToFront, b.repeats)
}

// expandZeros writes the last column of each block of r, which is part of the round that inverseMTF took.
func (b *batch) expandZeros(symbols, r round) {
	b.run("expand_zeros", r, symbols.stride/mtfChunk, zerosGroupSize,
		b.states, r.first, r.first-symbols.first, b.repeats, symbols.stride, b.lists, b.chunkOffsets, b.text, r.stride)
	b.finished(ZeroRuns, b.text)
}
