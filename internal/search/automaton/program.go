package automaton

import (
	"regexp/syntax"
	"slices"
	"unicode"
)

// A program is the nondeterministic automaton of some patterns, as package syntax compiles it. It reads characters.
type program struct {
	instructions []instruction
	start        uint32
	sets         []charSet      // of the instructions, each once
	assertions   syntax.EmptyOp // all that the instructions make
}

// An instruction is a syntax.Inst in which every kind of character test has become InstRune and a set.
type instruction struct {
	op       syntax.InstOp
	out, arg uint32 // for InstRune, arg is the number of the set
}

// A charSet is the first and last characters of ranges, in order.
type charSet []rune

func (s charSet) has(char rune) bool {
	if len(s) == 2 {
		return s[0] <= char && char <= s[1]
	}
	i, found := slices.BinarySearch(s, char)
	return found || i%2 == 1
}

// hasAny reports whether the set has one of some sorted characters.
func (s charSet) hasAny(chars []rune) bool {
	for i := 0; i < len(s); i += 2 {
		if next, _ := slices.BinarySearch(chars, s[i]); next < len(chars) && chars[next] <= s[i+1] {
			return true
		}
	}
	return false
}

func compileProgram(re *syntax.Regexp) (*program, error) {
	compiled, err := syntax.Compile(re)
	if err != nil {
		return nil, err
	}
	p := &program{start: uint32(compiled.Start), instructions: make([]instruction, len(compiled.Inst))}
	numbers := map[setKey]uint32{}
	for pc, in := range compiled.Inst {
		p.instructions[pc] = instruction{in.Op, in.Out, in.Arg}
		switch in.Op {
		case syntax.InstEmptyWidth:
			p.assertions |= syntax.EmptyOp(in.Arg)
		case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
			key := keyOfSet(&in)
			if _, known := numbers[key]; !known {
				numbers[key] = uint32(len(p.sets))
				p.sets = append(p.sets, setOf(&in))
			}
			p.instructions[pc] = instruction{syntax.InstRune, in.Out, numbers[key]}
		}
	}
	return p, nil
}

// A setKey is equal for instructions that test for the same letter, or are copies of the same class, as in \pL{100}.
type setKey struct {
	letter letter
	class  *rune
	length int
}

func keyOfSet(in *syntax.Inst) setKey {
	switch len(in.Rune) {
	case 0:
		return setKey{}
	case 1:
		return setKey{letter: letter{in.Rune[0], syntax.Flags(in.Arg)&syntax.FoldCase != 0}, length: 1}
	}
	return setKey{class: &in.Rune[0], length: len(in.Rune)}
}

func setOf(in *syntax.Inst) charSet {
	if len(in.Rune) != 1 {
		return in.Rune
	}
	cases := in.Rune
	if syntax.Flags(in.Arg)&syntax.FoldCase != 0 {
		cases = casesOf(in.Rune[0])
	}
	return slices.Sorted(slices.Values(slices.Concat(cases, cases)))
}

// A neighbour is what an assertion, such as ^ or \b, needs to know of the character on one side of it.
type neighbour uint8

const (
	otherChar neighbour = iota
	wordChar
	newline
	lineEdge // there is no character
	neighbours
)

// examples has a character of each kind of neighbour, for syntax.EmptyOpContext.
var examples = [neighbours]rune{otherChar: ' ', wordChar: 'a', newline: '\n', lineEdge: -1}

const (
	wordAssertions    = syntax.EmptyWordBoundary | syntax.EmptyNoWordBoundary
	newlineAssertions = syntax.EmptyBeginLine | syntax.EmptyEndLine
)

// neighbourOf tells characters apart only as far as the program's assertions do, which saves states.
func (p *program) neighbourOf(char rune) neighbour {
	switch {
	case p.assertions&wordAssertions != 0 && syntax.IsWordChar(char):
		return wordChar
	case p.assertions&newlineAssertions != 0 && char == '\n':
		return newline
	}
	return otherChar
}

// lineStart returns the neighbour before a line's first character.
func (p *program) lineStart() neighbour {
	if p.assertions&(syntax.EmptyBeginLine|syntax.EmptyBeginText) == 0 {
		return otherChar
	}
	return lineEdge
}

// distinctions returns every set of characters that the program treats differently from the others.
func (p *program) distinctions() []charSet {
	sets := append(slices.Clip(p.sets), charSet{0, unicode.MaxRune})
	if p.assertions&wordAssertions != 0 {
		sets = append(sets, charSet{'0', '9', 'A', 'Z', '_', '_', 'a', 'z'})
	}
	if p.assertions&newlineAssertions != 0 {
		sets = append(sets, charSet{'\n', '\n'})
	}
	return sets
}
