package device

import (
	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/gpu"
)

// readHeaders reads the header of every block of the batch, and makes its Huffman tables.
func (b *batch) readHeaders(all round) {
	b.launch("read_header", all, 1, 1, b.input, b.states, b.alphabets, b.selectors, b.codeLengths)
	b.launch("build_codes", all, format.MaxTables, codesGroupSize, b.states, b.codeLengths, b.tables)
	b.endStage(Header, b.alphabets)
}

// findSymbolGroups is the first Huffman pass, over every block of the batch. It finds where each symbol group starts,
// and so each block's end and number of symbols.
func (b *batch) findSymbolGroups(all round) {
	b.launch("find_groups", all, 1, warpSize, b.input, b.states, b.tables, b.selectors, b.symbolGroupStarts)
}

// symbolStride returns the room that a block's symbols take: one or more whole sets of interleaved chunks.
func symbolStride(block blockState) int {
	const set = interleavedChunks * mtfChunk
	return (int(block.symbols)/set + 1) * set
}

// interleaved returns the offset at which a block's n-th symbol or Repeat is stored, as chunks.cl says.
func interleaved(n int) int {
	const perVector = vectorBytes / symbolBytes
	chunk, vector := n/mtfChunk, n%mtfChunk/perVector
	return chunk/interleavedChunks*interleavedChunks*mtfChunk + (vector*interleavedChunks+chunk%interleavedChunks)*perVector + n%perVector
}

// decodeSymbols is the second Huffman pass, which writes each block's symbols.
func (b *batch) decodeSymbols(r round) {
	tiles := gpu.DivideUp(r.stride, huffmanGroupSize*format.GroupSize)
	b.launch("decode_symbols", r, tiles, huffmanGroupSize,
		b.input, b.states, r.first, b.tables, b.selectors, b.symbolGroupStarts, b.symbols(), r.stride)
	b.endStage(Huffman, b.symbols())
}
