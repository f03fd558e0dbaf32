package device

import (
	"context"
	"sort"

	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/gpu"
)

// A workspace is the scratch memory of one batch. Its capacity, in bytes of blocks before their byte runs are
// expanded, sets the size of every buffer.
type workspace struct {
	capacity int64
	all      gpu.Buffers

	// For all of the batch's candidates.
	input, found, states, values, selectors, lengths, codes, starts, crcTables *gpu.Buffer
	// For those whose symbols fit.
	repeats, lists, chunkOffsets *gpu.Buffer
	// For those whose bytes fit. The text replaces the column, and the symbols borrow the links' memory.
	text, tileCounts, links, slots, nodes, ranks, extras, headEnds, records *gpu.Buffer
}

const (
	// leastCapacity holds the longest block, at any stride.
	leastCapacity = (format.MaxLength/linkTile + 1) * linkTile
	// inputPadding is how far past a block's limit the kernels may read.
	inputPadding = 1024
	// maxFound is how many magic numbers one scan can list.
	maxFound = 1 << 16
)

func inputFor(capacity int64) int64 { return capacity*3/4 + 2*Overlap }
func blocksFor(capacity int64) int  { return int(max(capacity/format.LevelBytes, 16)) }

// slotsFor returns how many slots the walks over so many rows can fill: one each, and more for the long ones.
func slotsFor(rows int) int {
	return gpu.DivideUp(rows/splitterRegion*warpSize+rows/slotBytes, warpSize) * warpSize
}

type part struct {
	buffer **gpu.Buffer
	size   int64
}

func (w *workspace) parts() []part {
	bytes, blocks := w.capacity, int64(blocksFor(w.capacity))
	slots := int64(slotsFor(int(bytes))) + blocks*warpSize
	return []part{
		{&w.input, inputFor(bytes) + inputPadding},
		{&w.found, (1 + maxFound) * 4},
		{&w.states, blocks * stateBytes},
		{&w.values, blocks * byteValues},
		{&w.selectors, blocks * maxSymbolGroups},
		{&w.lengths, blocks * format.MaxTables * format.MaxAlphabet},
		{&w.codes, blocks * format.MaxTables * huffmanTableBytes},
		{&w.starts, blocks * maxSymbolGroups * 4},
		{&w.crcTables, crcTablesBytes},
		{&w.repeats, bytes * 2},
		{&w.lists, bytes / mtfChunk * byteValues},
		{&w.chunkOffsets, bytes / mtfChunk * 4},
		{&w.text, bytes},
		{&w.tileCounts, bytes / linkTile * byteValues * 4},
		{&w.links, bytes * 4},
		{&w.slots, slots * slotBytes},
		{&w.nodes, slots * 4},
		{&w.ranks, slots * 4},
		{&w.extras, blocks * slotCounterStride * 4},
		{&w.headEnds, slots / headSpacing * 4},
		{&w.records, bytes / byteRunTile * runRecordWords * 4},
	}
}

func (w *workspace) allocate(ctx context.Context, account *gpu.Account, capacity int64) (err error) {
	w.capacity = capacity
	parts := w.parts()
	sizes := make([]int64, len(parts))
	for i, p := range parts {
		sizes[i] = p.size
	}
	w.all, err = account.Alloc(ctx, sizes...)
	for i, buffer := range w.all {
		*parts[i].buffer = buffer
	}
	return err
}

func (w *workspace) symbols() *gpu.Buffer { return w.links }

// padded allows for the pool's rounding of a size.
func padded(size int64) int64 { return size + size/16 }

// roomFor returns the memory that a workspace takes.
func roomFor(capacity int64) (room int64) {
	for _, p := range (&workspace{capacity: capacity}).parts() {
		room += p.size
	}
	return padded(room)
}

// capacityIn returns the capacity of the largest workspace that fits, in steps of the least.
func capacityIn(room int64) int64 {
	const mostSteps = 256 // keeps offsets in the input, in bits, and in an output within 31 bits
	steps := sort.Search(mostSteps, func(i int) bool { return roomFor(int64(i+1)*leastCapacity) > room })
	return int64(steps) * leastCapacity
}
