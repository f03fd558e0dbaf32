package device

import (
	"slices"

	"github.com/blocksort/blocksort/internal/bz/encode/device/entropy"
	"github.com/blocksort/blocksort/internal/gpu"
)

// A Stage is a step of encoding whose output can be compared with that of package reference.
type Stage int

// The stages, in order.
const (
	Cuts Stage = iota
	ByteRuns
	CRC
	BWT
	Entropy // all of package entropy, from move-to-front to the block's bits

	// Stages is how many there are.
	Stages
)

var stages = [Stages]struct {
	name    string
	kernels []string // those of this package
}{
	Cuts:     {"cuts", []string{"measure_pieces", "place_tiles", "find_cuts"}},
	ByteRuns: {"byte runs", []string{"write_texts"}},
	CRC:      {"CRC", []string{"sum_input_crcs", "finish_input_crcs"}},
	BWT:      {name: "BWT"},
	Entropy:  {name: "entropy coding"},
}

func (s Stage) String() string { return stages[s].name }

// StageOfKernel returns the stage that launches a kernel. The BWT has all that no other stage lists, since it borrows
// some from the sorts.
func StageOfKernel(kernel string) Stage {
	for stage := range Stages {
		if slices.Contains(stages[stage].kernels, kernel) {
			return stage
		}
	}
	if _, found := entropyStageOf(kernel); found {
		return Entropy
	}
	return BWT
}

// StageOf returns the name under which to report a command of a profile. That is the name of its stage, or the finer one
// that package entropy has for it. A command that is no kernel, such as "upload", keeps its name.
func StageOf(command string) string {
	if !gpu.IsKernel(command) {
		return command
	}
	if name, found := entropyStageOf(command); found {
		return name
	}
	return StageOfKernel(command).String()
}

func entropyStageOf(kernel string) (name string, found bool) {
	for _, stage := range entropy.Stages {
		if slices.Contains(stage.Kernels, kernel) {
			return stage.Name, true
		}
	}
	return "", false
}

// PlantFault is for tests. Until undo is called, the engine flips a bit in the first byte of the stage's output each
// time that the stage runs.
func (e *Engine) PlantFault(stage Stage) (undo func()) {
	e.planted.Store(&stage)
	return func() { e.planted.Store(nil) }
}

// applyPlantedFault spoils the output of a stage that has just been enqueued, if PlantFault has named that stage.
func (e *Engine) applyPlantedFault(queue *gpu.Queue, stage Stage, output *gpu.Buffer) {
	if planted := e.planted.Load(); planted != nil && *planted == stage {
		queue.FlipFirstBit(output)
	}
}
