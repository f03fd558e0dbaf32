package search

import (
	"bytes"
	"slices"

	"github.com/blocksort/blocksort/internal/search/automaton"
)

// A selection takes whole lines in order, and yields those that are selected or are their context. Lines that are
// neither may be skipped, by setting number and offset. Its methods return errDone once no more lines are wanted.
type selection struct {
	*Matcher
	yield Visitor // nil if lines are only counted, and then their numbers and offsets are not kept
	count int64   // of the selected lines so far

	isPlain bool // lines are yielded, with no context and no limit

	number, offset int64 // of the next line

	afterDue int        // how many more lines are context of the last selected one
	waiting  []heldLine // the last lines, up to Query.Before, that have not been yielded
}

// A heldLine is a line and its length. If that is over the limit, it has no text.
type heldLine struct {
	Line
	length int64
}

func (s *selection) isFull() bool { return s.limit > 0 && s.count >= s.limit }

// add counts selected lines that are not yielded.
func (s *selection) add(lines int) error {
	s.count += int64(lines)
	if s.isFull() && s.afterDue == 0 {
		s.count = s.limit
		return errDone
	}
	return nil
}

// takeLines takes the lines of text[start:], which ends with a terminator. The hits are those of them that are selected.
func (s *selection) takeLines(text []byte, start int, hits []automaton.Hit) error {
	if s.yield == nil {
		return s.add(len(hits))
	}
	for _, hit := range hits {
		end := hit.End()
		first := start + s.automaton.LastLine(text[start:end])
		if err := s.takeRejected(text[start:first]); err != nil {
			return err
		}
		if err := s.takeLine(text[first:end], int64(end-first), true); err != nil {
			return err
		}
		start = end + 1
	}
	return s.takeRejected(text[start:])
}

// takeRejected takes whole lines of which none is selected. It looks only at those that may be context.
func (s *selection) takeRejected(lines []byte) error {
	terminator := []byte{s.automaton.Terminator}
	for skipped := false; len(lines) > 0; {
		if s.afterDue == 0 && !skipped {
			kept := len(lines)
			for i := 0; i < s.before && kept > 0; i++ {
				kept = s.automaton.LastLine(lines[:kept-1])
			}
			s.number += int64(bytes.Count(lines[:kept], terminator))
			s.offset += int64(kept)
			lines, skipped = lines[kept:], true
			continue
		}
		line, rest, _ := bytes.Cut(lines, terminator)
		if err := s.takeLine(line, int64(len(line)), false); err != nil {
			return err
		}
		lines = rest
	}
	return nil
}

// takeLine takes one line, without its terminator.
func (s *selection) takeLine(text []byte, length int64, selected bool) error {
	if selected && s.isPlain && length <= s.tuning.LongestLine { // the common case, of which there may be millions a second
		number, offset := s.number, s.offset
		s.number, s.offset, s.count = number+1, offset+length+1, s.count+1
		if !s.yield(number, offset, slices.Clip(text), false) {
			return errDone
		}
		return nil
	}
	return s.takeAnyLine(text, length, selected)
}

func (s *selection) takeAnyLine(text []byte, length int64, selected bool) error {
	selected = selected && !s.isFull()
	line := heldLine{Line{s.number, s.offset, slices.Clip(text), !selected}, length}
	s.number++
	s.offset += length + 1
	switch {
	case selected && s.yield == nil:
		return s.add(1)
	case selected:
		for i := range s.waiting {
			if err := s.deliver(&s.waiting[i]); err != nil {
				return err
			}
		}
		clear(s.waiting)
		s.waiting, s.afterDue = s.waiting[:0], s.after
		s.count++
	case s.afterDue > 0:
		s.afterDue--
	default:
		s.hold(line)
		return nil
	}
	if err := s.deliver(&line); err != nil {
		return err
	}
	return s.add(0)
}

// hold keeps a line in case it turns out to be the context of a later one.
func (s *selection) hold(line heldLine) {
	if s.before == 0 || s.yield == nil {
		return
	}
	var spare []byte
	if len(s.waiting) == s.before {
		spare = s.waiting[0].Text[:0]
		s.waiting = s.waiting[1:]
	}
	line.Text = append(spare, line.Text...)
	s.waiting = append(s.waiting, line)
}

func (s *selection) deliver(line *heldLine) error {
	if line.length > s.tuning.LongestLine {
		return &LongLineError{line.Offset}
	}
	if !s.yield(line.Number, line.Offset, line.Text, line.Context) {
		return errDone
	}
	return nil
}
