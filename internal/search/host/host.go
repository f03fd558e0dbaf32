// Package host runs an automaton over a text on the CPU.
//
// A text may start in the middle of a line, in a state that is not known yet. As on a device, it is searched from a
// guess, and mended once the text before it has been searched. Most automata soon forget where they began, so mending
// seldom takes more than a few bytes. That lets a thread search a block as soon as it has decoded it, and lets it walk
// several parts of the block at once.
package host

import (
	"bytes"
	"slices"

	"github.com/blocksort/blocksort/internal/search/automaton"
	"github.com/blocksort/blocksort/internal/workers"
)

// Findings is what an automaton makes of a text of less than 2 GiB.
type Findings struct {
	Hits []automaton.Hit // in order
	Exit automaton.State // after the last byte
}

// Search searches a text from the state MidLine. Only the hit of its first line may be unsure.
func Search(a *automaton.Automaton, text []byte) Findings {
	f := findHits(a, text)
	f.confirm(a, text)
	return f
}

// SearchOnTeam is Search on several threads.
func SearchOnTeam(team *workers.Team, a *automaton.Automaton, text []byte) Findings {
	if team.Chunks(len(text)) == 1 {
		return Search(a, text)
	}
	parts, ends := make([]Findings, team.Chunks(len(text))), make([]int, team.Chunks(len(text)))
	team.EachChunk(len(text), func(i, start, end int) { parts[i], ends[i] = Search(a, text[start:end]), end })
	f := parts[0]
	for i, part := range parts[1:] {
		f.join(a, text[:ends[i+1]], ends[i], part)
	}
	f.confirm(a, text)
	return f
}

// confirm decides the unsure lines, but for the first, whose start is not in the text.
func (f *Findings) confirm(a *automaton.Automaton, text []byte) {
	if !slices.ContainsFunc(f.Hits, automaton.Hit.IsUnsure) {
		return
	}
	c := a.Confirmer()
	defer c.Release()
	kept := f.Hits[:0]
	for _, hit := range f.Hits {
		start := 0
		if hit.IsUnsure() {
			start = a.LastLine(text[:hit.End()])
		}
		if start == 0 {
			kept = append(kept, hit)
		} else if c.Selects(text[start:hit.End()]) {
			kept = append(kept, automaton.NewHit(hit.End(), automaton.Selected))
		}
	}
	f.Hits = kept
}

// Mend corrects the findings of a text for the state in which it really starts.
func (f *Findings) Mend(a *automaton.Automaton, text []byte, entry automaton.State) {
	const runUp = 64
	head, _, ended := bytes.Cut(text, []byte{a.Terminator})
	first := head[:min(len(head), runUp)]
	state := a.Walk(entry, first)
	if state == a.Walk(a.MidLine, first) {
		return
	}
	state = a.Walk(state, head[len(first):])
	if !ended {
		f.Exit = state
		return
	}
	if len(f.Hits) > 0 && f.Hits[0].End() == len(head) {
		f.Hits = f.Hits[1:]
	}
	if mark := a.MarkAtEnd(state); mark != automaton.Rejected {
		f.Hits = slices.Insert(f.Hits, 0, automaton.NewHit(len(head), mark))
	}
}

// join extends the findings of text[:start] with those of the rest.
func (f *Findings) join(a *automaton.Automaton, text []byte, start int, rest Findings) {
	rest.Mend(a, text[start:], f.Exit)
	f.Hits = slices.Grow(f.Hits, len(rest.Hits))
	for _, hit := range rest.Hits {
		f.Hits = append(f.Hits, hit.Shifted(start))
	}
	f.Exit = rest.Exit
}
