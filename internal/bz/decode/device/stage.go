package device

import (
	"slices"

	"github.com/blocksort/blocksort/internal/gpu"
)

// A Stage is a step of decoding whose output can be compared with that of package reference.
type Stage int

// The stages, in order.
const (
	Scan Stage = iota // the search for magic numbers
	Header
	Huffman
	MoveToFront
	ZeroRuns
	Links
	Walk
	ByteRuns
	CRC

	// Stages is how many there are.
	Stages
)

var stages = [Stages]struct {
	name    string
	kernels []string
}{
	Scan:        {"magic scan", []string{"find_magic"}},
	Header:      {"headers", []string{"read_header"}},
	Huffman:     {"Huffman", []string{"build_codes", "find_groups", "decode_symbols"}},
	MoveToFront: {"move-to-front", []string{"decode_chunks", "compose_lists", "sum_chunks"}},
	ZeroRuns:    {"zero runs", []string{"expand_zeros"}},
	Links:       {"BWT links", []string{"count_bytes", "sum_counts", "link_rows"}},
	Walk:        {"BWT walk", []string{"walk_links", "rank_slots", "place_slots", "repeat_cycle"}},
	ByteRuns:    {"byte runs", []string{"measure_runs", "sum_runs", "expand_runs"}},
	CRC:         {"CRC", []string{"sum_crcs", "check_crcs"}},
}

func (s Stage) String() string { return stages[s].name }

// Kernels lists the stage's kernels.
func (s Stage) Kernels() []string { return stages[s].kernels }

// StageOf returns the name of a kernel's stage. Any other name, such as "upload", is returned as it is.
func StageOf(kernel string) string {
	for _, stage := range stages {
		if slices.Contains(stage.kernels, kernel) {
			return stage.name
		}
	}
	return kernel
}

// PlantFault is for tests. Until undo is called, the engine flips a bit in the first byte of the stage's output each
// time that the stage runs. For Scan it drops all the magic numbers instead.
func (e *Engine) PlantFault(stage Stage) (undo func()) {
	e.planted.Store(&stage)
	return func() { e.planted.Store(nil) }
}

// applyPlantedFault spoils the output of a stage that has just been enqueued, if PlantFault has named that stage.
func (e *Engine) applyPlantedFault(queue *gpu.Queue, stage Stage, output *gpu.Buffer) {
	if planted := e.planted.Load(); planted == nil || *planted != stage {
		return
	}
	if stage == Scan {
		queue.Fill(output, 0, wordBytes, 0)
		return
	}
	queue.FlipFirstBit(output)
}
