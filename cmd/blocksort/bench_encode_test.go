package main

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/blocksort/blocksort/cmd/internal/cli"
	"github.com/blocksort/blocksort/internal/bz/encode/device"
	"github.com/blocksort/blocksort/internal/bz/reference"
	"github.com/blocksort/blocksort/internal/bz/synth"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
)

func TestBenchEncodeOnTheHost(t *testing.T) {
	const size = 120_000
	inputs := [][]byte{synth.Text(1, 70_001), synth.DNA(2, size+1)}
	saved := t.TempDir()
	report := blocksortJSON[filesReport](t, "bench", "encode", "--device=host", "--size=120kB", "--level=1", "--runs=1",
		"--save", saved, writeFile(t, "short", inputs[0]), writeFile(t, "long", inputs[1]))
	if len(report.Files) != 2 || len(report.Means) != 3 || report.Level != 1 {
		t.Fatalf("got %+v", report)
	}
	for i, f := range report.Files {
		want := bytes.Repeat(inputs[i], 2)[:size]
		if grown, err := os.ReadFile(filepath.Join(saved, filepath.Base(f.Name))); !bytes.Equal(grown, want) {
			t.Errorf("%s: the saved file is wrong, with %d bytes: %v", f.Name, len(grown), err)
		}
		if compressed := int64(len(reference.Compress(want, 1))); f.Compressed != compressed || f.Decoded != size {
			t.Errorf("%s: %d bytes became %d; want %d", f.Name, f.Decoded, f.Compressed, compressed)
		}
		if mode := f.Modes["readfrom"]; mode.Blocks != 2 || mode.Rate != size/1e9/mode.Seconds[0] {
			t.Errorf("%s: got %+v", f.Name, mode)
		}
	}
}

func TestBenchEncodeOnADevice(t *testing.T) {
	d := gputest.Device(t)
	args := []string{"bench", "encode", "--device", gputest.Number(d), "--size=3kB", "--runs=1", writeFile(t, "text", synth.Text(1, 3000))}
	stdout, _ := blocksort(t, cli.Done, append(args, "--modes=check,readfrom")...)
	wantText(t, stdout, d.Info().Name, "bytes at level 9", "0 of 1", "ms a GB of input", "upload", "BWT", "checking")

	defer device.EngineFor(d, 0).PlantFault(device.BWT)()
	_, stderr := blocksort(t, cli.Fault, args...)
	if d.Trusted() {
		wantText(t, stderr, "was refused")
	} else { // the Writer finds it before the benchmark does
		wantText(t, stderr, "failed its check")
	}
}

func TestBenchEncodeRefuses(t *testing.T) {
	good := writeFile(t, "good", []byte("words"))
	for says, args := range map[string][]string{
		"missing: ":  {good, "missing"},
		`"writeto"`:  {good, "--modes=writeto"},
		"1 to 9":     {good, "--level=0"},
		"no byte":    {writeFile(t, "empty", nil)},
		"directory":  {t.TempDir()},
		"of memory,": {good, "--size=1EB"},
	} {
		_, stderr := blocksort(t, cli.Trouble, append([]string{"bench", "encode", "--device=host", "--size=1kB"}, args...)...)
		wantText(t, stderr, says)
	}
}
