package host

import (
	"bytes"

	"github.com/blocksort/blocksort/internal/search/automaton"
)

// Looking for a required literal, in place of walking, pays while its work stays below that of walking.
const (
	stopCost   = 16   // a stop at the literal's rarest byte takes as long as walking so many bytes
	headStart  = 4096 // by so many bytes the work may be ahead, since stops come in clusters
	sampleSize = 4096 // the bytes in which the rarest byte is chosen
	mostProbed = 16   // the first bytes of the literal, which are all that is compared
)

// findHits searches a text from the state MidLine. If the automaton has a required literal, it walks only the lines that
// have it, and the first and the last, which may have it in the text before or after.
func findHits(a *automaton.Automaton, text []byte) Findings {
	start := bytes.IndexByte(text, a.Terminator) + 1
	if len(a.Required) == 0 || start == 0 {
		return walk(a, text)
	}
	f := walk(a, text[:start])
	start = f.searchByLiteral(a, text[:a.LastLine(text)], start)
	f.join(a, text, start, walk(a, text[start:]))
	return f
}

// searchByLiteral adds the hits of whole lines from a position on. It returns the start of the first line that it has
// not searched, which is before the end if the literal turns out to be too common.
func (f *Findings) searchByLiteral(a *automaton.Automaton, lines []byte, start int) int {
	literal := a.Required[:min(len(a.Required), mostProbed)]
	rare := rarestByte(literal, lines[start:min(start+sampleSize, len(lines))])
	for at, work := start, 0; at+rare < len(lines); {
		if work > at+headStart {
			return a.LastLine(lines[:at])
		}
		distance := bytes.IndexByte(lines[at+rare:], literal[rare])
		if distance < 0 {
			break
		}
		at += distance
		work += stopCost
		if !bytes.HasPrefix(lines[at:], literal) {
			at++
			continue
		}
		first, end := a.LastLine(lines[:at]), at+bytes.IndexByte(lines[at:], a.Terminator)
		f.note(a.Next(a.Walk(automaton.LineStart, lines[first:end]), a.Terminator), end)
		work += cursors * (end - first)
		at = end + 1
	}
	return len(lines)
}

// rarestByte returns the index of the literal's byte that a sample has least often.
func rarestByte(literal, sample []byte) (rarest int) {
	least := len(sample) + 1
	for i := range literal {
		if count := bytes.Count(sample, literal[i:i+1]); count < least {
			rarest, least = i, count
		}
	}
	return rarest
}
