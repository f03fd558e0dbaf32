package search

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/blocksort/blocksort/internal/bz/decode/chain"
	"github.com/blocksort/blocksort/internal/search/automaton"
	"github.com/blocksort/blocksort/internal/search/device"
	"github.com/blocksort/blocksort/internal/search/host"
	"github.com/blocksort/blocksort/internal/workers"
)

// A scanner takes the consecutive parts of a text with their findings, and gives whole lines to its selection.
type scanner struct {
	*Matcher
	team      *workers.Team
	open      openLine
	selection selection
}

// newScanner returns a scanner that only counts if yield is nil.
func newScanner(m *Matcher, source Source, yield Visitor) *scanner {
	s := &scanner{Matcher: m, team: source.Team, open: openLine{automaton: m.automaton}}
	s.selection = selection{Matcher: m, yield: yield, number: 1, offset: source.Offset}
	if yield != nil {
		s.selection.isPlain = m.before == 0 && m.after == 0 && m.limit == 0
		s.open.limit = m.tuning.LongestLine
	} else if !m.automaton.Exact {
		s.open.limit = m.tuning.LongestCounted
	}
	return s
}

// errDone ends a search early, because of its limit or a break in the caller's loop.
var errDone = errors.New("the search is done")

// run searches a source to its end, its first error, or the point at which no more lines are wanted.
func (s *scanner) run(source Source) error {
	var err error
	for err == nil {
		err = s.step(source)
	}
	// After any other error, the last line may have been cut short.
	if (err == io.EOF || err == chain.ErrTrailingData) && s.open.length > 0 {
		if last := s.search([]byte{s.automaton.Terminator}); last != nil {
			err = last
		}
	}
	if err == io.EOF || err == errDone {
		return nil
	}
	return err
}

// step searches the source's next bytes, and then as many whole blocks as it will lend.
func (s *scanner) step(source Source) error {
	text, err := source.Next()
	if err != nil {
		return err
	}
	if err := s.search(text); err != nil {
		return err
	}
	return source.Done(s.searchBlocks)
}

// search takes bytes that come without findings.
func (s *scanner) search(text []byte) error {
	const mostAtOnce = 4 << 20 // which bounds the memory for hits, and the time between looks at the context
	for part := range slices.Chunk(text, mostAtOnce) {
		if err := s.team.Err(); err != nil {
			return err
		}
		if err := s.take(part, host.SearchOnTeam(s.team, s.automaton, part)); err != nil {
			return err
		}
	}
	return nil
}

// take takes bytes that the host has searched.
func (s *scanner) take(text []byte, found host.Findings) error {
	found.Mend(s.automaton, text, s.open.state)
	if first := bytes.IndexByte(text, s.automaton.Terminator); first >= 0 {
		s.open.extend(text[:first])
		hits, selected := found.Hits, false
		if len(hits) > 0 && hits[0].End() == first {
			selected = !hits[0].IsUnsure() || s.open.isSelected()
			hits = hits[1:]
		}
		if err := s.selection.takeLine(s.open.text, s.open.length, selected); err != nil {
			return err
		}
		s.open.reset()

		last := s.automaton.LastLine(text)
		if err := s.selection.takeLines(text[:last], first+1, hits); err != nil {
			return err
		}
		text = text[last:]
	}
	s.open.extend(text)
	s.open.state = found.Exit
	return nil
}

// takeFromDevice takes a text of which a device has sent only the lines that matter. None of them is unsure.
func (s *scanner) takeFromDevice(found *device.Findings, head host.Findings) error {
	if err := s.take(found.Head, head); err != nil {
		return err
	}
	number, offset := s.selection.number, s.selection.offset-int64(len(found.Head))
	moveTo := func(line *device.Line) (text []byte) {
		s.selection.number, s.selection.offset = number+int64(line.Index), offset+int64(line.Offset)
		return found.Text(line)
	}
	lines := found.Lines
	if s.selection.isPlain && int64(found.Size()) <= s.tuning.LongestLine {
		if !yieldSelected(found, number, offset, s.selection.yield) {
			return errDone
		}
		lines = nil
	}
	for i := range lines {
		text := moveTo(&lines[i])
		if err := s.selection.takeLine(text, int64(len(text)), lines[i].Mark == automaton.Selected); err != nil {
			return err
		}
	}
	if err := s.selection.add(found.Counted); err != nil {
		return err
	}

	tail := moveTo(&found.Tail)
	s.open.extend(tail)
	s.open.state = found.Exit
	if found.Exit == s.automaton.UnsureState { // perhaps only because the device gave up mending
		s.open.state = s.automaton.Walk(automaton.LineStart, tail)
	}
	return s.search(found.Rest)
}

// yieldSelected yields a device's selected lines, and reports whether more are wanted. It is for the common case, of which
// there may be tens of millions a second: the selection has nothing to add to them, and none can be too long.
func yieldSelected(found *device.Findings, number, offset int64, yield Visitor) bool {
	for i := range found.Lines {
		line := &found.Lines[i]
		if line.Mark == automaton.Selected && !yield(number+int64(line.Index), offset+int64(line.Offset), slices.Clip(found.Text(line)), false) {
			return false
		}
	}
	return true
}
