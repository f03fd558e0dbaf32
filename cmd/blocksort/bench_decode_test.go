package main

import (
	"bytes"
	stdbzip2 "compress/bzip2"
	"io"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"testing"

	"github.com/blocksort/blocksort/cmd/internal/cli"
	"github.com/blocksort/blocksort/internal/bz/synth"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
)

// writeFile makes a file in a directory of its own, and returns its path.
func writeFile(t *testing.T, name string, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, data, 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func threeBlocks() []byte {
	return synth.Blocks(synth.Text(1, 9000), synth.DNA(2, 8000), []byte("the end"))
}

func TestBenchDecodeOnTheHost(t *testing.T) {
	one := synth.Blocks(synth.Text(3, 5000))
	files := []string{
		writeFile(t, "blocks.bz2", threeBlocks()),
		writeFile(t, "block.bz2", one),
		writeFile(t, "streams.bz2", slices.Concat(one, threeBlocks())),
	}
	saved := filepath.Join(t.TempDir(), "grown")
	args := append([]string{"bench", "decode", "--device=host", "--size=100kB", "--save", saved}, files...)
	report := blocksortJSON[filesReport](t, args...)

	product := 1.0
	for _, f := range report.Files {
		mode := f.Modes["read"]
		if want := float64(f.Decoded) / 1e9 / slices.Sorted(slices.Values(mode.Seconds))[1]; mode.Rate != want {
			t.Errorf("%s: %v GB/s, but its runs give %v", f.Name, mode.Rate, want)
		}
		product *= mode.Rate
		grown, _ := os.ReadFile(filepath.Join(saved, filepath.Base(f.Name)))
		if n, err := io.Copy(io.Discard, stdbzip2.NewReader(bytes.NewReader(grown))); err != nil || n != f.Decoded || n < 100e3 {
			t.Errorf("%s: the saved file gives %d bytes, %v; the report says %d", f.Name, n, err, f.Decoded)
		}
	}
	if mean := report.Means["read"]; len(report.Files) != 3 || len(report.Means) != 2 || math.Abs(mean/math.Cbrt(product)-1) > 1e-9 {
		t.Errorf("%d files have the means %v; want %v", len(report.Files), report.Means, math.Cbrt(product))
	}
}

func TestBenchDecodeOnADevice(t *testing.T) {
	d := gputest.Device(t)
	stdout, _ := blocksort(t, cli.Done, "bench", "decode", "--device", gputest.Number(d), "--size=30kB", "--runs=1",
		writeFile(t, "blocks.bz2", threeBlocks()))
	wantText(t, stdout, d.Info().Name, "batches", "0 of 4", "geometric mean", "ms a decoded GB", "upload")
}

func TestBenchDecodeRecords(t *testing.T) {
	report := blocksortJSON[filesReport](t, "bench", "decode", "--device=host", "--size=100kB", "--modes=records",
		writeFile(t, "blocks.bz2", threeBlocks()))
	if mode := report.Files[0].Modes["records"]; len(report.Means) != 1 || mode.Rate <= 0 || mode.Blocks != 12 {
		t.Errorf("got %+v", report.Files[0])
	}
}

func TestBenchDecodeRefuses(t *testing.T) {
	good := writeFile(t, "good.bz2", threeBlocks())
	for _, test := range []struct {
		args   []string
		status cli.Status
		says   string
	}{
		{[]string{good, "missing"}, cli.Trouble, "missing: "},
		{[]string{good, "--modes=batches"}, cli.Trouble, "needs a device"},
		{[]string{good, "--modes=read,fast"}, cli.Trouble, `"fast"`},
		{[]string{good, "--runs=0"}, cli.Trouble, "--runs"},
		{[]string{good, "--save", filepath.Dir(good)}, cli.Trouble, "exists"},
		{[]string{writeFile(t, "text", []byte("words"))}, cli.Damaged, "not a bzip2 file"},
	} {
		_, stderr := blocksort(t, test.status, append([]string{"bench", "decode", "--device=host", "--size=1kB"}, test.args...)...)
		wantText(t, stderr, test.says)
	}
}

func TestBenchDecodeOnlyGrows(t *testing.T) {
	file, saved := writeFile(t, "blocks.bz2", threeBlocks()), t.TempDir()
	var stdout bytes.Buffer
	status := run([]string{"bench", "decode", "--device=host", "--size=100kB", "--runs=0", "--save", saved, file}, &stdout, io.Discard)
	if _, err := os.Stat(filepath.Join(saved, "blocks.bz2")); status != cli.Done || err != nil || stdout.Len() > 0 {
		t.Errorf("status %v, saved file %v, output %q", status, err, &stdout)
	}
}

func TestBenchDecodeKeepsAnOddNameInJSON(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("other systems refuse such a name")
	}
	file := writeFile(t, "\xff.bz2", threeBlocks())
	report := blocksortJSON[filesReport](t, "bench", "decode", "--device=host", "--size=1kB", file)
	if name, err := strconv.Unquote(report.Files[0].Name); err != nil || name != file {
		t.Errorf("got the name %s", report.Files[0].Name)
	}
}
