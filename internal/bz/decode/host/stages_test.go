package host_test

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/blocksort/blocksort/internal/bz/decode/host"
	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/bz/reference"
	"github.com/blocksort/blocksort/internal/bz/synth"
)

func TestInverseBWT(t *testing.T) {
	for _, test := range []struct {
		column string
		origin int
		want   string
	}{
		{"", 0, ""}, {"nnbaaa", 3, "banana"}, {"bbaa", 1, "abab"},
		{"bac", 0, "aba"}, // a cycle that does not divide the length
		{"bac", 2, "ccc"},
	} {
		for _, inverse := range []func(dst, column []byte, origin int){reference.InverseBWT, new(host.Decoder).InverseBWT} {
			got := make([]byte, len(test.column))
			inverse(got, []byte(test.column), test.origin)
			if string(got) != test.want {
				t.Errorf("%q from row %d: got %q, want %q", test.column, test.origin, got, test.want)
			}
		}
	}
}

func TestCursorsWalkAnyColumn(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	var d host.Decoder
	lengths := []int{format.MaxLength, format.MaxLength + 1}
	for range 150 {
		lengths = append(lengths, 1+r.IntN(1<<r.IntN(18)), 1<<r.IntN(16)+r.IntN(2))
	}
	for _, n := range lengths {
		column := synth.Text(r.Uint64(), n)
		turn := r.IntN(n)
		switch r.IntN(4) {
		case 0: // every row is a cycle
			slices.Sort(column)
		case 1: // each link leads the same number of rows on, so cuts may be far apart
			column = append(bytes.Repeat([]byte{1}, turn), make([]byte, n-turn)...)
		}
		origin := r.IntN(n)
		want := make([]byte, n)
		reference.InverseBWT(want, column, origin)
		for form := range host.Forms {
			got := make([]byte, n)
			d.InverseBWT(got, column, origin)
			if !bytes.Equal(got, want) {
				t.Fatalf("%s: %d rows, from row %d: the texts differ", form, n, origin)
			}
		}
	}
}

// A block at the limit of length passes, and one past it fails, whatever kind of
// symbol crosses the limit and wherever in its symbol group that falls.
func TestLengthLimit(t *testing.T) {
	var w checker
	for _, single := range []int{0, 1, 29, 30, 31, 400} {
		for _, length := range []int{format.MaxLength, format.MaxLength + 1} {
			b := &synth.BlockSpec{Header: format.Header{Alphabet: []byte{0, 1}}}
			b.Symbols = append(reference.AppendZeroRun(nil, length-single), slices.Repeat([]uint16{2}, single)...)
			data := append(synth.NewStream(9).Add(b.FitTables(2).Mend()).End().Bytes(), make([]byte, 200)...)
			if _, err := w.decode(t, data, firstBlock); (err == nil) != (length == format.MaxLength) {
				t.Errorf("length %d, ending in %d single bytes: %v", length, single, err)
			}
		}
	}
}
