package input

import "github.com/blocksort/blocksort/internal/bz/format"

// magicTail is how many bytes a magic number can reach past the byte in which it starts.
const magicTail = format.MagicBits / 8

// NextMagic returns the first magic number, of a block or of a stream's end, that starts in the bits [from, before).
func (v *View) NextMagic(from, before int64) (bit int64, ok bool) {
	for from < min(before, v.Size*8) {
		data := v.restOfPage(from / 8)
		data = data[:min(int64(len(data)), before/8-from/8+1+magicTail)]
		var acrossPages [2 * magicTail]byte
		if len(data) <= magicTail {
			data = v.copyTo(acrossPages[:], from/8)
		}
		if found, ok := format.FindMagic(data, int(from%8)); ok {
			bit = from/8*8 + int64(found)
			return bit, bit < before
		}
		from = (from/8 + int64(max(len(data)-magicTail, 1))) * 8
	}
	return 0, false
}

// nextCandidate is NextMagic for the magic numbers of blocks alone.
func (v *View) nextCandidate(from, before int64) (bit int64, ok bool) {
	// Most searches start where a block does, so that place is tried first.
	bit, ok = from, from < before && from+format.MagicBits <= 8*v.Size
	for ok && v.Bits(bit, format.MagicBits) != format.BlockMagic {
		bit, ok = v.NextMagic(bit+1, before)
	}
	return bit, ok
}

// lastMagic returns the last magic number that lies wholly at or after an offset.
func (v *View) lastMagic(from int64) (bit int64, ok bool) {
	const step = 16 << 10
	var acrossPages [2 * magicTail]byte
	for end := v.Size; end-from >= magicTail; {
		pageStart := end - 1 - (end-1-v.base)%PageSize
		start := max(end-step, pageStart, from)
		data := v.restOfPage(start)[:end-start]
		if len(data) <= magicTail {
			start = max(end-2*magicTail, from)
			data = v.copyTo(acrossPages[:end-start], start)
		}
		if found, ok := format.LastMagic(data); ok {
			return start*8 + int64(found), true
		}
		if start == from {
			break
		}
		end = start + magicTail
	}
	return 0, false
}

// A Finder answers questions about the candidates in the newest View that it has been given. It remembers what it has
// searched, so it is for one goroutine at a time. No question is about bits that the consumer has passed.
type Finder struct {
	View
	searchedSize int64 // the input's Size at the latest call of lastMagic
	lastFound    int64 // the bit at which the last magic number found so far starts
}

// Update replaces the Finder's View, unless the one that it has is newer.
func (f *Finder) Update(view *View) {
	if view.Size > f.Size || view.Size == f.Size && f.End == nil {
		f.View = *view
	}
}

// ReadAhead returns the View's Window.
func (f *Finder) ReadAhead() int64 { return f.Window }

// CompleteBefore returns a bit before which all candidates are complete. A candidate is complete when more input
// probably would not help to decode it: another magic number follows it, or more bytes than an ordinary block has, or
// the end of the input.
//
// consumer is the bit at which the consumer stands. The caller needs no answer further on than the bit `enough`. So if
// a bit past that is already known to be a valid answer, it is returned without a search.
func (f *Finder) CompleteBefore(consumer, enough int64) int64 {
	if f.End != nil {
		return f.Size * 8
	}
	farFromEnd := f.Size - format.MaxOrdinaryCompressed
	if max(farFromEnd*8, f.lastFound) <= enough && f.searchedSize != f.Size {
		if bit, ok := f.lastMagic(max(farFromEnd, f.searchedSize-magicTail, consumer/8)); ok {
			f.lastFound = bit
		}
		f.searchedSize = f.Size
	}
	return max(farFromEnd*8, f.lastFound)
}

// FirstCandidate returns the first candidate that starts in the bits [from, before), and a guess at the bit where it
// ends. The guess is the next magic number, or if none is near, the most that an ordinary block can take.
func (f *Finder) FirstCandidate(from, before int64) (start, end int64, ok bool) {
	start, ok = f.nextCandidate(from, before)
	if !ok {
		return 0, 0, false
	}
	end = 8 * min(f.Size, start/8+format.MaxOrdinaryCompressed)
	if next, ok := f.NextMagic(start+1, end); ok {
		end = next
	}
	return start, end, true
}

// Reach returns how much input a device needs for the candidates that start in the bits [from, to), as the offset just
// past it. That is at most one ordinary block past `to`. But a device gives up on a candidate that has more than
// falseCandidates others inside it, so the input after that many is of no use. For a short range the extra block would
// be most of the upload, so Reach then searches for that earlier end.
func (f *Finder) Reach(from, to int64, falseCandidates int) int64 {
	end := min(f.Size, to/8+format.MaxOrdinaryCompressed)
	if to-from > 8*format.MaxOrdinaryCompressed {
		return end
	}
	for range falseCandidates + 1 {
		next, ok := f.nextCandidate(to, end*8)
		if !ok {
			return end
		}
		to = next + 1
	}
	return min(to/8+magicTail+1, end)
}
