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

// decoderStages decodes each sample by itself, and compares after every stage. A stage's kernels share its verdict.
func decoderStages(ctx context.Context, d *gpu.Device, seed uint64) []Result {
	engine, samples := device.EngineFor(d, 0), samples(seed, d.Info().GPU)
	var stages [device.Stages]Result
	calls := Result{Stage: "decoder", Name: "building, launching", Outcome: Passed}
	for i, sample := range samples {
		var w format.BitWriter
		w.WriteBits(0, i%8) // a block may start at any bit
		sample.block.Write(&w)
		got, err := engine.Compare(ctx, w.Bytes(), i%8)
		if calls.note(sample.name, err); err != nil {
			break // the comparison is void, and a failed build is not worth repeating
		}
		for stage := range got.Agreed {
			stages[stage].note(sample.name, nil)
		}
		if got.LeftToHost {
			stages[got.Agreed].note(sample.name, errors.New("the device left an ordinary block to the host"))
		} else if got.Agreed < device.Stages {
			stages[got.Agreed].note(sample.name, errors.New("the output differs from that of the stage in Go"))
		}
	}
	results := []Result{calls}
	for stage := range device.Stages {
		result := stages[stage]
		if result.Cases == len(samples) {
			result.Outcome = Passed
		} else if result.Outcome != Failed {
			result.Outcome = Unreached
		}
		for _, kernel := range stage.Kernels() {
			result.Stage, result.Name = stage.String(), kernel
			results = append(results, result)
		}
	}
	return results
}

// decoderBatches reaches what one block cannot: many in a launch, unlike in size, and a bad one among them.
func decoderBatches(ctx context.Context, d *gpu.Device, seed uint64) []Result {
	samples, copies := samples(seed, d.Info().GPU), 1
	if d.Info().GPU {
		copies = 8
	}
	file := synth.NewStream(format.MaxLevel)
	for _, sample := range samples {
		file.Add(sample.block)
	}
	good := bytes.Repeat(file.End().Bytes(), copies)
	run := func(file []byte) (verify.Bzip2Report, error) {
		return verify.Bzip2(bytes.NewReader(file), nil, bzip2.WithDevices((*ocl.Device)(d)), bzip2.WithContext(ctx))
	}

	batch := Result{Stage: "decoder", Name: "many blocks at once", Outcome: Passed}
	report, err := run(good)
	if err == nil && (report.Verified != int64(copies*len(samples)) || report.HostBlocks > 0) {
		err = fmt.Errorf("of %d blocks, %d were verified, and the host took %d", copies*len(samples), report.Verified, report.HostBlocks)
	}
	batch.Cases = int(report.Verified)
	if err != nil {
		batch.note("all samples in one file", err)
	}

	refusal := Result{Stage: "decoder", Name: "damaged blocks", Outcome: Passed}
	sound := synth.FromData(synth.Text(seed, 3000))
	for _, bad := range damagedSamples(*sound) {
		_, err := run(synth.NewStream(format.MaxLevel).Add(sound, bad.block, sound).End().Bytes())
		if damage, ok := errors.AsType[*bzip2.DamageError](err); ok && damage.Block == 1 {
			err = nil
		} else if err == nil {
			err = errors.New("it was accepted")
		}
		refusal.note(bad.name, err)
	}
	return []Result{batch, refusal}
}
