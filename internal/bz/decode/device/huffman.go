package device

import (
	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/gpu"
)

// readHeaders reads each block's symbol map, selectors and code lengths, and makes its tables.
func (b *batch) readHeaders(all round) {
	b.run("read_header", all, 1, 1, b.input, b.states, b.values, b.selectors, b.lengths)
	b.run("build_codes", all, format.MaxTables, codesGroupSize, b.states, b.lengths, b.codes)
	b.finished(Header, b.values)
}

// findGroups finds where each group of symbols starts, and with that each block's end and number of symbols.
func (b *batch) findGroups(all round) {
	b.run("find_groups", all, 1, warpSize, b.input, b.states, b.codes, b.selectors, b.starts)
}

func symbolStride(block blockState) int {
	return (int(min(block.symbols, maxSymbolGroups*format.GroupSize))/mtfChunk + 1) * mtfChunk
}

func (b *batch) decodeSymbols(r round) {
	b.run("decode_symbols", r, gpu.DivideUp(r.stride, huffmanGroupSize*format.GroupSize), huffmanGroupSize,
		b.input, b.states, r.first, b.codes, b.selectors, b.starts, b.symbols(), r.stride)
	b.finished(Huffman, b.symbols())
}
