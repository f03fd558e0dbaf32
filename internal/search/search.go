// Package search finds the lines of a text that match some patterns, where the text's bytes are.
//
// Package automaton makes a table of the patterns, and packages host and device run it. The work is spread out, and then
// joined again by the consumer, which is the caller's goroutine:
//
//  1. The thread that has decoded a block searches it, while it is in its cache. A device searches a stretch of the
//     blocks that it has decoded, and only the hits and their context are downloaded (blocks.go and job.go).
//  2. The scanner takes these findings in order. It finishes the lines that cross from one to the next (scanner.go and
//     openline.go).
//  3. The selection numbers the lines, adds their context, and stops at the limit (selection.go).
//
// Step 1 only makes the search faster. Whatever bytes come without findings, the scanner searches itself.
package search

import (
	"errors"
	"fmt"
	"iter"

	"github.com/blocksort/blocksort/internal/search/automaton"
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

// MaxLine is the most bytes that a Line can have.
const MaxLine = 1 << 30

// A LongLineError says that a line of more than MaxLine bytes should have been yielded.
type LongLineError struct{ Offset int64 }

func (e *LongLineError) Error() string {
	return fmt.Sprintf("the line at byte %d is longer than the limit of %d bytes", e.Offset, MaxLine)
}

// A Matcher is a compiled Query. Any number of goroutines may use it at once.
type Matcher struct {
	automaton     *automaton.Automaton
	before, after int
	limit         int64
	tuning        Tuning
}

// Compile checks a query and compiles its patterns.
func Compile(q Query) (*Matcher, error) { return DefaultTuning.Compile(q) }

// Compile is the function Compile with another tuning, for tests and measurements.
func (t Tuning) Compile(q Query) (*Matcher, error) {
	if q.Before < 0 || q.After < 0 || q.Limit < 0 {
		return nil, errors.New("a query's Before, After and Limit cannot be negative")
	}
	patterns := automaton.Patterns{
		List: q.Patterns, Fixed: q.Fixed, IgnoreCase: q.IgnoreCase, WholeWords: q.WholeWords, WholeLines: q.WholeLines,
		Invert: q.Invert, Terminator: '\n',
	}
	if q.NUL {
		patterns.Terminator = 0
	}
	a, err := automaton.New(patterns, t.Table)
	if err != nil {
		return nil, err
	}
	return &Matcher{automaton: a, before: q.Before, after: q.After, limit: q.Limit, tuning: t}, nil
}

// Terminator returns the byte that ends a line.
func (m *Matcher) Terminator() byte { return m.automaton.Terminator }

// A Visitor takes the fields of a Line, and reports whether it wants more. It is called for millions of lines a second, and
// Go would copy a struct of that size through memory at each call.
type Visitor func(number, offset int64, text []byte, context bool) bool

// Visit gives the selected lines of a source and their context to a Visitor, in order.
func (m *Matcher) Visit(source Source, visit Visitor) error {
	return newScanner(m, source, visit).run(source)
}

// Lines is Visit as a sequence, which ends with any error.
func (m *Matcher) Lines(source Source) iter.Seq2[Line, error] {
	return func(yield func(Line, error) bool) {
		err := m.Visit(source, func(number, offset int64, text []byte, context bool) bool {
			return yield(Line{number, offset, text, context}, nil)
		})
		if err != nil {
			yield(Line{}, err)
		}
	}
}

// Count returns how many lines of a source are selected, up to any error.
func (m *Matcher) Count(source Source) (int64, error) {
	s := newScanner(m, source, nil)
	err := s.run(source)
	return s.selection.count, err
}
