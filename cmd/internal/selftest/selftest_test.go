package selftest

import (
	"bytes"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/internal/bz/decode/device"
	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/bz/synth"
	"github.com/blocksort/blocksort/internal/cl"
	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
	"github.com/blocksort/blocksort/kernels"
	"github.com/blocksort/blocksort/ocl"
	"github.com/blocksort/blocksort/verify"
)

// A kernel of the encoder or of the sorts has a line only if it was launched. The next test checks that for the decoder's.
func TestEveryKernelRunsAndHasALine(t *testing.T) {
	if testing.Short() {
		t.Skip("one pass is enough")
	}
	d := gputest.Device(t)
	results := slices.Collect(Run(t.Context(), d, 1))
	for _, r := range results {
		if r.Outcome != Passed {
			t.Errorf("got %+v", r)
		}
	}
	err := fs.WalkDir(kernels.FS, ".", func(file string, _ fs.DirEntry, err error) error {
		source, _ := kernels.FS.ReadFile(file) // a folder has none
		for _, match := range regexp.MustCompile(`(?m)^kernel [^{]*?void\s+(\w+)`).FindAllStringSubmatch(string(source), -1) {
			ran := slices.ContainsFunc(results, func(r Result) bool { return r.Name == match[1] && r.Cases > 0 })
			if leftOut := d.Traits().MayWait && match[1] == "count_tile_digits"; !ran && !leftOut {
				t.Errorf("%s of %s never ran", match[1], file)
			}
		}
		return err
	})
	if err != nil {
		t.Error(err)
	}
}

func TestTheDecodersLinesAreTheKernelsThatRan(t *testing.T) {
	d := gputest.Device(t)
	stop := d.Profile()
	results := decoderStages(t.Context(), d, 1)[1:]
	unlisted := slices.DeleteFunc(stop(), func(timing gpu.Timing) bool { return !gpu.IsKernel(timing.Name) })
	for _, r := range results {
		i := slices.IndexFunc(unlisted, func(timing gpu.Timing) bool { return timing.Name == r.Name })
		if r.Outcome != Passed || i < 0 {
			t.Fatalf("%+v; launched: %v", r, i >= 0)
		}
		unlisted = slices.Delete(unlisted, i, i+1)
	}
	if len(unlisted) > 0 {
		t.Errorf("kernels without a line: %v", unlisted)
	}
}

// wantBlamed checks that a stage has failed, that those before it have passed, and that those after it were not reached.
func wantBlamed(t *testing.T, stage string, results []Result) {
	t.Helper()
	want := Passed
	for _, r := range results {
		if r.Stage == stage {
			want = Failed
		} else if want == Failed {
			want = Unreached
		}
		if r.Outcome != want || (r.Error != "") != (want == Failed) {
			t.Errorf("want %s, got %+v", want, r)
		}
	}
	if want == Passed {
		t.Error("the stage has no line")
	}
}

func TestBlamesThePlantedStageAlone(t *testing.T) {
	d := gputest.Device(t)
	defer device.EngineFor(d, 0).PlantFault(device.ZeroRuns)()
	wantBlamed(t, device.ZeroRuns.String(), decoderStages(t.Context(), d, 2))
	for _, r := range decoderBatches(t.Context(), d, 2) {
		if r.Outcome != Failed || !strings.Contains(r.Error, device.ZeroRuns.String()) {
			t.Errorf("got %+v", r)
		}
	}
}

func TestNothingPassesOnADeviceThatCannotLaunch(t *testing.T) {
	d := gputest.Device(t)
	defer cl.PlantFaults(func(call string) bool { return call == "clEnqueueNDRangeKernel" })()
	results := slices.Collect(Run(t.Context(), d, 1))
	if !strings.Contains(results[0].Error, "clEnqueueNDRangeKernel") {
		t.Errorf("got %+v", results[0])
	}
	for _, r := range results {
		if r.Outcome == Passed {
			t.Errorf("got %+v", r)
		}
	}
}

// A bad sample would put the blame on a sound device. The large ones run here on any runtime.
func TestSamplesAreGoodForAnySeed(t *testing.T) {
	onDevice := bzip2.WithDevices((*ocl.Device)(gputest.Device(t)))
	seeds := uint64(4)
	if testing.Short() {
		seeds = 1
	}
	for seed := range seeds {
		for _, s := range samples(seed, seed == 0 && !testing.Short()) {
			file := synth.NewStream(format.MaxLevel).Add(s.block).End().Bytes()
			if report, err := verify.Bzip2(bytes.NewReader(file), nil, onDevice); err != nil || report.Verified != 1 || report.HostBlocks > 0 {
				t.Errorf("seed %d, %s: %+v, %v", seed, s.name, report, err)
			}
		}
	}
}
