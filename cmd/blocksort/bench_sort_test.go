package main

import (
	"encoding/binary"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/blocksort/blocksort/cmd/internal/cli"
	"github.com/blocksort/blocksort/internal/bench"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
	"github.com/blocksort/blocksort/internal/sort/multi"
)

func TestBenchSortOnTheHost(t *testing.T) {
	report := blocksortJSON[sortReport](t, "bench", "sort", "--device", "host", "--algorithms", "radix,std",
		"--types", "all", "--distributions", "all", "--lengths", "1,2^10", "--runs", "2")
	if want := 2 * len(bench.TypeNames()) * len(bench.DistributionNames()) * 2; len(report.Results) != want || len(report.Devices) != 0 {
		t.Fatalf("%d results on %v, want %d on the host", len(report.Results), report.Devices, want)
	}
	if last := report.Results[len(report.Results)-1]; last.Length != 1024 || len(last.Seconds) != 2 || last.Rate <= 0 {
		t.Errorf("the last result is %+v", last)
	}
}

func TestBenchSortOnADevice(t *testing.T) {
	d := gputest.Device(t)
	line := "bench sort --algorithms radix --lengths 5000 --pairs --device " + gputest.Number(d)
	stdout, _ := blocksort(t, cli.Done, strings.Fields(line)...)
	wantText(t, stdout, d.Info().Name, "uint32 pairs", "on the device")
	stdout, _ = blocksort(t, cli.Done, strings.Fields(line+" --slices")...)
	wantText(t, stdout, "in slices")
}

func TestBenchSortOfSets(t *testing.T) {
	folder := t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, "linux"), []byte(strings.Repeat("0123456789", 101)), 0o600); err != nil {
		t.Fatal(err)
	}
	line := strings.Fields("bench sort --device host --algorithms auto --types uint32,uint64 --sets source,edges --lengths 1000")
	report := blocksortJSON[sortReport](t, append(line, "--corpus", folder, "--save", folder)...)
	if len(report.Results) != 3 || report.Results[1].Distribution != "source" || math.Abs(report.Results[1].Distinct-0.01) > 1e-9 {
		t.Errorf("want edges in two widths, and ten distinct keys of source: %+v", report.Results)
	}
	saved, err := os.ReadFile(filepath.Join(folder, "source.uint64"))
	if err != nil || len(saved) != 8000 || binary.NativeEndian.Uint64(saved) != binary.BigEndian.Uint64([]byte("01234567")) {
		t.Errorf("%d bytes were saved, or wrong ones; error %v", len(saved), err)
	}
	_, stderr := blocksort(t, cli.Trouble, line...)
	wantText(t, stderr, "a corpus with the file linux")
}

func TestBenchSortOfSegments(t *testing.T) {
	line := "bench sort --algorithms auto --segments 7,power-law --lengths 500 --runs 1 --device "
	for _, rest := range []string{"host", "host --argsort", gputest.Number(gputest.Device(t)) + " --pairs"} {
		stdout, _ := blocksort(t, cli.Done, strings.Fields(line+rest)...)
		wantText(t, stdout, "in segments of 7", "in segments of power-law")
	}
	peer := blocksortJSON[sortReport](t, strings.Fields(line+"host --algorithms std")...).Results[1]
	if peer.Algorithm != "std" || peer.Segments != "7" {
		t.Errorf("got %+v", peer)
	}
}

func TestBenchSortStrategies(t *testing.T) {
	line := "bench sort --strategy p2p,heterogeneous,auto,host --lengths 5000 --pairs --runs 1 --contexts 2 --device "
	report := blocksortJSON[sortReport](t, strings.Fields(line+gputest.Number(gputest.Device(t)))...)
	for i, took := range []string{"p2p", "heterogeneous", "p2p", "host"} {
		r := report.Results[i]
		for phase := range multi.Phases {
			if r.Took != took || (r.Phases[phase.String()] > 0) != (took != "host") {
				t.Errorf("want %s, with the time of the %v: %+v", took, phase, r)
			}
		}
	}
}

func TestBenchSortRefusesMistakes(t *testing.T) {
	for _, flag := range []string{
		"--algorithms bitonic", "--types string", "--distributions normal", "--runs 0",
		"--lengths 0", "--lengths 2^99", "--lengths many", "--pairs --algorithms std",
		"--strategy best", "--strategy p2p", "--types=", "--lengths=", "--distributions=",
		"--sets uniform", "--sets kmers", "--segments 0", "--segments 9 --strategy p2p", "--argsort --algorithms std",
	} {
		_, stderr := blocksort(t, cli.Trouble, strings.Fields("bench sort --device host "+flag)...)
		wantText(t, stderr, strings.TrimSuffix(strings.Fields(flag)[0], "="))
	}
}
