// Package search finds the lines of a text that match some patterns.
package search

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"strings"
)

// A Query says which lines to select. Package bzip2 documents its fields.
type Query struct {
	Patterns      []string
	Fixed         bool
	IgnoreCase    bool
	WholeWords    bool
	WholeLines    bool
	Invert        bool
	NUL           bool
	Before, After int
	Limit         int64
}

// A Line is a selected line, or context. Package bzip2 documents its fields.
type Line struct {
	Number  int64
	Offset  int64
	Text    []byte
	Context bool
}

// A Matcher is a compiled Query. Any number of goroutines may use it at once.
type Matcher struct {
	query    Query
	patterns []*regexp.Regexp
}

// Compile checks a query and compiles its patterns.
func Compile(q Query) (*Matcher, error) {
	if q.Before < 0 || q.After < 0 || q.Limit < 0 {
		return nil, errors.New("a query's Before, After and Limit cannot be negative")
	}
	m := &Matcher{query: q}
	for _, pattern := range q.Patterns {
		if q.Fixed {
			pattern = regexp.QuoteMeta(strings.ToValidUTF8(pattern, "\uFFFD"))
		}
		if _, err := regexp.Compile(pattern); err != nil {
			return nil, err
		}
		if q.IgnoreCase {
			pattern = "(?i)" + pattern
		}
		if q.WholeLines {
			pattern = `^(?:` + pattern + `)$`
		} else if q.WholeWords {
			pattern = `(?:^|[^\pL\p{Nd}_])(?:` + pattern + `)(?:$|[^\pL\p{Nd}_])`
		}
		compiled, err := regexp.Compile(pattern)
		if err != nil {
			return nil, fmt.Errorf("compiling a pattern: %w", err)
		}
		m.patterns = append(m.patterns, compiled)
	}
	return m, nil
}

// A Source is a text to search.
type Source struct{ reader io.Reader }

// Plain returns the Source of the bytes that r gives.
func Plain(r io.Reader) Source { return Source{r} }

func (m *Matcher) selects(line []byte) bool {
	for _, pattern := range m.patterns {
		if pattern.Match(line) {
			return !m.query.Invert
		}
	}
	return m.query.Invert
}

// Lines yields the selected lines of a source and their context in order, and then any error.
func (m *Matcher) Lines(source Source) iter.Seq2[Line, error] {
	return func(yield func(Line, error) bool) {
		q, terminator := &m.query, byte('\n')
		if q.NUL {
			terminator = 0
		}
		var before []Line
		var offset, selected int64
		reader, after := bufio.NewReader(source.reader), 0
		for number := int64(1); q.Limit == 0 || selected < q.Limit || after > 0; number++ {
			text, err := reader.ReadBytes(terminator)
			if err != nil && (err != io.EOF || len(text) == 0) {
				if err != io.EOF {
					yield(Line{}, err)
				}
				return
			}
			line := Line{Number: number, Offset: offset, Text: bytes.TrimSuffix(text, []byte{terminator})}
			offset += int64(len(text))
			line.Context = q.Limit > 0 && selected == q.Limit || !m.selects(line.Text)
			before = append(before, line)
			switch {
			case !line.Context:
				selected++
				after = q.After
			case after > 0:
				after--
			default:
				before = before[max(len(before)-q.Before, 0):]
				continue
			}
			for _, line := range before {
				if !yield(line, nil) {
					return
				}
			}
			before = before[:0]
		}
	}
}

// Count returns how many lines of a source are selected, up to any error.
func (m *Matcher) Count(source Source) (count int64, err error) {
	for line, err := range m.Lines(source) {
		if err != nil {
			return count, err
		}
		if !line.Context {
			count++
		}
	}
	return count, nil
}
