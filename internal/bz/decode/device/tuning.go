package device

import (
	"github.com/blocksort/blocksort/internal/bz/devicecrc"
	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/gpu"
)

// Tuning holds the numbers that differ between devices. None of them changes a result.
type Tuning struct {
	// Workers is how many batches are decoded at once, each on a queue of its own.
	Workers int
	// Admitted is how many of those batches may be past the first Huffman pass. See admission.
	Admitted int
	// Capacity is the most bytes of text that one batch's workspace holds at a time.
	Capacity int64

	// SeveralWindows makes the first Huffman pass choose among four sizes of window. One size builds sooner.
	SeveralWindows bool
	// JumpLevels makes the longest jump of the first Huffman pass cross 2^(JumpLevels-1) symbols.
	JumpLevels int
	// RankGroupSize is the size of rank_slots' work-groups.
	RankGroupSize int
}

// TuningOf returns the tuning for a device. That of a GPU with memory of its own was measured on NVIDIA's H100 and
// H200, and docs/performance.md has the rates.
func TuningOf(device gpu.Traits) Tuning {
	if !device.GPU {
		return Tuning{Workers: 2, Admitted: 2, Capacity: 8 << 20, JumpLevels: 3, RankGroupSize: gpu.LeastGroupSize}
	}
	t := Tuning{Workers: 6, Admitted: 3, Capacity: 112 << 20, SeveralWindows: true, JumpLevels: 4, RankGroupSize: device.GroupSize}
	if device.SharesMemory {
		t.Workers, t.Admitted, t.Capacity = 2, 2, 64<<20
	}
	return t
}

// The sizes of the kernels' work that are the same on every device. A name that ends in GroupSize is the number of
// work-items in a work-group. The kernel files explain the terms.
const (
	warpSize    = 32
	byteValues  = 256
	wordBytes   = 4  // of a uint
	symbolBytes = 2  // of a symbol, and of a Repeat
	vectorBytes = 16 // what a work-item loads at once

	// magic.cl
	magicGroupSize = 256

	// codes.cl, jumps.cl, groups.cl and huffman.cl
	maxSymbolGroups   = format.MaxLength/format.GroupSize + 1 // in a valid block
	huffmanTableBytes = 2032                                  // room for a HuffmanTable; the build checks that it fits
	windowMargin      = 24                                    // the spare bits in a window, beyond its symbols' mean
	codesGroupSize    = 128
	huffmanGroupSize  = 128

	// chunks.cl, mtf.cl and zeros.cl
	mtfChunk          = 1024 // the symbols that one work-item decodes
	mtfGroupSize      = 64
	interleavedChunks = 8 // whose vectors together fill a cache line
	zerosGroupSize    = mtfChunk / (vectorBytes / symbolBytes)

	// splitters.cl, links.cl, walk.cl and rank.cl
	linkTile          = 8192 // the rows that one warp links
	splitterRegion    = 1024 // the rows for each cluster of splitters
	clusterRows       = 32   // the splitters in a cluster
	slotBytes         = 112  // about one walk in 35 is longer, and needs an overflow slot
	slotCounterStride = 64   // the words between two blocks' counters, so that their atomics do not contend
	headSpacing       = 16   // the slots for each head
	walkGroupSize     = 64
	placeGroupSize    = 128
	repeatCycleGroups = 32 // the most work-groups that repeat_cycle gives to one block

	// runs.cl
	byteRunTile      = 4096 // the bytes of text that one work-group takes
	byteRunGroupSize = byteRunTile / vectorBytes
	runRecordWords   = 8 // the room for one tile's record
)

// Source returns the decoder's program.
func (t Tuning) Source() gpu.Source {
	return gpu.Source{
		Files: []string{
			"bzip2/decode/magic.cl", "bzip2/decode/header.cl",
			"bzip2/decode/codes.cl", "bzip2/decode/groups.cl", "bzip2/decode/huffman.cl",
			"bzip2/decode/mtf.cl", "bzip2/decode/zeros.cl",
			"bzip2/decode/links.cl", "bzip2/decode/walk.cl", "bzip2/decode/rank.cl",
			"bzip2/decode/runs.cl", "bzip2/decode/crc.cl",
		},
		Defines: map[string]any{
			"MAX_BLOCK_LENGTH":    format.MaxLength,
			"MAX_HUFFMAN_TABLES":  format.MaxTables,
			"MAX_TABLE_SYMBOLS":   format.MaxTableSymbols,
			"MAX_CODE_LENGTH":     format.MaxCodeLength,
			"SYMBOL_GROUP_LENGTH": format.GroupSize,

			"MAGIC_GROUP_SIZE": magicGroupSize,

			"MAX_SYMBOL_GROUPS":   maxSymbolGroups,
			"HUFFMAN_TABLE_BYTES": huffmanTableBytes,
			"WINDOW_MARGIN":       windowMargin,
			"SEVERAL_WINDOWS":     t.SeveralWindows,
			"JUMP_LEVELS":         t.JumpLevels,
			"CODES_GROUP_SIZE":    codesGroupSize,
			"HUFFMAN_GROUP_SIZE":  huffmanGroupSize,

			"MTF_CHUNK":          mtfChunk,
			"MTF_GROUP_SIZE":     mtfGroupSize,
			"INTERLEAVED_CHUNKS": interleavedChunks,

			"LINK_TILE":           linkTile,
			"SPLITTER_REGION":     splitterRegion,
			"SLOT_BYTES":          slotBytes,
			"SLOT_COUNTER_STRIDE": slotCounterStride,
			"HEAD_SPACING":        headSpacing,
			"WALK_GROUP_SIZE":     walkGroupSize,
			"RANK_GROUP_SIZE":     t.RankGroupSize,
			"PLACE_GROUP_SIZE":    placeGroupSize,

			"BYTE_RUN_TILE":    byteRunTile,
			"RUN_RECORD_WORDS": runRecordWords,

			"CRC_CHUNK":      devicecrc.Chunk,
			"CRC_GROUP_SIZE": devicecrc.GroupSize,
		},
	}
}
