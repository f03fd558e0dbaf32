package bzip2

import (
	"fmt"
	"io"
	"iter"

	"github.com/blocksort/blocksort/internal/search"
)

// A Query says which lines a search selects. A line matches if any of the patterns matches somewhere in it, exactly as
// [regexp.Regexp.Match] would on the line without its terminator. A carriage return is part of its line.
type Query struct {
	Patterns []string // in the syntax of package regexp; with none, no line matches

	// Fixed takes the patterns as plain strings, of which there may be many thousands. If one of them is not valid
	// UTF-8, then only ASCII's letters have a case or make up words.
	Fixed bool

	IgnoreCase bool
	WholeWords bool // a match may have no letter, digit or underscore next to it, on either side
	WholeLines bool // a match must be all of its line
	Invert     bool // select the lines that do not match
	NUL        bool // lines end with a zero byte, and a newline is a character like any other

	Before, After int   // how many lines of context go with each selected line
	Limit         int64 // stop after so many selected lines, and the context after the last; 0 is no limit
}

// A Matcher is a compiled [Query]. Any number of searches may use it at once.
type Matcher search.Matcher

// NewMatcher compiles a query. Its error matches [ErrOption], and for a bad pattern also a *[regexp/syntax.Error].
func NewMatcher(q Query) (*Matcher, error) {
	m, err := search.Compile(search.Query(q))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrOption, err)
	}
	return (*Matcher)(m), nil
}

// A Line is a line that a search has selected, or context.
type Line struct {
	Number  int64  // from 1
	Offset  int64  // where it starts in the output
	Text    []byte // without its terminator; valid until the loop's next turn
	Context bool   // it is not selected, but is near a line that is
}

// MaxLine is the most bytes that a [Line] can have.
const MaxLine = 1 << 30

// A LongLineError ends a search that should have yielded a line of more than [MaxLine] bytes.
type LongLineError struct {
	Offset int64 // where the line starts in the output
}

// Error gives the offset and the limit.
func (e *LongLineError) Error() string {
	return fmt.Sprintf("bzip2: the line at byte %d of the output is longer than %d bytes", e.Offset, MaxLine)
}

// Search yields the selected lines of the remaining output and their context, in order and once each, and then any
// error. A line that an error cuts short is left out. When the loop ends, for whatever reason, decoding stops and the
// Reader is used up.
func (r *Reader) Search(m *Matcher) iter.Seq2[Line, error] { return searchLines(m, r) }

// Count is like Search, but returns only how many lines are selected, up to any error. They may be of any length.
func (r *Reader) Count(m *Matcher) (int64, error) { return countLines(m, r) }

// Search is like [Reader.Search]. Numbers and offsets count from the start of the part, which should be cut at lines.
func (r *PartReader) Search(m *Matcher) iter.Seq2[Line, error] { return searchLines(m, r) }

// Count is like [Reader.Count].
func (r *PartReader) Count(m *Matcher) (int64, error) { return countLines(m, r) }

func searchLines(m *Matcher, r io.ReadCloser) iter.Seq2[Line, error] {
	return func(yield func(Line, error) bool) {
		defer r.Close()
		for line, err := range (*search.Matcher)(m).Lines(search.Plain(r)) {
			if !yield(Line(line), err) {
				return
			}
		}
	}
}

func countLines(m *Matcher, r io.ReadCloser) (int64, error) {
	defer r.Close()
	return (*search.Matcher)(m).Count(search.Plain(r))
}
