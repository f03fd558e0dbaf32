package main

import (
	"bytes"
	"strings"
	"testing"

	"github.com/blocksort/blocksort/cmd/internal/cli"
	"github.com/blocksort/blocksort/internal/bz/decode/device"
	"github.com/blocksort/blocksort/internal/bz/synth"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
)

func TestBenchSearchOnTheHost(t *testing.T) {
	// Each copy's last line and the next one's first make a line with the word.
	text := []byte("ment\nGovernment\nSpring 1913\nnothing\ngovern")
	file := writeFile(t, "text.bz2", synth.Blocks(text))
	report := blocksortJSON[filesReport](t, "bench", "search", "--device=host", "--size=1kB", "--runs=1", file)
	f := report.Files[0]
	copies := f.Decoded / int64(len(text))
	// The file's own words are govern, nothing and overnment.
	for mode, want := range map[string]int64{"word": copies - 1, "anycase": 2*copies - 1, "pattern": copies, "words": 3 * copies} {
		for _, got := range []*int64{f.Modes[mode].Lines, f.Modes[mode+"-count"].Lines} {
			if got == nil || *got != want {
				t.Errorf("%s: got %+v, and want %d lines", mode, f.Modes[mode], want)
			}
		}
	}
	if check, ok := f.Modes["check"]; !ok || check.Lines != nil || len(f.Modes) != 9 {
		t.Errorf("got %+v", f.Modes)
	}
}

func TestBenchSearchOnADevice(t *testing.T) {
	d := gputest.Device(t)
	file := writeFile(t, "text.bz2", synth.Blocks([]byte(strings.Repeat(strings.Repeat("x", 999)+"\n", 2500)+"government\n")))
	args := []string{"bench", "search", "--device", gputest.Number(d), "--size=5MB", "--runs=1", "--modes=word,batches", file}
	stdout, _ := blocksort(t, cli.Done, args...)
	wantText(t, stdout, d.Info().Name, "batches", "selected lines", "walk_chunks")

	defer device.EngineFor(d, 0).PlantFault(device.Walk)()
	blocksort(t, cli.Fault, args...)
}

func TestBenchSearchRefuses(t *testing.T) {
	good := writeFile(t, "good.bz2", synth.Blocks([]byte("line\n")))
	for says, args := range map[string][]string{
		"--pattern: ": {good, "--pattern=("},
		"UTF-8":       {good, "--word=\xff"},
		"no newline":  {writeFile(t, "line.bz2", synth.Blocks(bytes.Repeat([]byte("ab"), 100)))},
	} {
		_, stderr := blocksort(t, cli.Trouble, append([]string{"bench", "search", "--device=host", "--size=1kB"}, args...)...)
		wantText(t, stderr, says)
	}
}
