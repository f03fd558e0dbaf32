package grep

import (
	"regexp/syntax"
	"unicode/utf8"

	"github.com/blocksort/blocksort/cmd/internal/grep/posix"
)

// A scan runs a regexpFinder's program over a line. It moves all the matches in progress, its threads, along together, as in
// Cox's "Regular Expression Matching: the Virtual Machine Approach". It is for one goroutine.
//
// To know that a match is the longest, a scan must read on past its end until all other threads have failed, and that can
// take to the end of the line. It then goes back to the match's end. It now knows that the threads which it had there will
// fail, so it keeps them as doomed: a new thread that meets one is dropped, and no match waits for one. So no thread is waited
// for twice at the same place, and time is linear in the line. The idea is from Reps, "Maximal-munch tokenization in linear time".
type scan struct {
	*regexpFinder

	threads []thread // the doomed ones, and then the others from the most preferred to the least
	spare   []thread
	atEnd   []thread // that were still going at the end of the best match so far
	best    match    // that match, or an empty one

	// What follows is about the place between two characters to which the threads are moving.
	at            int
	before, after rune     // or lineEdge
	visit         uint64   // a new number for each place
	visited       []uint64 // for each instruction, the last visit that reached it
	hasPerlsMatch bool     // so less preferred threads do not matter
}

// A thread stands at an instruction that reads a character.
type thread struct {
	pc    uint32
	start int // of its match, or doomed
}

type match struct{ start, end int }

func (m match) isEmpty() bool { return m.start == m.end }

const (
	doomed   = -1
	lineEdge = -1 // in the place of a character, as package syntax has it
)

func newScan(f *regexpFinder) *scan {
	return &scan{regexpFinder: f, visited: make([]uint64, len(f.program.Inst))}
}

func (s *scan) run(line []byte, visit func(start, end int)) {
	s.atEnd = s.atEnd[:0]
	for s.find(line, 0); !s.best.isEmpty(); s.find(line, s.best.end) {
		visit(s.best.start, s.best.end)
	}
}

// find sets s.best to the first match from an offset on. That is the line's start, or the end of the last match.
func (s *scan) find(line []byte, from int) {
	s.best, s.threads = match{}, s.threads[:0]
	s.jumpTo(line, from)
	for _, t := range s.atEnd {
		s.add(t.pc, doomed)
	}
	for s.at < len(line) && (s.best.isEmpty() || s.hasHope()) {
		if len(s.threads) == 0 {
			s.jumpTo(line, s.nextStart(line, s.at))
		}
		if s.best.isEmpty() {
			s.add(uint32(s.program.Start), s.at)
		}
		s.step(line)
	}
}

// hasHope reports whether some thread is not doomed.
func (s *scan) hasHope() bool {
	return len(s.threads) > 0 && s.threads[len(s.threads)-1].start != doomed
}

// step moves the threads over the next character, if there is one.
func (s *scan) step(line []byte) {
	char, size := charAt(line, s.at)
	old := s.threads
	s.threads, s.spare = s.spare[:0], old
	s.moveTo(line, s.at+size, char)
	for _, t := range old {
		if !s.best.isEmpty() && t.start > s.best.start {
			break
		}
		if in := &s.program.Inst[t.pc]; in.MatchRune(char) {
			s.add(in.Out, t.start)
		}
	}
	if s.best.end == s.at {
		s.atEnd = append(s.atEnd[:0], s.threads...)
	}
}

func (s *scan) jumpTo(line []byte, at int) {
	before := rune(lineEdge)
	if at > 0 {
		before, _ = utf8.DecodeLastRune(line[:at])
	}
	s.moveTo(line, at, before)
}

func (s *scan) moveTo(line []byte, at int, before rune) {
	s.at, s.before, s.hasPerlsMatch = at, before, false
	s.after, _ = charAt(line, at)
	s.visit++
}

func charAt(line []byte, at int) (char rune, size int) {
	if at == len(line) {
		return lineEdge, 0
	}
	return utf8.DecodeRune(line[at:])
}

// add follows a thread through the instructions that read nothing. It adds threads at those that no other has reached.
func (s *scan) add(pc uint32, start int) {
	for s.visited[pc] != s.visit && !s.hasPerlsMatch {
		s.visited[pc] = s.visit
		in := &s.program.Inst[pc]
		switch in.Op {
		case syntax.InstAlt, syntax.InstAltMatch:
			s.add(in.Out, start)
			pc = in.Arg
		case syntax.InstNop, syntax.InstCapture, syntax.InstEmptyWidth:
			if !s.holds(in) {
				return
			}
			pc = in.Out
		case syntax.InstMatch:
			if start < s.at {
				s.best = match{start, s.at}
			}
			s.hasPerlsMatch = s.lazy
		case syntax.InstFail:
		default:
			s.threads = append(s.threads, thread{pc, start})
		}
	}
}

// holds reports whether an instruction's demands on the characters beside it are met. A group has one at each end.
func (s *scan) holds(in *syntax.Inst) bool {
	switch {
	case in.Op == syntax.InstEmptyWidth:
		return in.MatchEmptyWidth(s.before, s.after)
	case in.Op != syntax.InstCapture:
		return true
	case in.Arg%2 == 0:
		return mayBeNext(s.groups[in.Arg/2].Before, s.before)
	}
	return mayBeNext(s.groups[in.Arg/2].After, s.after)
}

func mayBeNext(neighbours posix.Neighbour, char rune) bool {
	if char == lineEdge {
		return neighbours&posix.Edge != 0
	}
	return neighbours == posix.Anything || neighbours&posix.KindOf(char) != 0
}
