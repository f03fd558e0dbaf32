package host

import "github.com/blocksort/blocksort/internal/search/automaton"

// cursors is how many parts of a text are walked at once. Each lookup needs the state that the one before gave, so a
// single walk would leave the CPU waiting for its cache most of the time.
const cursors = 4

// walk runs the automaton over every byte of a text, from the state MidLine.
func walk(a *automaton.Automaton, text []byte) Findings {
	length := len(text) / cursors
	var parts [cursors]Findings
	var entries [cursors]automaton.Entry
	for i := range entries {
		entries[i] = automaton.Entry(a.MidLine)
	}
	for at := 0; at < length; {
		at = walkToHit(a, text, length, at, &entries)
		for i, entry := range entries {
			parts[i].note(entry, at-1)
		}
	}
	for i, entry := range entries {
		parts[i].Exit = entry.State()
	}

	f := parts[0]
	for i := 1; i < cursors; i++ {
		f.join(a, text[:(i+1)*length], i*length, parts[i])
	}
	for at := cursors * length; at < len(text); at++ {
		entry := a.Next(f.Exit, text[at])
		f.note(entry, at)
		f.Exit = entry.State()
	}
	return f
}

// note lists the byte at a position if its entry is a hit.
func (f *Findings) note(entry automaton.Entry, at int) {
	if entry.IsHit() {
		f.Hits = append(f.Hits, automaton.NewHit(at, entry.Mark()))
	}
}

// walkToHit moves the cursors, which are `length` apart, from a position until one of them has passed a hit or all have
// ended. It returns their new position. `entries` has the entry of each cursor's last byte.
func walkToHit(a *automaton.Automaton, text []byte, length, at int, entries *[cursors]automaton.Entry) int {
	t0, t1, t2, t3 := text[:length], text[length:][:length], text[2*length:][:length], text[3*length:][:length]
	e0, e1, e2, e3 := entries[0], entries[1], entries[2], entries[3]
	table, classes := a.Entries, &a.Classes
	for uint(at) < uint(length) {
		e0 = table[e0.State()+automaton.State(classes[t0[at]])]
		e1 = table[e1.State()+automaton.State(classes[t1[at]])]
		e2 = table[e2.State()+automaton.State(classes[t2[at]])]
		e3 = table[e3.State()+automaton.State(classes[t3[at]])]
		at++
		if (e0 | e1 | e2 | e3).IsHit() {
			break
		}
	}
	*entries = [cursors]automaton.Entry{e0, e1, e2, e3}
	return at
}
