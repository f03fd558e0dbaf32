package bwt

import "github.com/blocksort/blocksort/internal/gpu"

// A tuning holds the numbers that differ between devices. None of them changes a result. The kernel files
// explain the terms.
type tuning struct {
	splitLevels        int // a long range has up to 2^splitLevels splitters
	samplesPerSplitter int // a power of two
	splitChunk         int // a power of two, and at least a tile
	splitGroupSize     int

	tile                int // the longest medium range; from 512 to 2048
	mediumGroupSize     int
	tileSplitterSpacing int

	longestShort   int // the longest short range; from 32 to 64
	shortGroupSize int

	startMatchGroups, finishMatchGroups int // for each block
	longMatch                           int // in bytes; a multiple of 8
	largestMatchTeam                    int // a power of two, up to plainGroupSize

	plainRounds int // how many rounds take plain keys; at least 1
	firstReach  int // how far the next round compares rotations with their pivot
	reachGrowth int // by what factor each further round goes farther
	allowance   int // the work that a block may take for each of its bytes, in words compared
}

// tuningOf returns the tuning for a device. Those of a GPU were measured on an NVIDIA H100.
func tuningOf(device gpu.Traits) tuning {
	t := tuning{
		splitLevels: 10, samplesPerSplitter: 2, splitChunk: 4096, splitGroupSize: gpu.LeastGroupSize,
		tile: 1024, mediumGroupSize: 256, tileSplitterSpacing: 8,
		longestShort: 32, shortGroupSize: 256,
		startMatchGroups: 64, finishMatchGroups: 128, longMatch: 64, largestMatchTeam: 128,
		plainRounds: 3, firstReach: 512, reachGrowth: 64, allowance: 64,
	}
	if !device.GPU { // It runs few work-groups at once, and a launch costs it little.
		t.startMatchGroups, t.finishMatchGroups, t.largestMatchTeam = 8, 16, 64
		t.plainRounds, t.firstReach, t.reachGrowth = 4, 64, 4
	} else if device.LocalMemory >= gpu.H100.LocalMemory {
		t.samplesPerSplitter, t.splitChunk, t.splitGroupSize = 4, 8192, min(512, device.GroupSize)
		t.tile, t.tileSplitterSpacing, t.longestShort = 2048, 16, 64
	}
	return t
}

// The sizes that are the same on every device.
const (
	keyBytes       = 8   // of a plain key
	tileRanges     = 32  // the most ranges in a tile
	plainGroupSize = 256 // for kernels whose work-items do not work together
	packGroupSize  = 32
	shortPerItem   = 2 // the entries of short ranges that a work-item takes
)

// rowsPerSplitter is the least rows that a long range has for each splitter. It has fewer than twice as many, unless it
// has the most splitters. So a bucket between two of them seldom exceeds a tile.
func (t tuning) rowsPerSplitter() int { return t.tile / 8 }

// shortPerGroup is how many entries of the list of short ranges one work-group takes.
func (t tuning) shortPerGroup() int { return t.shortGroupSize*shortPerItem - t.longestShort }

// Source returns the program.
func (t tuning) Source() gpu.Source {
	const folder = "bzip2/encode/bwt/"
	return gpu.Source{
		Files: []string{
			folder + "windows.cl", folder + "splitters.cl", folder + "classify.cl", folder + "scatter.cl",
			folder + "medium.cl", folder + "short.cl", folder + "matches.cl", folder + "tripling.cl",
		},
		Defines: map[string]any{
			"CHUNK_SPACING":    chunkSpacing,
			"MEDIUM_SPACING":   mediumSpacing,
			"SPLITTER_SPACING": splitterSpacing,

			"SPLIT_LEVELS":         t.splitLevels,
			"ROWS_PER_SPLITTER":    t.rowsPerSplitter(),
			"SAMPLES_PER_SPLITTER": t.samplesPerSplitter,
			"SPLIT_CHUNK":          t.splitChunk,
			"SPLIT_GROUP_SIZE":     t.splitGroupSize,

			"ROTATION_TILE":         t.tile,
			"MEDIUM_GROUP_SIZE":     t.mediumGroupSize,
			"TILE_RANGES":           tileRanges,
			"TILE_SPLITTER_SPACING": t.tileSplitterSpacing,

			"LONGEST_SHORT_RANGE": t.longestShort,
			"SHORT_GROUP_SIZE":    t.shortGroupSize,
			"SHORT_PER_ITEM":      shortPerItem,

			"LONG_MATCH":         t.longMatch,
			"LARGEST_MATCH_TEAM": t.largestMatchTeam,

			"FIRST_KEY_BYTES": firstKeyBytes,
			"RANKED_PER_ITEM": rankedPerItem,
		},
	}
}
