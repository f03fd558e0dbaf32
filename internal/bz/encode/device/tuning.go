package device

import (
	"github.com/blocksort/blocksort/internal/bz/devicecrc"
	"github.com/blocksort/blocksort/internal/bz/reference"
	"github.com/blocksort/blocksort/internal/gpu"
)

// Tuning holds the numbers that differ between devices. None of them changes a result.
type Tuning struct {
	// Workers is how many batches are encoded at once, each on a queue of its own.
	Workers int
	// Capacity is the most bytes of text that one batch's workspace holds at a time.
	Capacity int64

	// Upload and Download spread a batch's transfers. A stream's next span can start only when this one has been
	// uploaded, so the upload has many threads. Small pieces let them all end together, but the driver serves one call
	// at a time, so each piece also delays the other batches' launches.
	Upload, Download gpu.Spread

	// InputGroupSize is the size of the work-groups that take a tile of input: a power of two from 32 to 256.
	InputGroupSize int
	// TileScanGroupSize is the size of place_tiles' work-groups.
	TileScanGroupSize int
}

// TuningOf returns the tuning for a device. That of a GPU with memory of its own was measured on an NVIDIA H100, and
// docs/performance.md has the rates.
func TuningOf(device gpu.Traits) Tuning {
	t := Tuning{
		Workers: 4, Capacity: 128 << 20, InputGroupSize: 256, TileScanGroupSize: device.GroupSize,
		Upload: gpu.Spread{Threads: 8, Piece: 4 << 20}, Download: gpu.Spread{Threads: 4, Piece: 4 << 20},
	}
	switch {
	case !device.GPU:
		spread := gpu.Spread{Threads: 2, Piece: 512 << 10}
		t.Workers, t.Capacity, t.Upload, t.Download, t.TileScanGroupSize = 2, 4<<20, spread, spread, gpu.LeastGroupSize
	case device.SharesMemory:
		spread := gpu.Spread{Threads: 4, Piece: 2 << 20}
		t.Workers, t.Capacity, t.Upload, t.Download = 2, 48<<20, spread, spread
	}
	return t
}

const (
	wordBytes = 4 // of a uint

	// inputChunk is how many bytes of input one work-item takes.
	inputChunk = 32
	// spanAlignment is a multiple of every tuning's tile of input, so that no tile holds parts of two spans.
	spanAlignment = 256 * inputChunk
	// smallestInputTile is the tile of the smallest InputGroupSize.
	smallestInputTile = 32 * inputChunk
)

// inputTile returns how many bytes of input one work-group takes.
func (t Tuning) inputTile() int { return t.InputGroupSize * inputChunk }

// Source returns the program of this package's stages.
func (t Tuning) Source() gpu.Source {
	return gpu.Source{
		Files: []string{"bzip2/encode/cuts.cl", "bzip2/encode/texts.cl", "bzip2/encode/crc.cl"},
		Defines: map[string]any{
			"LONGEST_PIECE": reference.LongestPiece,

			"INPUT_GROUP_SIZE":     t.InputGroupSize,
			"TILE_SCAN_GROUP_SIZE": t.TileScanGroupSize,

			"CRC_CHUNK":      devicecrc.Chunk,
			"CRC_GROUP_SIZE": devicecrc.GroupSize,
		},
	}
}
