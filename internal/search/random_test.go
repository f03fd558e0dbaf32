package search_test

import (
	"bytes"
	"math/rand/v2"
	"strings"

	"github.com/blocksort/blocksort/internal/bz/synth"
	"github.com/blocksort/blocksort/internal/search"
	"github.com/blocksort/blocksort/internal/search/automaton"
	"github.com/blocksort/blocksort/internal/search/device"
)

// A generator makes queries and texts from so few characters that they often match.
type generator struct{ *rand.Rand }

func newGenerator(seed int) generator { return generator{rand.New(rand.NewPCG(uint64(seed), 1))} }

func oneOf[T any](g generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g generator) oneIn(n int) bool { return g.IntN(n) == 0 }

var (
	// The Kelvin sign and the long s are cases of k and s.
	characters = []string{"a", "b", "a", "b", "c", "A", "k", "s", "1", "_", " ", "\r", "é", "É", "\u212a", "ſ", "世", "😀", "\ufffd"}
	// Sequences that are cut short, too long for their value, a surrogate, and past the last character.
	notUTF8 = []string{"\xff", "\x80", "\xa9", "\xc3", "\xe4\xb8", "\xf0\x9f\x98", "\xc0\x80", "\xe0\x80\x80", "\xed\xa0\x80", "\xf4\x90"}
	atoms   = []string{
		`.`, `(?s:.)`, `[ab]`, `[^a]`, `[^ab ]`, `\w`, `\W`, `\d`, `\s`, `\pL`, `\p{Han}`, `[à-世]`, `[^\x00-\x{10FFFF}]`, `\n`, `\x00`,
		`^`, `$`, `\b`, `\B`, `(?m:^)`, `(?m:$)`, `(?i:k)`, `(?i:É)`, `.*`, `()`,
	}
)

func (g generator) word(mayBeInvalid bool) string {
	var word strings.Builder
	for range 1 + g.IntN(4) {
		if mayBeInvalid && g.oneIn(8) {
			word.WriteString(oneOf(g, notUTF8...))
		} else {
			word.WriteString(oneOf(g, characters...))
		}
	}
	return word.String()
}

func (g generator) pattern(depth int) string {
	switch choice := g.IntN(8); {
	case depth == 0 && choice < 4:
		return oneOf(g, atoms...)
	case depth == 0 || choice == 0:
		return g.word(false)
	case choice == 1:
		return "(" + g.pattern(depth-1) + "|" + g.pattern(depth-1) + ")"
	case choice == 2:
		return "(?:" + g.pattern(depth-1) + ")" + oneOf(g, "*", "+", "?", "{2}", "{1,3}", "+?")
	}
	return g.pattern(depth-1) + g.pattern(g.IntN(depth))
}

func (g generator) query() search.Query {
	q := search.Query{
		Fixed: g.oneIn(5), IgnoreCase: g.oneIn(4), WholeWords: g.oneIn(10), WholeLines: g.oneIn(12), Invert: g.oneIn(6), NUL: g.oneIn(6),
		Before: oneOf(g, 0, 0, 0, 1, 2, 30), After: oneOf(g, 0, 0, 0, 1, 3, 1<<30), Limit: oneOf[int64](g, 0, 0, 0, 0, 0, 1, 20),
	}
	for range oneOf(g, 1, 1, 1, 1, 1, 1, 2, 3, 10, 0) {
		switch {
		case q.Fixed:
			q.Patterns = append(q.Patterns, g.word(true))
		case g.oneIn(6): // automata that never forget
			q.Patterns = append(q.Patterns, oneOf(g, `^(?:..)*$`, `世é.*😀A`, `^[^a]*(?:a[^a]*a[^a]*)*$`, `^a.*b$`, `[ab]*a[ab]{5}`))
		default:
			q.Patterns = append(q.Patterns, g.pattern(g.IntN(4)))
		}
	}
	return q
}

// text has both kinds of terminator, and passages of empty, short and long lines.
func (g generator) text(size int) []byte {
	var text []byte
	for len(text) < size {
		wordsInLine := oneOf(g, 1, 2, 5, 20, 200, size)
		for end := len(text) + g.IntN(size); len(text) <= end; {
			if g.oneIn(wordsInLine + 1) {
				text = append(text, oneOf(g, "\n", "\n", "\r\n", "\x00")...)
			} else {
				text = append(text, g.word(true)...)
			}
		}
	}
	return append(text[:size], oneOf(g, "", "\n", "\x00")...)
}

// cut cuts a text into pieces, none empty, anywhere.
func (g generator) cut(text []byte, longest int) (pieces [][]byte) {
	for len(text) > 0 {
		size := min(1+g.IntN(oneOf(g, 3, longest, longest, longest)), len(text))
		pieces, text = append(pieces, text[:size]), text[size:]
	}
	return pieces
}

// compress makes a file of many small blocks in a few streams, some empty.
func (g generator) compress(text []byte) []byte {
	streams := [][]byte{synth.Blocks()}
	for blocks := g.cut(text, len(text)/6+1); len(blocks) > 0; {
		count := g.IntN(len(blocks) + 1)
		streams, blocks = append(streams, synth.Blocks(blocks[:count]...)), blocks[count:]
	}
	return bytes.Join(streams, nil)
}

// smallTuning lets a device take the smallest stretches.
func smallTuning() search.Tuning {
	t := search.DefaultTuning
	t.LeastStretch, t.StretchPerEntry = 0, 0
	return t
}

// tuning shrinks the limits, so that small texts reach them.
func (g generator) tuning() search.Tuning {
	t := smallTuning()
	t.Table = automaton.Bounds{States: oneOf(g, 1, 6, 20, 500, 500), Bytes: 1 << 20, Work: oneOf(g, 100, 1<<20, 1<<20, 1<<20)}
	t.Device = device.Tuning{MostChunks: oneOf(g, 8, 1000, 1000), MostLines: oneOf(g, 10, 1<<20, 1<<20), MostRedone: oneOf(g, 0, 2, 1000)}
	t.MostStretch, t.Stretches = oneOf(g, 1, 5000, 1<<20), oneOf(g, 1, 4)
	t.LongestCounted = oneOf[int64](g, 0, 100, 1<<20)
	return t
}
