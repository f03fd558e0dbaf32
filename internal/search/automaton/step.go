package automaton

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
)

// A subset is all that matters of a line's bytes so far. Each distinct subset is one state of the table.
type subset struct {
	// threads has the instructions at which the matches in progress stand, in order. A match may also begin anywhere, but
	// the program's start is not listed.
	threads []uint32
	before  neighbour // the last whole character
	prefix  int32     // the unfinished character after it, or noPrefix
	matched bool      // a match has ended, so the other fields do not matter
}

// appendKey appends bytes from which fromKey can restore a subset that has not matched.
func (s *subset) appendKey(key []byte) []byte {
	key = binary.AppendUvarint(append(key, byte(s.before)), uint64(s.prefix))
	previous := uint32(0)
	for _, pc := range s.threads {
		key = binary.AppendUvarint(key, uint64(pc-previous))
		previous = pc
	}
	return key
}

// fromKey reuses the memory of the subset's threads.
func (s *subset) fromKey(key []byte) {
	prefix, size := binary.Uvarint(key[1:])
	*s = subset{threads: s.threads[:0], before: neighbour(key[0]), prefix: int32(prefix)}
	pc := uint32(0)
	for key = key[1+size:]; len(key) > 0; key = key[size:] {
		var distance uint64
		distance, size = binary.Uvarint(key)
		pc += uint32(distance)
		s.threads = append(s.threads, pc)
	}
}

// A closure is where some threads can get without reading a character.
type closure struct {
	known   bool
	matched bool
	ready   []uint32 // the instructions that read one
}

// An origin is a subset from which steps are taken, with the work that those steps have in common.
type origin struct {
	subset
	closures [neighbours]closure // for each kind of next character
	broken   *origin             // what it becomes if its prefix turns out to be invalid
	isBroken bool                // broken is up to date
}

// reset must follow each change of the subset.
func (o *origin) reset() {
	for i := range o.closures {
		o.closures[i].known = false
	}
	o.isBroken = false
}

// A stepper finds the subset that follows another. It is for one goroutine.
type stepper struct {
	*program
	*alphabet
	work int // how many instructions it has looked at

	// Every subset has the matches that begin next, and there may be thousands, so their steps are remembered.
	starts     [neighbours]origin
	startSteps [neighbours][]*subset // for each symbol

	visited []uint64 // for each instruction, the last search that reached it
	search  uint64
	stack   []uint32
}

func newStepper(p *program, a *alphabet) *stepper {
	s := &stepper{program: p, alphabet: a, visited: make([]uint64, len(p.instructions))}
	for before := range neighbours {
		s.starts[before].subset = subset{threads: []uint32{p.start}, before: before}
		s.startSteps[before] = make([]*subset, len(a.chars))
	}
	return s
}

// readByte sets `to` to the subset after a byte that is not the terminator.
func (s *stepper) readByte(from *origin, b byte, to *subset) {
	reading := s.read(from.prefix, b)
	switch {
	case from.matched:
		to.matched = true
	case reading.complete:
		s.readSymbol(from, symbol(reading.number), to)
	case reading.number != noPrefix:
		s.readPrefix(from, reading.number, to)
	default:
		s.readByte(s.breakPrefix(from), b, to)
	}
}

// matchesAtEnd reports whether a line matches if it ends here.
func (s *stepper) matchesAtEnd(at *origin) bool {
	if at.prefix != noPrefix {
		at = s.breakPrefix(at)
	}
	return at.matched || s.closure(at, lineEdge).matched || s.closure(&s.starts[at.before], lineEdge).matched
}

func (s *stepper) readSymbol(from *origin, next symbol, to *subset) {
	begun := s.startSteps[from.before][next]
	if begun == nil {
		begun = new(subset)
		s.advance(&s.starts[from.before], next, begun)
		s.startSteps[from.before][next] = begun
	}
	s.advance(from, next, to)
	s.work += len(begun.threads)
	to.matched = to.matched || begun.matched
	to.threads = append(to.threads, begun.threads...)
	slices.Sort(to.threads)
	to.threads = slices.Compact(to.threads)
}

// advance moves an origin's own threads over a symbol, in no order.
func (s *stepper) advance(from *origin, next symbol, to *subset) {
	char := s.chars[next]
	kind := s.neighbourOf(char)
	c := s.closure(from, kind)
	*to = subset{threads: to.threads[:0], before: kind, matched: c.matched}
	s.work += len(c.ready)
	for _, pc := range c.ready {
		if in := &s.instructions[pc]; s.sets[in.arg].has(char) {
			to.threads = append(to.threads, in.out)
		}
	}
}

// readPrefix keeps only the threads that can read some character with that prefix. So patterns in ASCII have one state
// for each prefix, and not one for each prefix and each other state.
func (s *stepper) readPrefix(from *origin, prefix int32, to *subset) {
	c := s.closure(from, otherChar) // as every character outside ASCII is
	*to = subset{threads: to.threads[:0], before: from.before, prefix: prefix, matched: c.matched}
	for _, pc := range c.ready {
		set := s.sets[s.instructions[pc].arg]
		s.work += len(set)
		if set.hasAny(s.prefixes[prefix].chars) {
			to.threads = append(to.threads, pc)
		}
	}
	slices.Sort(to.threads)
}

// breakPrefix reads each byte of an origin's prefix as an invalid character.
func (s *stepper) breakPrefix(from *origin) *origin {
	if from.isBroken {
		return from.broken
	}
	if from.broken == nil {
		from.broken = new(origin)
	}
	at := from
	for range s.prefixes[from.prefix].length {
		var next subset
		s.readSymbol(at, s.invalid, &next)
		next.matched = next.matched || at.matched
		at = from.broken
		at.subset = next
		at.reset()
	}
	from.isBroken = true
	return at
}

// closure follows an origin's threads through the instructions that read nothing.
func (s *stepper) closure(from *origin, next neighbour) *closure {
	c := &from.closures[next]
	if c.known {
		return c
	}
	*c = closure{known: true, ready: c.ready[:0]}
	holds := syntax.EmptyOpContext(examples[from.before], examples[next])
	s.search++
	stack := s.stack
	for stack = append(stack, from.threads...); len(stack) > 0; {
		pc := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if s.visited[pc] == s.search {
			continue
		}
		s.visited[pc] = s.search
		s.work++
		switch in := &s.instructions[pc]; in.op {
		case syntax.InstRune:
			c.ready = append(c.ready, pc)
		case syntax.InstMatch:
			c.matched = true
		case syntax.InstAlt, syntax.InstAltMatch:
			stack = append(stack, in.out, in.arg)
		case syntax.InstNop, syntax.InstCapture:
			stack = append(stack, in.out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(in.arg)&^holds == 0 {
				stack = append(stack, in.out)
			}
		}
	}
	s.stack = stack
	return c
}
