package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/blocksort/blocksort/cmd/internal/cli"
	"github.com/blocksort/blocksort/internal/bench"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
)

func TestBenchCallsOnTheHost(t *testing.T) {
	folder := t.TempDir()
	for _, name := range []string{"text", "linux"} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(strings.Repeat("to be\nor not\n", 200)), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	report := blocksortJSON[callsReport](t, "bench", "sort", "calls", "--device", "host", "--lengths", "1,300", "--runs", "2", "--peer",
		"--corpus", folder, "--save", folder)
	if len(report.Results) != 2*len(bench.CallInputNames(true)) {
		t.Fatalf("got %d results", len(report.Results))
	}
	for _, r := range report.Results {
		if len(r.Seconds) != 2 || len(r.PeerSeconds) != 2 || r.DeviceSeconds != nil {
			t.Errorf("got %+v", r)
		}
	}
	if saved, err := os.ReadFile(filepath.Join(folder, "lines-300")); string(saved) != strings.Repeat("to be\nor not\n", 150) {
		t.Errorf("saved %q, with the error %v", saved, err)
	}
}

func TestBenchCallsOnADevice(t *testing.T) {
	args := strings.Fields("bench sort calls --inputs top-uint32,sales --lengths 5000 --runs 1 --device " + gputest.Number(gputest.Device(t)))
	stdout, _ := blocksort(t, cli.Done, args...)
	wantText(t, stdout, "TopKBuffer", "ArgsortColumns")
	if r := blocksortJSON[callsReport](t, args...).Results[1]; len(r.DeviceSeconds) != 1 || r.DeviceSeconds[0] > r.Seconds[0] {
		t.Errorf("got %+v", r)
	}
}

func TestBenchCallsRefusesMistakes(t *testing.T) {
	for _, flag := range []string{"--inputs words", "--inputs numbers", "--inputs=", "--lengths=", "--lengths 0", "--k 0", "--runs 0"} {
		_, stderr := blocksort(t, cli.Trouble, strings.Fields("bench sort calls --device host "+flag)...)
		wantText(t, stderr, strings.TrimSuffix(strings.Fields(flag)[0], "="))
	}
}
