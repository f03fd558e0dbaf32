package input

import (
	"fmt"
	"io/fs"
	"strings"
)

// AwkwardStrings returns strings that a sort is likely to mishandle. Many are empty, equal or prefixes of others, and they
// are mostly made of the bytes 0, 1 and 255. A third of them start with the same `shared` bytes, or with a part of those.
func AwkwardStrings(n, shared int, seed uint64) []string {
	const letters = "\x00\x00\x00\x01\xff\xffab"
	random, keys := seeded(seed), make([]string, n)
	draw := func(length int) string {
		text := make([]byte, length)
		for i := range text {
			text[i] = letters[random.IntN(len(letters))]
		}
		return string(text)
	}
	prefix := draw(shared)
	cuts := []int{shared, shared, shared / 2, max(shared-1, 0)}
	for i := range keys {
		switch kind := random.IntN(6); {
		case kind < 2 || i == 0:
			keys[i] = draw(random.IntN(20))
		case kind == 2:
			keys[i] = keys[random.IntN(i)]
		case kind == 3:
			keys[i] = draw(random.IntN(3))
		default:
			keys[i] = prefix[:cuts[random.IntN(len(cuts))]] + draw(random.IntN(10))
		}
	}
	return keys
}

// A StringSet is a kind of string that real programs sort.
type StringSet struct {
	Name string
	// File is the file of bench/corpus that the strings are parts of.
	File string
	cut  func(text string, n int) []string
}

// StringSets lists the realistic sets of strings: words drawn from a dictionary's text, and consecutive lines of code.
var StringSets = []StringSet{{"words", "text", drawWords}, {"lines", "linux", firstLines}}

// Make returns n strings of the set, whose bytes lie one after another in memory.
func (s StringSet) Make(n int, corpus fs.FS) ([]string, error) {
	if corpus == nil {
		return nil, fmt.Errorf("the set %s needs a corpus with the file %s", s.Name, s.File)
	}
	file, err := fs.ReadFile(corpus, s.File)
	if err != nil {
		return nil, fmt.Errorf("the set %s: %w", s.Name, err)
	}
	keys := s.cut(string(file), n)
	if len(keys) < n {
		return nil, fmt.Errorf("the set %s: its file is enough for %d strings, and not for %d", s.Name, len(keys), n)
	}
	joined := strings.Join(keys, "")
	for i, key := range keys {
		keys[i], joined = joined[:len(key)], joined[len(key):]
	}
	return keys, nil
}

func drawWords(text string, n int) []string {
	words, random := strings.Fields(text), seeded(0)
	if len(words) == 0 {
		return nil
	}
	keys := make([]string, n)
	for i := range keys {
		keys[i] = words[random.IntN(len(words))]
	}
	return keys
}

func firstLines(text string, n int) (keys []string) {
	for line := range strings.Lines(text) {
		if len(keys) == n {
			break
		}
		keys = append(keys, strings.TrimSuffix(line, "\n"))
	}
	return keys
}
