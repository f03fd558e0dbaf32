// Package automaton turns patterns into a table that decides, with one lookup for each byte, which lines are selected.
//
// Package regexp/syntax parses the patterns (patterns.go) and compiles them to a program that reads characters
// (program.go). An alphabet makes characters of bytes (alphabet.go). The table's states are the subsets of the program's
// instructions that a line can reach (step.go and builder.go).
//
// Some patterns have too many subsets: [ab]*a[ab]{25} has 2^26. So a table has bounds, and all the subsets that do not fit
// become the one state UnsureState. The lines that such a table does not reject are a superset of the right ones. A
// Confirmer decides those that it is unsure of. It makes the states that a line needs as it goes, and forgets them when it
// has too many, as RE2 does (Cox, "Regular Expression Matching in the Wild"). So time is linear in the text for every
// pattern, and memory does not depend on the text at all.
package automaton

import "github.com/blocksort/blocksort/internal/workers"

// A State is the index in Automaton.Entries at which its row starts.
type State uint32

// LineStart is the state at the start of a line.
const LineStart State = startRow

// A Mark is what a byte says of its line. The kernels know these numbers.
type Mark uint32

// The marks.
const (
	NoMark   Mark = iota // the byte is not a terminator
	Rejected             // it ends a line that is not selected
	Selected
	Unsure // it ends a line that may be selected
)

func (m Mark) entry() Entry { return Entry(m) << MarkShift }

// An Entry packs a byte's Mark in its top two bits, and the next State in the others.
type Entry uint32

// MarkShift is the place of an Entry's mark.
const MarkShift = 30

// State returns the state after the byte.
func (e Entry) State() State { return State(e & (1<<MarkShift - 1)) }

// Mark returns the byte's mark.
func (e Entry) Mark() Mark { return Mark(e >> MarkShift) }

// IsHit reports whether the mark is Selected or Unsure. The OR of several entries is a hit if any of them is.
func (e Entry) IsHit() bool { return e >= Entry(Selected)<<MarkShift }

// An Automaton is the table of some patterns. It never changes, so any number of goroutines may use it.
type Automaton struct {
	Entries    []Entry    // a row for each state, with an entry for each class of bytes
	Classes    [256]uint8 // of each byte
	Terminator byte

	// MidLine is the state in a line in which no match is in progress. It is the best guess at an unknown state.
	MidLine State
	// MatchedState and UnsureState last to the end of the line.
	MatchedState, UnsureState State

	Exact    bool   // no line reaches UnsureState
	Required []byte // if not empty, every selected line has these bytes in it

	program    *program
	alphabet   *alphabet
	invert     bool
	bounds     Bounds
	confirmers workers.Scratch[Confirmer]
}

// DefaultBounds hold the table of about ten thousand words, and are reached within about half a second.
var DefaultBounds = Bounds{States: 1 << 17, Bytes: 32 << 20, Work: 1 << 28}

// New makes the table of some patterns. The error for a bad pattern is a *syntax.Error.
func New(patterns Patterns, bounds Bounds) (*Automaton, error) {
	byBytes := patterns.byBytes()
	expression, err := patterns.parse(byBytes)
	if err != nil {
		return nil, err
	}
	a := &Automaton{Terminator: patterns.Terminator, invert: patterns.Invert, bounds: bounds}
	if a.program, err = compileProgram(expression); err != nil {
		return nil, err
	}
	if !patterns.Invert {
		a.Required = requiredLiteral(expression, byBytes)
	}
	a.alphabet = newAlphabet(a.program, byBytes, a.Terminator)
	a.Classes = a.alphabet.classOf

	b := newBuilder(a, bounds)
	a.MidLine, a.MatchedState, a.UnsureState = b.stateOf(&subset{}), b.stateAt(matchedRow), b.stateAt(unsureRow)
	a.Exact = b.fillAll()
	a.Entries = b.entries
	return a, nil
}

// Next returns the entry for a byte in a state.
func (a *Automaton) Next(s State, b byte) Entry { return a.Entries[s+State(a.Classes[b])] }

// MarkAtEnd returns the mark of a line that ends in a state.
func (a *Automaton) MarkAtEnd(s State) Mark { return a.Next(s, a.Terminator).Mark() }

// Walk returns the state after some bytes, none of which is a terminator.
func (a *Automaton) Walk(s State, text []byte) State {
	for _, b := range text {
		if s == a.MatchedState || s == a.UnsureState {
			break
		}
		s = a.Next(s, b).State()
	}
	return s
}

// Has reports whether a number is one of the automaton's states.
func (a *Automaton) Has(s State) bool {
	return int64(s) < int64(len(a.Entries)) && int(s)%len(a.alphabet.bytes) == 0
}
