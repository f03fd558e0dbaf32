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
	wantText(t, stdout, d.Info().Name, "[0 1]", pinnedMemory, ordinaryMemory, stagedMemory)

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

func TestBenchTransferSeesCopiesThatWereNotMade(t *testing.T) {
	var links []*link
	for place := range 2 {
		l, err := newLink(t.Context(), gputest.Device(t).Account(0), place, 1000)
		if err != nil {
			t.Fatal(err)
		}
		defer l.close()
		links = append(links, l)
	}
	for name, skipped := range map[string]trial{
		toDevice:   copying(t.Context(), links, stagedMemory, toDevice),
		fromDevice: copying(t.Context(), links, pinnedMemory, fromDevice),
		between:    exchanging(t.Context(), links...),
	} {
		skipped.copies = nil
		if err := new(transferReport).measure(t.Context(), links, "", name, 1, skipped); cli.StatusOf(err) != cli.Fault {
			t.Errorf("%s: the error is %v", name, err)
		}
	}
}
