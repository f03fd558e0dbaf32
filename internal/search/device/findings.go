package device

import (
	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/search/automaton"
	"github.com/blocksort/blocksort/internal/workers"
)

// Findings is what the host needs of a text, in the text's order. The host searches Head and Rest itself.
type Findings struct {
	Head    []byte // the text's first bytes, which end with a terminator
	Lines   []Line // the hits and their context, and perhaps other lines near that
	Counted int    // under Request.Counting, the selected lines after Head, which then are no hits

	// Tail is the unfinished line after the last terminator, and Exit the state at its end. Under Request.Counting
	// it may lack its start, if the automaton is exact and Exit is not unsure.
	Tail Line
	Exit automaton.State

	Rest []byte // the text's last bytes

	wanted  []uint32 // the numbers of the chunks that were downloaded, in order
	bytes   []byte   // of those chunks
	staging *gpu.Staging
}

// A Line is one of a text's lines. It has no pointer, since there may be millions.
type Line struct {
	Index  uint32 // how many lines lie between Head and it
	Offset uint32 // in the text
	Mark   automaton.Mark

	start, end uint32 // in Findings.bytes
}

// Text returns a line's bytes, without the terminator.
func (f *Findings) Text(l *Line) []byte { return f.bytes[l.start:l.end] }

// Size returns how many bytes were downloaded for the lines.
func (f *Findings) Size() int { return len(f.bytes) }

var findingsPool workers.Scratch[Findings]

// Release must be the last use of the Findings, and of its bytes.
func (f *Findings) Release() {
	if f.staging != nil {
		f.staging.Release()
	}
	*f = Findings{Lines: f.Lines[:0], wanted: f.wanted[:0]}
	findingsPool.Put(f)
}
