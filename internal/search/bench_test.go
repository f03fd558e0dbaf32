package search_test

import (
	"bytes"
	"maps"
	"slices"
	"testing"

	"github.com/blocksort/blocksort/internal/bz/synth"
	"github.com/blocksort/blocksort/internal/search"
)

func BenchmarkCompile(b *testing.B) {
	g := newGenerator(1)
	words := make([]string, 10_000)
	for i := range words {
		for range 5 + g.IntN(6) {
			words[i] += string(rune('a' + g.IntN(26)))
		}
	}
	queries := map[string]search.Query{
		"word":             {Patterns: words[:1]},
		"whole_word":       {Patterns: words[:1], WholeWords: true},
		"1000_words":       {Patterns: words[:1000]},
		"10000_words":      {Patterns: words, Fixed: true},
		"10000_any_case":   {Patterns: words, Fixed: true, IgnoreCase: true, WholeWords: true},
		"too_many_states":  {Patterns: []string{`[ab]*a[ab]{25}`}},
		"too_many_threads": {Patterns: []string{`(\pL?\d?){1000}\pL.{999}x`}},
	}
	for _, name := range slices.Sorted(maps.Keys(queries)) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				compile(b, search.DefaultTuning, queries[name])
			}
		})
	}
}

func BenchmarkPlainText(b *testing.B) {
	text := synth.Text(1, 8<<20)
	for _, pattern := range []string{`Quixote`, `(?i)quixote`, `[A-Z][a-z]+ing [0-9]+`, `e`} {
		m := compile(b, search.DefaultTuning, search.Query{Patterns: []string{pattern}})
		b.Run(pattern, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				for _, err := range m.Lines(search.Plain(bytes.NewReader(text))) {
					if err != nil {
						b.Fatal(err)
					}
				}
			}
		})
	}
}
