package device_test

import (
	"testing"

	"github.com/blocksort/blocksort/internal/bz/decode/device"
	"github.com/blocksort/blocksort/internal/bz/synth"
	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
)

const firstBlock = 32 // the bit after a stream's header

// brief reports whether to take only a sample: under Oclgrind each block takes seconds.
func brief() bool { return gputest.Simulated() && !gputest.Full() }

func TestEachStageAgreesWithTheHost(t *testing.T) {
	compareStages(t, device.EngineFor(gputest.Device(t), 0))
}

// This runs what a GPU would, in its portable form.
func TestEachStageAsTunedForAGPU(t *testing.T) {
	if testing.Short() {
		t.Skip("one pass is enough")
	}
	engine := device.EngineFor(gputest.Twin(t), 0)
	engine.Tune(device.TuningOf(gputest.SmallGPU))
	compareStages(t, engine)
}

func compareStages(t *testing.T, engine *device.Engine) {
	kinds := []func(seed uint64, n int) []byte{
		synth.Text, synth.DNA, synth.Random, synth.Runs,
		func(seed uint64, n int) []byte { return synth.Periodic(seed, n, 16) },
	}
	// Around the sizes of a symbol group, a chunk, a tile of byte runs and a tile of links.
	sizes := []int{8193, 49, 1025, 4096, 1024, 1}
	if !gputest.Simulated() {
		sizes = append(sizes, 2, 15, 16, 17, 50, 1023, 4095, 4097, 8191, 8192, 32768, 70_001, 700_000)
	}
	for i, size := range sizes {
		for kind, generate := range kinds {
			if brief() && kind != i%len(kinds) {
				continue
			}
			result, err := engine.Compare(t.Context(), synth.Blocks(generate(1, size)), firstBlock)
			if err != nil {
				t.Fatal(err)
			}
			if result.Agreed != device.Stages {
				t.Errorf("kind %d, of %d bytes, differs at the stage %q (left to the host: %v)", kind, size, result.Agreed, result.LeftToHost)
			}
		}
	}
}

func TestCompareNamesAPlantedFault(t *testing.T) {
	engine := device.EngineFor(gputest.Device(t), 0)
	stream := synth.Blocks(synth.Text(1, 500))
	for stage := range device.Stages {
		undo := engine.PlantFault(stage)
		result, err := engine.Compare(t.Context(), stream, firstBlock)
		undo()
		if err != nil || result.Agreed != stage {
			t.Errorf("a fault after %q: %d stages agreed, error %v", stage, result.Agreed, err)
		}
	}
}

func TestCompilesForGPUs(t *testing.T) {
	gputest.CompileForGPUs(t, func(d gpu.Traits) []gpu.Source { return []gpu.Source{device.TuningOf(d).Source()} })
}
