package device

import (
	"context"
	"sort"

	"github.com/blocksort/blocksort/internal/bz/devicecrc"
	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/gpu"
)

// A workspace is the scratch memory of one batch. Its capacity is how many symbols, or bytes of text, it holds at a
// time, and sets the size of every buffer.
type workspace struct {
	capacity int64
	all      gpu.Buffers

	input     *gpu.Buffer
	found     *gpu.Buffer // a count of magic numbers, and then their positions
	crcTables *gpu.Buffer

	// These have a part for each of the batch's blocks.
	states            *gpu.Buffer
	alphabets         *gpu.Buffer // the byte values in use
	selectors         *gpu.Buffer
	codeLengths       *gpu.Buffer
	tables            *gpu.Buffer
	symbolGroupStarts *gpu.Buffer

	// These have a part for each block of a round of symbols. mtf.cl describes them.
	repeats      *gpu.Buffer
	lists        *gpu.Buffer // each chunk's permutation, and later its starting list
	chunkOffsets *gpu.Buffer // each chunk's length, and later its offset

	// These have a part for each block of a round of texts. links.cl, walk.cl, rank.cl and runs.cl describe them.
	text           *gpu.Buffer // the last column, and later the text
	tileCounts     *gpu.Buffer
	links          *gpu.Buffer
	slots          *gpu.Buffer
	slotLinks      *gpu.Buffer
	ranks          *gpu.Buffer
	overflowCounts *gpu.Buffer
	headEnds       *gpu.Buffer
	runRecords     *gpu.Buffer
}

// symbols returns the buffer for a round's symbols. They have become Repeats before any link is made, so they can
// share the links' memory.
func (w *workspace) symbols() *gpu.Buffer { return w.links }

const (
	// leastCapacity holds the symbols, and the text, of the longest block.
	leastCapacity = (format.MaxLength/linkTile + 1) * linkTile
	// inputPadding is how many bytes past a block's limit the kernels may read.
	inputPadding = 1024
	// maxFound is how many magic numbers one launch of find_magic can list.
	maxFound = 1 << 16
)

// inputFor returns how many bytes of input a workspace holds. That is enough to fill it with data that compresses by
// only a quarter. A small workspace gets more, because the first Huffman pass takes as long for a few blocks as for
// hundreds. The rest ensures that even the smallest workspace has room for a whole block past the end of a span.
func inputFor(capacity int64) int64 {
	const enoughForFirstPass = 64 << 20
	return max(capacity*3/4, min(2*(capacity-leastCapacity), enoughForFirstPass)) + 2*format.MaxOrdinaryCompressed
}

// blocksFor returns how many blocks a workspace holds: enough to fill it with blocks of level 1.
func blocksFor(capacity int64) int {
	const fewest = 16
	return int(max(capacity/format.LevelBytes, fewest))
}

// A bufferSize says how large one of a workspace's buffers must be.
type bufferSize struct {
	buffer **gpu.Buffer
	size   int64
}

func (w *workspace) bufferSizes() []bufferSize {
	capacity, blocks := w.capacity, int64(blocksFor(w.capacity))
	slots := int64(slotsFor(int(capacity))) + blocks*clusterRows // each block's slots are rounded up to a cluster
	return []bufferSize{
		{&w.input, inputFor(capacity) + inputPadding},
		{&w.found, (1 + maxFound) * wordBytes},
		{&w.states, blocks * stateBytes},
		{&w.alphabets, blocks * byteValues},
		{&w.selectors, blocks * maxSymbolGroups},
		{&w.codeLengths, blocks * format.MaxTables * format.MaxTableSymbols},
		{&w.tables, blocks * format.MaxTables * huffmanTableBytes},
		{&w.symbolGroupStarts, blocks * maxSymbolGroups * wordBytes},
		{&w.crcTables, devicecrc.TablesBytes},
		{&w.repeats, capacity * symbolBytes},
		{&w.lists, capacity / mtfChunk * byteValues},
		{&w.chunkOffsets, capacity / mtfChunk * wordBytes},
		{&w.text, capacity},
		{&w.tileCounts, capacity / linkTile * byteValues * wordBytes},
		{&w.links, capacity * wordBytes},
		{&w.slots, slots * slotBytes},
		{&w.slotLinks, slots * wordBytes},
		{&w.ranks, slots * wordBytes},
		{&w.overflowCounts, blocks * slotCounterStride * wordBytes},
		{&w.headEnds, slots / headSpacing * wordBytes},
		{&w.runRecords, capacity / byteRunTile * runRecordWords * wordBytes},
	}
}

// allocate gets all the buffers, or none. It waits for memory that other batches are using.
func (w *workspace) allocate(ctx context.Context, account *gpu.Account, capacity int64) (err error) {
	w.capacity = capacity
	wanted := w.bufferSizes()
	sizes := make([]int64, len(wanted))
	for i := range wanted {
		sizes[i] = wanted[i].size
	}
	w.all, err = account.Alloc(ctx, sizes...)
	for i, buffer := range w.all {
		*wanted[i].buffer = buffer
	}
	return err
}

// withRounding returns the most memory that buffers of this size take, since package gpu rounds sizes up by up to a
// sixteenth.
func withRounding(size int64) int64 { return size + size/16 }

// memoryFor returns the memory that a workspace takes.
func memoryFor(capacity int64) int64 {
	w := workspace{capacity: capacity}
	var total int64
	for _, buffer := range w.bufferSizes() {
		total += buffer.size
	}
	return withRounding(total)
}

// capacityIn returns the capacity of the largest workspace that fits in so much memory, as a multiple of leastCapacity.
func capacityIn(memory int64) int64 {
	// This keeps a bit's position in the input, and a byte's offset in an output, within the kernels' 31 bits.
	const largestMultiple = 256
	multiple := sort.Search(largestMultiple, func(i int) bool { return memoryFor(int64(i+1)*leastCapacity) > memory })
	return int64(multiple) * leastCapacity
}
