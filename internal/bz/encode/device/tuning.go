package device

import (
	"github.com/blocksort/blocksort/internal/bz/devicecrc"
	"github.com/blocksort/blocksort/internal/bz/reference"
	"github.com/blocksort/blocksort/internal/gpu"
)

// Tuning holds the numbers that differ between classes of device. None of them changes a result.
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

var tunings = map[gpu.Class]Tuning{
	// For an NVIDIA H100. docs/performance.md has the rates.
	gpu.NVIDIA: {
		Workers: 4, Capacity: 128 << 20, InputGroupSize: 256, TileScanGroupSize: 1024,
		Upload: gpu.Spread{Threads: 8, Piece: 4 << 20}, Download: gpu.Spread{Threads: 4, Piece: 4 << 20},
	},
	// Not tuned on any card. It keeps to the work-group size that we assume of every GPU.
	gpu.GPU: {
		Workers: 2, Capacity: 48 << 20, InputGroupSize: 256, TileScanGroupSize: 256,
		Upload: gpu.Spread{Threads: 6, Piece: 2 << 20}, Download: gpu.Spread{Threads: 4, Piece: 2 << 20},
	},
	// For runtimes on the CPU, such as PoCL, where a small workspace matters more than the rate.
	gpu.CPU: {
		Workers: 2, Capacity: 4 << 20, InputGroupSize: 256, TileScanGroupSize: 256,
		Upload: gpu.Spread{Threads: 2, Piece: 512 << 10}, Download: gpu.Spread{Threads: 2, Piece: 512 << 10},
	},
}

// TuningOf returns the tuning for a class of device.
func TuningOf(class gpu.Class) Tuning { return tunings[class] }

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
