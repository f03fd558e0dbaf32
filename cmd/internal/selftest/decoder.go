package selftest

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/internal/bz/decode/device"
	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/bz/synth"
	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/ocl"
	"github.com/blocksort/blocksort/verify"
)

// decoderStages decodes each sample by itself, and compares the output of every stage with the reference's. The first
// result is for the calls to OpenCL. Then comes one for each kernel, which has the outcome of its stage.
func decoderStages(ctx context.Context, d *gpu.Device, seed uint64) []Result {
	engine := device.EngineFor(d, 0)
	samples := samples(seed, d.Info().GPU)
	var stages [device.Stages]Result
	calls := Result{Stage: "decoder", Name: "building, launching", Outcome: Passed}
	for i, sample := range samples {
		start := i % 8 // a block may start at any bit
		var w format.BitWriter
		w.WriteBits(0, start)
		sample.block.Write(&w)
		got, err := engine.Compare(ctx, w.Bytes(), start)
		calls.note(sample.name, err)
		if err != nil {
			break // there is no comparison, and a failed build is not worth repeating
		}
		for stage := range got.Agreed {
			stages[stage].note(sample.name, nil)
		}
		if got.LeftToHost {
			stages[got.Agreed].note(sample.name, errors.New("the device left an ordinary block to the host"))
		} else if got.Agreed < device.Stages {
			stages[got.Agreed].note(sample.name, errStageDiffers)
		}
	}
	return append([]Result{calls}, resultsByKernel(stages, len(samples))...)
}

// resultsByKernel repeats each stage's result for each of its kernels. A stage has passed if it passed every case.
func resultsByKernel(stages [device.Stages]Result, cases int) (results []Result) {
	for stage := range device.Stages {
		result := stages[stage]
		result.Stage = stage.String()
		if result.Cases == cases {
			result.Outcome = Passed
		} else if result.Outcome != Failed {
			result.Outcome = Unreached
		}
		for _, kernel := range stage.Kernels() {
			result.Name = kernel
			results = append(results, result)
		}
	}
	return results
}

// decoderBatches tests what a single good block cannot: many blocks of different sizes in one launch, and a damaged
// block among good ones.
func decoderBatches(ctx context.Context, d *gpu.Device, seed uint64) []Result {
	return []Result{manyBlocks(ctx, d, seed), damagedBlocks(ctx, d, seed)}
}

func manyBlocks(ctx context.Context, d *gpu.Device, seed uint64) Result {
	samples := samples(seed, d.Info().GPU)
	stream := synth.NewStream(format.MaxLevel)
	for _, sample := range samples {
		stream.Add(sample.block)
	}
	copies := 1
	if d.Info().GPU {
		copies = 8
	}
	blocks := int64(copies * len(samples))
	report, err := verifyOn(ctx, d, bytes.Repeat(stream.End().Bytes(), copies))
	if err == nil && (report.Verified != blocks || report.HostBlocks > 0) {
		err = fmt.Errorf("of %d blocks, %d were verified, and the host took %d", blocks, report.Verified, report.HostBlocks)
	}
	result := Result{Stage: "decoder", Name: "many blocks at once", Outcome: Passed, Cases: int(report.Verified)}
	if err != nil {
		result.note("all samples in one file", err)
	}
	return result
}

func damagedBlocks(ctx context.Context, d *gpu.Device, seed uint64) Result {
	result := Result{Stage: "decoder", Name: "damaged blocks", Outcome: Passed}
	good := synth.FromData(synth.Text(seed, 3000))
	for _, bad := range damagedSamples(*good) {
		_, err := verifyOn(ctx, d, synth.NewStream(format.MaxLevel).Add(good, bad.block, good).End().Bytes())
		if damage, ok := errors.AsType[*bzip2.DamageError](err); ok && damage.Block == 1 {
			err = nil
		} else if err == nil {
			err = errors.New("it was accepted")
		}
		result.note(bad.name, err)
	}
	return result
}

// verifyOn decodes a file on the device, and compares each block with an independent decoder's.
func verifyOn(ctx context.Context, d *gpu.Device, file []byte) (verify.Bzip2Report, error) {
	return verify.Bzip2(bytes.NewReader(file), nil, bzip2.WithDevices((*ocl.Device)(d)), bzip2.WithContext(ctx))
}
