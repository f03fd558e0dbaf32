package device

import (
	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/gpu"
)

// Tuning holds the numbers that differ between classes of device. None of them changes a result.
type Tuning struct {
	Workers  int   // batches at work at once, each on a queue of its own
	Turns    int   // how many of them may be past the first Huffman pass
	Capacity int64 // bytes of blocks, before byte runs are expanded, that a lane transforms at a time

	SeveralWindows bool // the first Huffman pass fits its window to the table, at the cost of a longer build
	JumpLevels     int  // it jumps over up to 2^(JumpLevels-1) symbols
	RankItems      int
}

var tunings = map[gpu.Class]Tuning{
	gpu.NVIDIA: {Workers: 4, Turns: 2, Capacity: 160 << 20, SeveralWindows: true, JumpLevels: 4, RankItems: 1024},
	gpu.GPU:    {Workers: 2, Turns: 2, Capacity: 64 << 20, SeveralWindows: true, JumpLevels: 3, RankItems: 256},
	gpu.CPU:    {Workers: 2, Turns: 2, Capacity: 8 << 20, JumpLevels: 3, RankItems: 256},
}

// The shapes of the kernels' work, which are the same on every device.
const (
	warp       = 32
	byteValues = 256
	piece      = 16 // bytes that an item loads at once

	maxGroups    = format.MaxLength/format.GroupSize + 1 // of symbols, in a block
	codeBytes    = 4656                                  // room for a Huffman table; the kernels check it
	scanItems    = 256
	codeItems    = 128
	huffmanItems = 128
	coarseBits   = 10 // that index a table of lengths
	windowMargin = 24 // bits by which a window should exceed a group's expected length

	chunk     = 1024 // symbols that one item moves to the front
	mtfItems  = 64
	zeroItems = chunk / (piece / 2)

	linkTile     = 8192 // rows that one warp links
	segment      = 1024 // rows for each 32 splitters
	slotBytes    = 112  // one walk in 35 is longer
	walkItems    = 128
	headSpacing  = 16
	counterWords = 64 // between the blocks' counters, so that their atomics do not queue together
	placeItems   = 128
	repeatGroups = 32

	runTile     = 4096
	recordWords = 8
	crcItems    = 256
	crcPart     = 128
)

// Source returns the decoder's program.
func (t Tuning) Source() gpu.Source {
	return gpu.Source{
		Files: []string{
			"common/warp.cl", "common/scan.cl", "bzip2/decode/block.cl", "bzip2/decode/bits.cl", "bzip2/decode/magic.cl", "bzip2/decode/header.cl",
			"bzip2/decode/codes.cl", "bzip2/decode/groups.cl", "bzip2/decode/huffman.cl", "bzip2/decode/mtf.cl", "bzip2/decode/zeros.cl", "bzip2/decode/links.cl",
			"bzip2/decode/walk.cl", "bzip2/decode/rank.cl", "bzip2/decode/runs.cl", "bzip2/decode/crc.cl",
		},
		Defines: map[string]any{
			"MAX_LENGTH": format.MaxLength, "MAX_TABLES": format.MaxTables, "MAX_ALPHABET": format.MaxAlphabet,
			"MAX_CODE_LENGTH": format.MaxCodeLength, "GROUP_SYMBOLS": format.GroupSize, "MAX_GROUPS": maxGroups,

			"SCAN_ITEMS": scanItems, "CODE_BYTES": codeBytes, "CODE_ITEMS": codeItems, "HUFFMAN_ITEMS": huffmanItems,
			"SEVERAL_WINDOWS": t.SeveralWindows, "WINDOW_MARGIN": windowMargin, "JUMP_LEVELS": t.JumpLevels,
			"COARSE_BITS": coarseBits,

			"CHUNK": chunk, "MTF_ITEMS": mtfItems,

			"LINK_TILE": linkTile, "SEGMENT": segment, "SLOT_BYTES": slotBytes, "HEAD_SPACING": headSpacing,
			"COUNTER_WORDS": counterWords, "WALK_ITEMS": walkItems, "RANK_ITEMS": t.RankItems,
			"PLACE_ITEMS": placeItems,

			"RUN_TILE": runTile, "RECORD_WORDS": recordWords, "CRC_ITEMS": crcItems, "CRC_PART": crcPart,
		},
	}
}

// TuningOf returns the table's row for a class of device.
func TuningOf(class gpu.Class) Tuning { return tunings[class] }
