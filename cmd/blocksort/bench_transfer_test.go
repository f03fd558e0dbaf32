package main

import (
	"strings"
	"testing"

	"github.com/blocksort/blocksort/cmd/internal/cli"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
)

func TestBenchTransfer(t *testing.T) {
	d := gputest.Device(t)
	line := "bench transfer --runs 1 --device " + gputest.Number(d)
	stdout, _ := blocksort(t, cli.Done, strings.Fields(line+" --size 9MB --contexts 2")...)
	wantText(t, stdout, d.Info().Name, "[0 1]", "pinned", "ordinary", "staged")

	report := blocksortJSON[transferReport](t, strings.Fields(line+" --size 1001 --contexts 4")...)
	if want := (4+1)*3*3 + 6 + 1; len(report.Results) != want || report.Results[0].Rate <= 0 {
		t.Errorf("want %d results, got %+v", want, report.Results)
	}
	_, stderr := blocksort(t, cli.Trouble, "bench", "transfer", "--device", "host")
	wantText(t, stderr, "needs a device")
	blocksort(t, cli.Done, strings.Fields(line+" --size 1000 --memory 2000")...)
	_, stderr = blocksort(t, cli.Trouble, strings.Fields(line+" --size 1000 --memory 1999")...)
	wantText(t, stderr, "--memory")
}
