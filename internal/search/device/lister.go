package device

import (
	"encoding/binary"
	"math/bits"

	"github.com/blocksort/blocksort/internal/search/automaton"
)

// The lister takes 64 bits of marks at a time.
const (
	markBits  = 2
	listWords = chunkBytes * markBits / 64 // in a chunk
	wordMarks = chunkBytes / listWords
	lowBits   = 0x5555555555555555 // of each mark
)

type chunkMarks [listWords * 8]byte

func wordOf(marks *chunkMarks, i int) uint64 { return binary.LittleEndian.Uint64(marks[i*8:]) }

// A lister turns the notes of gather_chunks into lines. It reads only marks, and none of the text. Most of the lines in a
// wanted chunk are only neighbours of a hit, so it counts those by the word and never visits them.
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
	start := l.listLines(l.findHead())
	last := len(l.wanted) - 1
	l.Tail = Line{Index: uint32(l.summary.terminators - 1), start: start &^ partial, end: uint32(len(l.bytes))}
	l.Tail.Offset = l.Tail.start + l.toOffset(last)
	l.Exit = l.summary.exit
	if l.request.Counting {
		l.Counted += l.summary.selected
	}
	return l.Head != nil && l.Counted >= 0 && (len(l.Lines) == 0 || l.Lines[len(l.Lines)-1].Index < l.Tail.Index)
}

// note returns the marks of the i-th wanted chunk, and how many terminators its tile has before it.
func (l *lister) note(i int) (marks *chunkMarks, linesBefore uint32) {
	note := (*[noteBytes]byte)(l.notes[i*noteBytes:])
	return (*chunkMarks)(note[:]), binary.LittleEndian.Uint32(note[len(marks):])
}

// toOffset returns what turns a position in the i-th wanted chunk into an offset in the text.
func (l *lister) toOffset(i int) uint32 { return uint32(l.lead) + (l.wanted[i]-uint32(i))*chunkBytes }

// findHead sets Head, and returns the chunk in which it ends. The device could only guess the mark of the Head's
// line, so that line is taken out of the count.
func (l *lister) findHead() (chunk int) {
	for ; chunk < len(l.wanted) && l.wanted[chunk] == uint32(chunk); chunk++ {
		marks, _ := l.note(chunk)
		for w := range listWords {
			word := wordOf(marks, w)
			if word == 0 {
				continue
			}
			first := bits.TrailingZeros64(word) / markBits
			l.Head = l.staging.Bytes[chunkBytes-l.lead : (1+chunk)*chunkBytes+w*wordMarks+first+1]
			if l.request.Counting && markAt(word, first) == automaton.Selected {
				l.Counted--
			}
			return chunk
		}
	}
	return chunk
}

func markAt(word uint64, i int) automaton.Mark {
	return automaton.Mark(word >> (i * markBits) % (1 << markBits))
}

// partial is set in a line's start if the line began before that, in a chunk that was not downloaded.
const partial = 1 << 31

// listLines lists the whole lines that end in the wanted chunks from the first-th on, and returns the start of what
// follows the last terminator.
func (l *lister) listLines(first int) (start uint32) {
	ignored := l.request.ignoredBits()
	start = partial // the Head
	for i := first; i < len(l.wanted) && len(l.Lines) <= l.request.Tuning.MostLines; i++ {
		chunk, at := l.wanted[i], uint32(i*chunkBytes)
		if i > 0 && chunk != l.wanted[i-1]+1 {
			start = at | partial
		}
		if l.startsTileInsideLine(i) {
			i += tileChunks - 1
			continue
		}
		marks, index := l.note(i)
		if wordOf(marks, 0)|wordOf(marks, 1)|wordOf(marks, 2)|wordOf(marks, 3) == 0 {
			continue
		}
		index += uint32(l.summary.linesBefore[chunk/tileChunks])
		for w := range listWords {
			word := wordOf(marks, w)
			ends := (word | word>>1) & lowBits
			for listed := ends & (word | ignored.low) & (word>>1 | ignored.high); listed != 0; listed &= listed - 1 {
				earlier, end := ends&(listed-1)&^listed, bits.TrailingZeros64(listed)/markBits
				if from := after(earlier, at, start); from&partial == 0 {
					l.Lines = append(l.Lines, Line{})
					line := &l.Lines[len(l.Lines)-1] // filling it in place spares a copy
					line.Index, line.Offset = index+uint32(bits.OnesCount64(earlier))-1, from+l.toOffset(i)
					line.Mark, line.start, line.end = markAt(word, end), from, at+uint32(end)
				}
			}
			index, start, at = index+uint32(bits.OnesCount64(ends)), after(ends, at, start), at+wordMarks
		}
	}
	return start
}

// startsTileInsideLine reports whether the wanted chunks from the i-th on are a whole tile with no terminator, as most tiles
// of a long line are. Its notes need not be read.
func (l *lister) startsTileInsideLine(i int) bool {
	chunk, last := l.wanted[i], i+tileChunks-1
	isWholeTile := chunk%tileChunks == 0 && last < len(l.wanted) && l.wanted[last] == chunk+tileChunks-1
	return isWholeTile && l.summary.tiles[chunk/tileChunks].terminators == 0
}

// after returns the position after the last of a word's terminators, or `otherwise` if there is none. The word starts at
// the position `at`.
func after(ends uint64, at, otherwise uint32) uint32 {
	position := at + uint32(bits.Len64(ends)+1)/markBits
	if ends == 0 {
		position = otherwise
	}
	return position
}

// ignoredBits says which lines are listed. A line is if both bits of its mark are set or ignored. Each field is lowBits to
// ignore that bit in all the marks of a word, and otherwise 0.
type ignoredBits struct{ low, high uint64 }

func (r *Request) ignoredBits() ignoredBits {
	switch {
	case r.Counting: // only Unsure
		return ignoredBits{}
	case r.Before == 0 && r.After == 0: // Selected too
		return ignoredBits{low: lowBits}
	}
	return ignoredBits{low: lowBits, high: lowBits}
}
