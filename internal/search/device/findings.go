package device

import (
	"encoding/binary"
	"math/bits"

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

	bytes   []byte // of the chunks that were downloaded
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

var findingsPool workers.Scratch[Findings]

func newFindings(staging *gpu.Staging) *Findings {
	f := findingsPool.Get()
	f.staging = staging
	return f
}

// Release must be the last use of the Findings, and of its bytes.
func (f *Findings) Release() {
	f.staging.Release()
	*f = Findings{Lines: f.Lines[:0]}
	findingsPool.Put(f)
}

// A lister turns the notes of gather_chunks into lines. It reads only marks, and none of the text.
type lister struct {
	*Findings
	summary *summary
	request *Request
	notes   []byte
	lead    int // how many bytes of the text come before its first chunk
}

// list fills in the findings. It gives up once there are more than Tuning.MostLines. It reports whether the device's
// results are possible.
func (l *lister) list() (ok bool) {
	wanted := l.summary.wanted
	for first, end := 0, 0; first < len(wanted); first = end {
		for end++; end < len(wanted) && wanted[end] == wanted[end-1]+1; {
			end++
		}
		l.listRow(first, end)
	}
	l.Exit, l.Tail.Index = l.summary.exit, uint32(l.summary.terminators-1)
	if l.request.Counting {
		l.Counted += l.summary.selected
	}
	return l.Head != nil && l.Counted >= 0 && (len(l.Lines) == 0 || l.Lines[len(l.Lines)-1].Index < l.Tail.Index)
}

// leastListed returns the least mark of the lines that are listed.
func (r *Request) leastListed() automaton.Mark {
	switch {
	case r.Counting:
		return automaton.Unsure
	case r.Before == 0 && r.After == 0:
		return automaton.Selected
	}
	return automaton.Rejected
}

// listRow lists the whole lines in the wanted chunks from the first-th to before the end-th, which are consecutive in the
// text. What follows the last of them becomes the Tail.
func (l *lister) listRow(first, end int) {
	const markBits, wordMarks, lowBits = 2, 32, 0x5555555555555555
	chunk := int(l.summary.wanted[first])
	toOffset := uint32(l.lead + (chunk-first)*chunkBytes) // from a position in the bytes
	index := uint32(l.summary.linesBefore[chunk/tileChunks]) + binary.LittleEndian.Uint32(l.notes[first*noteBytes+markWords*wordBytes:])
	least, start, isWhole := l.request.leastListed(), uint32(first*chunkBytes), false

	for at := first * chunkBytes; at < end*chunkBytes && len(l.Lines) <= l.request.Tuning.MostLines; at += wordMarks {
		marks := binary.LittleEndian.Uint64(l.notes[at/chunkBytes*noteBytes+at%chunkBytes*markBits/8:])
		for ends := (marks | marks>>1) & lowBits; ends != 0; ends &= ends - 1 {
			bit := bits.TrailingZeros64(ends)
			mark, position := automaton.Mark(marks>>bit%(1<<markBits)), uint32(at+bit/markBits)
			if isWhole && mark >= least {
				l.Lines = append(l.Lines, Line{Index: index - 1, Offset: start + toOffset, Mark: mark, start: start, end: position})
			} else if !isWhole && first == 0 {
				l.endHead(int(position), mark)
			}
			index, start, isWhole = index+1, position+1, true
		}
	}
	l.Tail = Line{Offset: start + toOffset, start: start, end: uint32(end * chunkBytes)}
}

// endHead takes the text's first terminator, whose mark is only a guess.
func (l *lister) endHead(position int, mark automaton.Mark) {
	l.Head = l.staging.Bytes[chunkBytes-l.lead : chunkBytes+position+1]
	if l.request.Counting && mark == automaton.Selected {
		l.Counted--
	}
}
