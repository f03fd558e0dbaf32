package entropy

import (
	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/bz/reference"
	"github.com/blocksort/blocksort/internal/gpu"
)

// A scratch names a Batch's scratch buffers by what they hold.
type scratch struct{ runs, symbols, sections, chunks, blocks, extents *gpu.Buffer }

func nameScratch(b gpu.Buffers) scratch { return scratch{b[0], b[1], b[2], b[3], b[4], b[5]} }

// ScratchSizes returns the sizes of the scratch buffers for count blocks, with the largest first. Pack does not need the
// first, which is large enough to be its output.
func ScratchSizes(count, stride int) []int64 {
	blocks := int64(count)
	return []int64{
		blocks * int64(stride*columnRunBytes),
		blocks * int64(symbolRoom(stride)*symbolBytes),
		blocks * int64(mostSections(stride)*sectionBytes),
		blocks * int64(stride/columnChunk*columnChunkBytes),
		blocks * codedBlockBytes,
		blocks * int64(gpu.SizeOf[blockExtent]()),
	}
}

// symbolRoom bounds the symbols of a block of this length. Each byte makes at most one, and the end-of-block symbol may
// start another symbol group.
func symbolRoom(length int) int { return length + format.GroupSize }

func mostSections(length int) int { return gpu.DivideUp(symbolRoom(length), sectionSymbols) }

// fixedHeaderBits is the size of the magic number and of the fields that every header has.
const fixedHeaderBits = format.MagicBits + format.CRCBits + 1 + format.OriginBits + format.MapWidth +
	format.TableCountBits + format.SelectorCountBits

// mostHeaderBits bounds the size of a block's magic number and header.
func mostHeaderBits(length int) int {
	const (
		mostLengthBits = 2*(reference.LongestCode-1) + 1 // two bits for each step from the length before, and one to end
		mostTableBits  = format.FirstLengthBits + format.MaxTableSymbols*mostLengthBits
	)
	selectors := symbolRoom(length) / format.GroupSize
	return fixedHeaderBits + byteValues + format.MaxTables*(selectors+mostTableBits)
}

// MostBytes bounds the compressed size of a block whose last column has this length.
func MostBytes(length int) int {
	return gpu.DivideUp(mostHeaderBits(length)+(length+1)*reference.LongestCode, 8)
}
