package automaton

import "bytes"

// A Hit is a line whose mark is Selected or Unsure. It packs the position of the line's terminator, in a text of less
// than 2 GiB, above one bit for Unsure.
type Hit uint32

// NewHit returns the Hit for a terminator's position and mark.
func NewHit(end int, mark Mark) Hit { return Hit(end)<<1 | Hit(mark-Selected) }

// End returns the position of the terminator.
func (h Hit) End() int { return int(h >> 1) }

// IsUnsure reports whether the mark is Unsure.
func (h Hit) IsUnsure() bool { return h&1 != 0 }

// Shifted returns the Hit in a text that has so many more bytes at its start.
func (h Hit) Shifted(by int) Hit { return h + Hit(by)<<1 }

// LastLine returns the position just past a text's last terminator, or 0 if it has none.
func (a *Automaton) LastLine(text []byte) int {
	// LastIndexByte looks at one byte at a time, so the faster IndexByte first steps back over a long line.
	const step = 128
	end := len(text)
	for end > step && bytes.IndexByte(text[end-step:end], a.Terminator) < 0 {
		end -= step
	}
	return bytes.LastIndexByte(text[:end], a.Terminator) + 1
}
