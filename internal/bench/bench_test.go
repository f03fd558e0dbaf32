package bench

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/internal/bz/synth"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
)

func TestWrongOutputGivesNoFigure(t *testing.T) {
	path := filepath.Join(t.TempDir(), "blocks.bz2")
	if err := os.WriteFile(path, synth.Blocks(synth.Text(1, 9000), synth.DNA(2, 8000), []byte("the end")), 0o600); err != nil {
		t.Fatal(err)
	}
	for name, spoil := range map[string]func(*DecodeWorkload){
		"byte": func(w *DecodeWorkload) { w.period[len(w.period)-1] ^= 1 },
		"size": func(w *DecodeWorkload) { w.outputSize++ },
	} {
		w, err := NewDecodeWorkload(path, 50e3)
		if err != nil {
			t.Fatal(err)
		}
		spoil(w)
		for _, mode := range []string{"writeto", "read"} {
			if err := w.warmUp(mode, []bzip2.Option{bzip2.HostOnly()}); !errors.Is(err, ErrFault) {
				t.Errorf("a wrong %s in the mode %s gave %v", name, mode, err)
			}
		}
	}
}

func TestWrongCompressionGivesNoFigure(t *testing.T) {
	path := filepath.Join(t.TempDir(), "text")
	if err := os.WriteFile(path, synth.Text(1, 3000), 0o600); err != nil {
		t.Fatal(err)
	}
	host := []bzip2.Option{bzip2.HostOnly()}
	w, err := NewEncodeWorkload(10e3, 1)
	if err == nil {
		err = errors.Join(w.Load(path), w.warmUp("write", host))
	}
	if err != nil {
		t.Fatal(err)
	}
	w.compressedSize++
	if _, err := w.run("write", host); !errors.Is(err, ErrFault) {
		t.Errorf("a run with a wrong size gave %v", err)
	}
	w.period = bytes.Clone(w.period)
	w.input[len(w.input)-1] ^= 1 // so that the stream is valid, and holds the wrong bytes
	for _, mode := range EncodeModes {
		if err := w.warmUp(mode, host); !errors.Is(err, ErrFault) {
			t.Errorf("a wrong byte in the mode %s gave %v", mode, err)
		}
	}
}

func TestTheOriginalOutputHasALimit(t *testing.T) {
	file := synth.Blocks(make([]byte, 1000))
	if _, decoded, err := periodSize(file, 1000); decoded != 1000 || err != nil {
		t.Errorf("at the limit: %d bytes, and %v", decoded, err)
	}
	if _, _, err := periodSize(file, 999); err == nil || !strings.Contains(err.Error(), "more than 999 bytes") {
		t.Errorf("over the limit: %v", err)
	}
}

func TestSortSeesWrongResults(t *testing.T) {
	input := []float32{0.5, 0.25, 0.5}
	for name, c := range map[string]struct {
		keys    []float32
		values  []uint32
		offsets []int
	}{
		"another segment's key":   {keys: []float32{0.25, 0.5, 0.5}, offsets: []int{0, 1, 3}},
		"another segment's value": {keys: []float32{0.5, 0.25, 0.5}, values: []uint32{2, 1, 0}, offsets: []int{0, 1, 3}},
		"out of order":            {keys: []float32{0.5, 0.25, 0.5}},
		"another key":             {keys: []float32{0.25, 0.25, 0.5}},
		"unstable":                {keys: []float32{0.25, 0.5, 0.5}, values: []uint32{1, 2, 0}},
		"another value":           {keys: []float32{0.25, 0.5, 0.5}, values: []uint32{0, 1, 2}},
	} {
		w := sortWorkload[float32]{keys: column[float32]{input: input, sorted: c.keys}, values: column[uint32]{sorted: c.values}, offsets: c.offsets}
		if c.offsets == nil {
			w.offsets = []int{0, len(input)}
		}
		if _, err := w.check(); !errors.Is(err, ErrFault) {
			t.Errorf("%s passes the check", name)
		}
	}
}

func TestTransferSeesCopiesThatWereNotMade(t *testing.T) {
	var links []*link
	for number := range 2 {
		l, err := newLink(t.Context(), gputest.Device(t).Account(0), number, 1000)
		if err != nil {
			t.Fatal(err)
		}
		defer l.close()
		links = append(links, l)
	}
	for name, skipped := range map[string]trial{
		ToDevice:       copying(t.Context(), links, stagedMemory, ToDevice),
		FromDevice:     copying(t.Context(), links, pinnedMemory, FromDevice),
		BetweenDevices: exchanging(t.Context(), links...),
	} {
		skipped.copies = nil
		b := Transfer{Runs: 1}
		if _, err := b.measure(t.Context(), transferCase{links: links, trial: skipped}); !errors.Is(err, ErrFault) {
			t.Errorf("%s: the error is %v", name, err)
		}
	}
}
