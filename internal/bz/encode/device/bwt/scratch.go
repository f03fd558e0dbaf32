package bwt

import (
	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/primitive"
)

// A block's lists and tables have one element for so many of its rows. That is enough for a tile of 512 entries or more.
const (
	// A long range exceeds a tile, and all its chunks but the last are at least a tile.
	chunkSpacing = 256
	// A range has a splitter for at least an eighth of a tile.
	splitterSpacing = 64
	// A split makes two buckets for each splitter, and a tie that becomes a medium range is longer than a short one.
	mediumSpacing = 32
)

// The sizes of the kernels' types, in bytes.
const (
	entryBytes       = 4
	shortEntryBytes  = 8
	matchBytes       = 4
	windowBytes      = 16
	mediumRangeBytes = 8
	tileBytes        = 4
	chunkBytes       = 12
	splitterBytes    = 16
	splitBucketBytes = 8
)

// scratchOf names the scratch buffers. Of each pair of lists, a round reads one and writes the other.
type scratchOf[T any] struct {
	shortLists    [2]T // while a round does not need one, it lists long matches or splits long ranges there
	entries       T
	matches       T
	windows       T
	radixCounters T
	mediumLists   [2]T
	splitters     T
	buckets       T
	tiles         T
	chunkLists    [2]T
	states        T
}

type scratch = scratchOf[*gpu.Buffer]

// inOrder lists the buffers, with the largest first.
func (s *scratchOf[T]) inOrder() []*T {
	return []*T{
		&s.shortLists[0], &s.shortLists[1], &s.entries, &s.matches, &s.windows, &s.radixCounters,
		&s.mediumLists[0], &s.mediumLists[1], &s.splitters, &s.buckets, &s.tiles,
		&s.chunkLists[0], &s.chunkLists[1], &s.states,
	}
}

// ScratchSizes returns the sizes of the buffers that a batch of so many blocks needs.
func ScratchSizes(count, stride int) (list []int64) {
	sizes := scratchSizes(count, stride)
	for _, size := range sizes.inOrder() {
		list = append(list, *size)
	}
	return list
}

// scratchSizes makes some buffers larger than the rounds need, since the radix sort borrows them. See radixScratch.
func scratchSizes(count, stride int) scratchOf[int64] {
	rows := int64(count) * int64(stride)
	tripled := int64(min(count, tripledTogether)) * int64(stride)
	short, medium, chunks := rows*shortEntryBytes, rows/mediumSpacing*mediumRangeBytes, rows/chunkSpacing*chunkBytes
	return scratchOf[int64]{
		shortLists:    [2]int64{short, short},
		entries:       rows * entryBytes,
		matches:       rows * matchBytes,
		windows:       max(rows/keyBytes*windowBytes, tripled*entryBytes),
		radixCounters: radixCounterBytes(tripled),
		mediumLists:   [2]int64{medium, medium},
		splitters:     rows / splitterSpacing * splitterBytes,
		buckets:       max(rows/splitterSpacing*2*splitBucketBytes, primitive.ScanScratch),
		tiles:         rows / mediumSpacing * tileBytes,
		chunkLists:    [2]int64{chunks, chunks},
		states:        int64(count * gpu.SizeOf[blockState]()),
	}
}

func nameScratch(buffers gpu.Buffers) (s scratch) {
	for i, buffer := range s.inOrder() {
		*buffer = buffers[i]
	}
	return s
}
