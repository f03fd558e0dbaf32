// Package reference searches with package regexp, one line at a time. The fast searches are tested against it.
package reference

import (
	"bytes"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/blocksort/blocksort/internal/search"
	"github.com/blocksort/blocksort/internal/search/word"
)

// Lines returns the lines that a search of a text should yield.
func Lines(q search.Query, text []byte) ([]search.Line, error) {
	matches, err := compile(q)
	if err != nil {
		return nil, err
	}
	all := split(text, q.NUL)
	wanted, selected := make([]bool, len(all)), int64(0)
	for i := range all {
		if matches(all[i].Text) == q.Invert || q.Limit > 0 && selected == q.Limit {
			all[i].Context = true
			continue
		}
		selected++
		for j := i - min(q.Before, i); j <= i+min(q.After, len(all)-1-i); j++ {
			wanted[j] = true
		}
	}
	return slices.DeleteFunc(all, func(line search.Line) bool { return !wanted[line.Number-1] }), nil
}

// Count returns how many of some lines are selected.
func Count(lines []search.Line) (count int64) {
	for _, line := range lines {
		if !line.Context {
			count++
		}
	}
	return count
}

// A Line is a search.Line, or package bzip2's.
type Line interface {
	~struct {
		Number, Offset int64
		Text           []byte
		Context        bool
	}
}

// Compare takes all that a search yields. It returns the search's error, or else the first difference from the wanted lines.
func Compare[L Line](got iter.Seq2[L, error], want []search.Line) error {
	for yielded, err := range got {
		line := search.Line(yielded)
		switch {
		case err != nil && len(want) == 0:
			return err
		case err != nil:
			return fmt.Errorf("got the error %q before %s", err.Error(), describe(want[0]))
		case len(want) == 0:
			return fmt.Errorf("got %s, after the last", describe(line))
		}
		w := want[0]
		if line.Number != w.Number || line.Offset != w.Offset || line.Context != w.Context || !bytes.Equal(line.Text, w.Text) {
			return fmt.Errorf("got %s, and not %s", describe(line), describe(w))
		}
		want = want[1:]
	}
	if len(want) > 0 {
		return fmt.Errorf("%s is missing", describe(want[0]))
	}
	return nil
}

func describe(l search.Line) string {
	return fmt.Sprintf("line %d at byte %d (%d bytes, %.40q, context: %v)", l.Number, l.Offset, len(l.Text), l.Text, l.Context)
}

func split(text []byte, nul bool) (lines []search.Line) {
	terminator := []byte("\n")
	if nul {
		terminator = []byte{0}
	}
	for offset := 0; offset < len(text); {
		line, _, _ := bytes.Cut(text[offset:], terminator)
		lines = append(lines, search.Line{Number: int64(len(lines) + 1), Offset: int64(offset), Text: line})
		offset += len(line) + 1
	}
	return lines
}

func compile(q search.Query) (matches func(line []byte) bool, err error) {
	invalid := func(s string) bool { return !utf8.ValidString(s) }
	byBytes := q.Fixed && (!q.IgnoreCase && !q.WholeWords || slices.ContainsFunc(q.Patterns, invalid))
	var expressions []*regexp.Regexp
	for _, pattern := range q.Patterns {
		if byBytes {
			pattern = widen(pattern)
		}
		if q.Fixed {
			pattern = regexp.QuoteMeta(pattern)
		}
		if _, err := regexp.Compile(pattern); err != nil {
			return nil, err
		}
		expression, err := regexp.Compile(decorate(pattern, q))
		if err != nil {
			return nil, err
		}
		expressions = append(expressions, expression)
	}
	return func(line []byte) bool {
		if byBytes {
			line = []byte(widen(string(line)))
		}
		return slices.ContainsFunc(expressions, func(e *regexp.Regexp) bool { return e.Match(line) })
	}, nil
}

func decorate(pattern string, q search.Query) string {
	if q.IgnoreCase {
		pattern = `(?i:` + pattern + `)`
	}
	switch {
	case q.WholeLines:
		return `^(?:` + pattern + `)$`
	case q.WholeWords:
		return `(?:^|[^` + word.Chars + `])(?:` + pattern + `)(?:$|[^` + word.Chars + `])`
	}
	return pattern
}

// widen makes each byte outside ASCII a character of its own, which is no letter.
func widen(text string) string {
	const privateUse = 0xE000
	var wide strings.Builder
	for _, b := range []byte(text) {
		if b < utf8.RuneSelf {
			wide.WriteByte(b)
		} else {
			wide.WriteRune(privateUse + rune(b))
		}
	}
	return wide.String()
}
