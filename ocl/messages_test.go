package ocl_test

import (
	"testing"

	"github.com/blocksort/blocksort/internal/gpu/gputest"
	"github.com/blocksort/blocksort/ocl"
)

func TestBuildErrorNamesAnUndefinedFunction(t *testing.T) {
	const call = "kernel void f(global int *x) { x[0] = missing(x[1]); }"
	sources := []string{call}
	if !gputest.Simulated() { // Oclgrind has no linker, and looks for a function only when it is called
		sources = append(sources, "int missing(int);\n"+call)
	}
	for _, source := range sources {
		_, err := ocl.Build(testDevice(t), source)
		wantError(t, err, "missing")
	}
}

func TestRunSaysWhatIsWrong(t *testing.T) {
	d := testDevice(t)
	program := build(t, d, scale+`
		kernel void share(local int *shared) { shared[0] = 1; }
		kernel void sample(sampler_t sampler) {}`)
	x, one := upload(t, d, []float32{1}), ocl.Range{Items: 1}
	for text, err := range map[string]error{
		"argument 1 (float by): a Go float64 has 8 bytes":       program.Run("scale", one, x, 2.0),
		"argument 1 (float by): only a pointer takes a buffer":  program.Run("scale", one, x, x),
		"argument 1: nil is neither a buffer nor a value":       program.Run("scale", one, x, nil),
		"ocl: scale: argument 0: the buffer is nil":             program.Run("scale", one, (*ocl.Buffer[float32])(nil), float32(2)),
		"shared): a pointer to local memory cannot be passed":   program.Run("share", one, x),
		"sampler): images and samplers are not supported":       program.Run("sample", one, uint64(1)),
		"ocl: shift: the program has no kernel of this name":    program.Run("shift", one),
		"has a negative size":                                   program.Run("scale", ocl.Range{Items: -1}, x, float32(2)),
		"work-group of 65536 work-items is over this kernel's ": program.Run("scale", ocl.Range{Items: 1 << 16, GroupSize: 1 << 16}, x, float32(2)),
	} {
		wantError(t, err, text)
	}
}
