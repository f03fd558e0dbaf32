package selftest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/bzip2/transform"
	"github.com/blocksort/blocksort/internal/bz/encode/device"
	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/bz/reference"
	"github.com/blocksort/blocksort/internal/bz/synth"
	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/ocl"
	"github.com/blocksort/blocksort/verify"
)

// encoderStages encodes each sample by itself, and compares the output of every stage with the reference's. The first
// result is for the calls to OpenCL. Then comes one for each kernel that was launched. Which those are depends on the
// input, so a kernel has the outcome of its stage on the samples that launched it.
func encoderStages(ctx context.Context, d *gpu.Device, seed uint64) []Result {
	engine := device.EngineFor(d, 0)
	calls := Result{Stage: "encoder", Name: "building, launching", Outcome: Passed}
	var kernels []Result
	for _, sample := range plainSamples(seed, d.Info().GPU) {
		stop := d.Profile()
		agreed, err := engine.Compare(ctx, sample.data, sample.level)
		launched := launchedKernels(stop())
		calls.note(sample.name, err)
		if err != nil {
			break // there is no comparison, and a failed build is not worth repeating
		}
		for _, kernel := range launched {
			stage := device.StageOfKernel(kernel)
			switch result := resultFor(&kernels, stage.String(), kernel); {
			case stage < agreed:
				result.note(sample.name, nil)
			case stage == agreed:
				result.note(sample.name, errStageDiffers)
			case result.Outcome != Failed:
				result.Outcome = Unreached
			}
		}
	}
	slices.SortStableFunc(kernels, func(a, b Result) int {
		return cmp.Compare(device.StageOfKernel(a.Name), device.StageOfKernel(b.Name))
	})
	return append([]Result{calls}, kernels...)
}

// encoderBatches tests what a single input cannot: the spans of many Writers in one batch, a whole Writer, and the kernel
// that only package transform uses.
func encoderBatches(ctx context.Context, d *gpu.Device, seed uint64) []Result {
	return []Result{manySpans(ctx, d, seed), wholeStream(ctx, d, seed), forwardMTF(ctx, d, seed)}
}

func manySpans(ctx context.Context, d *gpu.Device, seed uint64) Result {
	result := Result{Stage: "encoder", Name: "many spans at once", Outcome: Passed}
	var spans []*device.Span
	for _, sample := range smallSamples(seed) {
		spans = append(spans, &device.Span{Input: [][]byte{sample}, Level: 1 + len(spans)%format.MaxLevel, Last: true})
	}
	if err := device.EngineFor(d, 0).Encode(ctx, spans, nil); err != nil {
		result.note("the batch", err)
		return result
	}
	for i, span := range spans {
		var want format.BitWriter
		reference.WriteBlock(&want, span.Input[0])
		var err error
		if len(span.Blocks) != 1 || span.Blocks[0].Bits != want.Len() || !bytes.Equal(span.Output, want.Bytes()) {
			err = errors.New("the block differs from that of the encoder in Go")
		}
		result.note(fmt.Sprint("span ", i), err)
	}
	return result
}

func wholeStream(ctx context.Context, d *gpu.Device, seed uint64) Result {
	var input []byte
	for _, sample := range plainSamples(seed, d.Info().GPU) {
		input = append(input, sample.data...)
	}
	level := 1
	if d.Info().GPU {
		input, level = bytes.Repeat(input, 8), format.MaxLevel
	}
	report, err := verify.Bzip2Writer(bytes.NewReader(input), nil,
		bzip2.WithLevel(level), bzip2.WithDevices((*ocl.Device)(d)), bzip2.WithContext(ctx))
	result := Result{Stage: "encoder", Name: "a whole stream", Outcome: Passed, Cases: int(report.Verified)}
	if err != nil {
		result.note("all samples in one file", err)
	}
	return result
}

func forwardMTF(ctx context.Context, d *gpu.Device, seed uint64) Result {
	result := Result{Stage: "transform", Name: "index_bytes", Outcome: Passed}
	values := [][]byte{synth.Text(seed, 20_001), synth.Random(seed, 9000), synth.Runs(seed, 30_000)}
	var indices [][]byte
	for _, block := range values {
		indices = append(indices, make([]byte, len(block)))
	}
	failure := transform.MTF(indices, values, bzip2.WithDevices((*ocl.Device)(d)), bzip2.WithContext(ctx))
	for i, block := range values {
		err := failure
		if err == nil && !bytes.Equal(indices[i], reference.MTF(block)) {
			err = errStageDiffers
		}
		result.note(fmt.Sprint("block ", i), err)
	}
	return result
}
