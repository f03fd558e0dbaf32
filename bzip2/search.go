package bzip2

import (
	"cmp"
	"fmt"
	"iter"

	"github.com/blocksort/blocksort/internal/bz/decode"
	"github.com/blocksort/blocksort/internal/search"
	"github.com/blocksort/blocksort/internal/workers"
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

// MaxLine is the most bytes that a [Line] can have, which is 1 GiB.
const MaxLine = search.MaxLine

// A LongLineError ends a search that should have yielded a line of more than [MaxLine] bytes.
type LongLineError struct {
	Offset int64 // where the line starts in the output
}

// Error gives the offset and the limit.
func (e *LongLineError) Error() string { return "bzip2: " + (*search.LongLineError)(e).Error() }

// Search yields the selected lines of the remaining output and their context, in order and once each, and then any
// error. A line that an error cuts short is left out. Each block is searched where it was decoded, and a device sends
// only the lines that are needed.
//
// Lines are numbered from where the search starts. When the loop ends, for whatever reason, decoding stops and the Reader
// is used up. A pending read of the source is not waited for: Close does that.
func (r *Reader) Search(m *Matcher) iter.Seq2[Line, error] { return searchLines(m, r.forSearch) }

// Count is like [Reader.Search], but returns only how many lines are selected, up to any error. They may be of any length.
func (r *Reader) Count(m *Matcher) (int64, error) { return countLines(m, r.forSearch) }

// Search is like [Reader.Search], with offsets from the start of the part. Unless the part has Lines, or a Delimiter that
// ends with the query's terminator, a line could be cut in two, so the error matches [ErrOption].
func (r *PartReader) Search(m *Matcher) iter.Seq2[Line, error] { return searchLines(m, r.forSearch) }

// Count is like [Reader.Count].
func (r *PartReader) Count(m *Matcher) (int64, error) { return countLines(m, r.forSearch) }

// A searchedReader is a Reader or a PartReader during a search.
type searchedReader struct {
	search.Source
	err   func() error // with which the reader has ended, or nil
	abort func(error)
}

func (r *Reader) forSearch(*Matcher) searchedReader {
	p := r.pipeline.Load()
	p.Eager()
	source := search.Source{Offset: r.Stats().OutputOffset, Team: teamOf(&r.config)}
	source.Next = func() ([]byte, error) {
		err := r.fill()
		return r.rest, err
	}
	source.Done = func(borrow search.Borrower) error {
		r.advance(len(r.rest))
		_, err := borrow(p, r.config.MaxOutput-p.Stats().Output)
		return err
	}
	return searchedReader{source, p.Err, func(err error) {
		if r.pipeline.Load() == p { // otherwise the caller's loop has called Reset, and r.rest is another source's
			r.rest = nil
		}
		p.Abort(err)
	}}
}

func (r *PartReader) forSearch(m *Matcher) searchedReader {
	r.requireWhole(string((*search.Matcher)(m).Terminator()))
	source := search.Source{Offset: r.delivered, Team: teamOf(&r.config), Next: r.peek}
	source.Done = func(borrow search.Borrower) error {
		given, _ := r.peek() // the bytes that Next returned
		r.advance(len(given))
		if len(r.rest) > 0 { // the limit on the output has been reached
			return nil
		}
		p := r.decoder.Lend()
		if p == nil {
			return nil
		}
		size, err := borrow(p, r.config.MaxOutput-r.delivered)
		r.delivered += size
		return err
	}
	return searchedReader{source, r.decoder.Err, r.abort}
}

func teamOf(config *decode.Config) *workers.Team {
	return workers.NewTeam(config.Context, config.Threads())
}

// end frees the reader, which keeps the error that it has.
func (r searchedReader) end() { r.abort(cmp.Or(r.err(), decode.ErrClosed)) }

func searchLines(m *Matcher, open func(*Matcher) searchedReader) iter.Seq2[Line, error] {
	return func(yield func(Line, error) bool) {
		r := open(m)
		defer r.end()
		err := (*search.Matcher)(m).Visit(r.Source, func(number, offset int64, text []byte, context bool) bool {
			if !yield(Line{number, offset, text, context}, nil) {
				return false
			}
			// If the caller's loop has closed the reader, the bytes that are being searched have been freed.
			if r.err() == decode.ErrClosed {
				yield(Line{}, decode.ErrClosed)
				return false
			}
			return true
		})
		if err != nil {
			yield(Line{}, publicError(err))
		}
	}
}

func countLines(m *Matcher, open func(*Matcher) searchedReader) (int64, error) {
	r := open(m)
	defer r.end()
	count, err := (*search.Matcher)(m).Count(r.Source)
	return count, publicError(err)
}
