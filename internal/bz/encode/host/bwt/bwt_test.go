package bwt

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/blocksort/blocksort/internal/bz/encode/host/assembly"
	"github.com/blocksort/blocksort/internal/bz/reference"
	"github.com/blocksort/blocksort/internal/bz/synth"
)

type failer interface{ Fatalf(string, ...any) }

// check holds both forms of the loops against the reference. Few texts make the Sorter fall back, so it also runs SA-IS alone.
func check(t failer, s *Sorter, text []byte) {
	want, wantOrigin := reference.BWT(text)
	for form := range assembly.Forms {
		got := make([]byte, len(text))
		if origin := s.Transform(got, text); origin != wantOrigin || !bytes.Equal(got, want) {
			t.Fatalf("%s: %.200q gives %.200q and %d, want %.200q and %d", form, text, got, origin, want, wantOrigin)
		}
		if !bytes.Equal(s.Alphabet(), reference.Alphabet(text)) {
			t.Fatalf("%s: %.200q has the alphabet %q", form, text, s.Alphabet())
		}
		if len(text) < 2 || shortestPeriod(text) < len(text) {
			continue
		}
		s.load(text)
		s.sortSeedsByInduction()
		if origin := s.finish(got); origin != wantOrigin || !bytes.Equal(got, want) {
			t.Fatalf("%s, SA-IS: %.200q gives %.200q and %d, want %.200q and %d", form, text, got, origin, want, wantOrigin)
		}
	}
}

func TestEveryShortText(t *testing.T) {
	var s Sorter
	var extend func(text []byte)
	extend = func(text []byte) {
		check(t, &s, text)
		if len(text) < 7 {
			for _, value := range []byte{0, 1, 255} {
				extend(append(text, value))
			}
		}
	}
	extend(nil)
}

// repetitive draws a text that is made of a few byte values and of copies of its own parts, each up to so long.
func repetitive(t *rapid.T, longestCopy int) []byte {
	values := rapid.SliceOfN(rapid.Byte(), 1, 5).Draw(t, "values")
	text := rapid.SliceOfN(rapid.SampledFrom(values), 1, 40).Draw(t, "start")
	for range rapid.IntRange(0, 12).Draw(t, "copies") {
		from := rapid.IntRange(0, len(text)-1).Draw(t, "from")
		for i := range rapid.IntRange(1, longestCopy).Draw(t, "length") {
			text = append(text, text[from+i])
		}
		text = append(text, rapid.SliceOfN(rapid.SampledFrom(values), 0, 3).Draw(t, "between")...)
	}
	turn := rapid.IntRange(0, len(text)).Draw(t, "turn")
	return bytes.Repeat(slices.Concat(text[turn:], text[:turn]), rapid.SampledFrom([]int{1, 1, 1, 2, 6}).Draw(t, "periods"))
}

func TestRepetitiveTexts(t *testing.T) {
	var s Sorter
	rapid.Check(t, func(t *rapid.T) {
		for _, longestCopy := range []int{5, 60, 600} {
			check(t, &s, repetitive(t, longestCopy))
		}
	})
}

// mutated returns a periodic text in which so many bytes have been changed.
func mutated(seed uint64, n, period, changes int) []byte {
	r, text := rand.New(rand.NewPCG(seed, seed)), synth.Periodic(seed, n, period)
	for range changes {
		text[r.IntN(n)]++
	}
	return text
}

// slopes returns a text that keeps falling from 255, so that its seeds are far apart.
func slopes(n int) (text []byte) {
	for _, b := range synth.Random(1, n) {
		for value := 255; value >= int(b%4); value -= 1 + int(b>>6) {
			text = append(text, byte(value))
		}
		if len(text) >= n {
			break
		}
	}
	return text
}

func TestLongTextsFallBackOnlyWhereComparingIsSlow(t *testing.T) {
	const n = 40_000
	var s Sorter
	for _, c := range []struct {
		name      string
		text      []byte
		fallsBack bool
	}{
		{"words", synth.Text(1, n), false},
		{"bases", synth.DNA(2, n), false},
		{"random", synth.Random(3, n), false},
		{"slopes", slopes(n), false},
		{"words thrice", bytes.Repeat(synth.Text(4, n/3+7), 3)[:n], false},
		{"a long period with changes", mutated(5, n, 3000, 100), false},
		{"a short period", synth.Periodic(6, n, 7), false},
		{"many copies with a change each, over the allowance", mutated(6, 5*n, 500, 400), true},
		{"one pair in more seeds than the scratch holds", mutated(7, n, 2, 500), true},
	} {
		t.Run(c.name, func(t *testing.T) {
			check(t, &s, c.text)
			s.load(c.text)
			if fallsBack := !s.sortSeedsByGroups(); fallsBack != c.fallsBack {
				t.Errorf("falls back: got %v", fallsBack)
			}
		})
	}
}

func FuzzAgainstTheReference(f *testing.F) {
	f.Add([]byte("banana"), []byte{})
	f.Add(synth.DNA(1, 30), []byte{3, 200, 40, 9, 1, 90})
	var s Sorter
	f.Fuzz(func(t *testing.T, start, copies []byte) {
		text := slices.Clone(start)
		for c := range slices.Chunk(copies[:min(len(copies), 60)], 2) { // a distance and a length
			for range c[len(c)-1] {
				if distance := int(c[0]) + 1; distance <= len(text) {
					text = append(text, text[len(text)-distance])
				}
			}
		}
		check(t, &s, text)
	})
}
