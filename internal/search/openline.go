package search

import "github.com/blocksort/blocksort/internal/search/automaton"

// An openLine is the line whose terminator has not come yet. It keeps the line's bytes, up to a limit.
type openLine struct {
	automaton *automaton.Automaton
	limit     int64

	state  automaton.State // after the bytes so far
	length int64
	text   []byte // unless the line is too long

	// confirmer has read a line that is too long to keep, if the automaton may turn out to be unsure of it.
	confirmer *automaton.Confirmer
}

func (l *openLine) isTooLong() bool { return l.length > l.limit }

// extend adds bytes to the line. It is for the caller to set the state.
func (l *openLine) extend(text []byte) {
	l.length += int64(len(text))
	if !l.isTooLong() {
		if l.length > int64(cap(l.text)) { // append grows by a quarter, and would leave four times a long line as garbage
			l.text = append(make([]byte, 0, min(2*l.length, l.limit)), l.text...)
		}
		l.text = append(l.text, text...)
		return
	}
	if !l.automaton.Exact {
		l.confirm()
		l.confirmer.Extend(text)
	}
	l.text = nil
}

// confirm gives the line a confirmer that has read the bytes so far.
func (l *openLine) confirm() {
	if l.confirmer == nil {
		l.confirmer = l.automaton.Confirmer()
		l.confirmer.Extend(l.text)
	}
}

// isSelected decides a line of which the automaton is unsure, and which has all its bytes.
func (l *openLine) isSelected() bool {
	l.confirm()
	return l.confirmer.EndLine()
}

// reset starts the next line.
func (l *openLine) reset() {
	if l.confirmer != nil {
		l.confirmer.Release()
	}
	*l = openLine{automaton: l.automaton, limit: l.limit, state: automaton.LineStart, text: l.text[:0]}
}
