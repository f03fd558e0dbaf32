package host

import "math/bits"

// This file undoes the BWT by following the links.
//
// Following them one by one would be a series of cache misses, each waiting for the one before. So the list of links is
// cut at scattered rows into sublists, and up to 32 cursors each follow one sublist. The cursors move in lockstep, so
// their cache misses overlap. A cursor that reaches a cut takes the next sublist that has not been started.
//
// A cursor cannot know where in the text its bytes belong. It writes them to a scratch array, the spool, and notes
// which sublist it ran into. At the end those notes put the bytes in order.
//
// The spool is filled one stretch at a time, called a page. A page has a strip of cursorBytes for each cursor, and as
// the cursors move in lockstep they all fill their strips at the same moment. Links lead backward through the text, so
// a cursor fills its strip from the end, which leaves the bytes in the text's order.
const (
	maxCursors = 32
	// cursorBytes is one cache line more than a power of two, so that the cursors write to different cache sets.
	cursorBytes = 1024 + 64

	// A cut is a link that has been changed to lead to firstCut+i, where i is the sublist that it used to lead to. No
	// real row is that large.
	firstCut = 1 << (rankBits - 1)
)

// A fragment is consecutive bytes of the text that lie together in the spool. A sublist is one fragment, or several if
// its cursor moved to another strip on the way.
type fragment struct {
	start, end int // in the spool
	before     int // the fragment that comes just before this one in the text
}

// A walker turns a block's links into its text. It keeps its memory from block to block.
type walker struct {
	offsets   [256]uint32        // from linker.offsets
	rows      [maxCursors]uint32 // the row that each cursor is at
	writing   [maxCursors]int    // the fragment that each cursor is writing
	starts    []uint32           // the first row of each sublist
	fragments []fragment         // fragment i is the first of sublist i, and the others follow those
	spool     []byte
	text      []byte
}

// walk returns the text, which is valid until the next call. It overwrites some of the links.
func (w *walker) walk(l *linker, origin int) []byte {
	links := l.links[:l.length]
	l.offsets(&w.offsets)
	afterOrigin := w.cut(links, origin)
	w.follow(links)
	return w.join(afterOrigin, len(links))
}

// cut divides the rows into equal regions, and cuts the link of one row in each. That row is the origin in the origin's
// region, and elsewhere is chosen by a hash, so that the links of periodic data cannot keep missing the cuts. It
// returns the sublist that the origin led to.
func (w *walker) cut(links []uint32, origin int) int {
	const leastRegionBits, hashFactor = 6, 0x9e3779b1
	region := 1 << max(bits.Len(uint(len(links)))/2+1, leastRegionBits) // about twice the square root of the rows
	w.starts = resize(w.starts, (len(links)+region-1)/region)
	for i := range w.starts {
		hash := int(uint32(i) * hashFactor >> 16)
		row := min(i*region+hash&(region-1), len(links)-1)
		if i == origin/region {
			row = origin
		}
		w.starts[i] = links[row] + w.offsets[links[row]>>rankBits]
		links[row] += firstCut + uint32(i) - w.starts[i]
	}
	return origin / region
}

// follow writes every sublist to the spool.
func (w *walker) follow(links []uint32) {
	cursors := copy(w.rows[:], w.starts) // how many are at work
	started := cursors                   // sublists
	for cursor := range cursors {
		w.writing[cursor] = cursor
	}
	// A cursor leaves unused only the end of its last strip.
	w.spool = resize(w.spool, len(links)+cursors*cursorBytes)
	// There is room for a further fragment at the end of each strip, and each time that a cursor retires.
	w.fragments = resize(w.fragments, len(w.starts)+len(w.spool)/cursorBytes+cursors)[:len(w.starts)]
	for page := 0; cursors > 0; {
		pageEnd := page + cursors*cursorBytes
		cursors, started = w.fillPage(links, page, cursors, started)
		page = pageEnd
	}
}

// fillPage moves the cursors until the page that starts at an offset of the spool is full, or no sublist is left. It
// takes, and returns, how many cursors are at work and how many sublists have been started.
func (w *walker) fillPage(links []uint32, page, cursors, started int) (int, int) {
	strips := w.spool[page : page+cursors*cursorBytes]
	left := cursorBytes // the room in each strip
	position := func(cursor int) int { return page + cursor*cursorBytes + left }
	for cursor := range cursors {
		w.fragments[w.writing[cursor]].end = position(cursor)
	}
	for left > 0 && cursors > 0 {
		left = stepCursors(w.rows[:cursors], links, &w.offsets, strips, left)
		for cursor := cursors - 1; cursor >= 0; cursor-- {
			if w.rows[cursor] < firstCut {
				continue
			}
			w.endFragment(cursor, position(cursor), int(w.rows[cursor]-firstCut))
			switch {
			case started < len(w.starts): // take the next sublist
				w.rows[cursor] = w.starts[started]
				w.writing[cursor] = started
				started++
			case cursor < cursors-1: // take over from the last cursor, so that those at work stay side by side
				cursors--
				w.rows[cursor] = w.rows[cursors]
				w.writing[cursor] = w.splitFragment(cursors, position(cursors))
			default: // this is the last cursor, and it retires
				cursors--
				continue
			}
			w.fragments[w.writing[cursor]].end = position(cursor)
		}
	}
	for cursor := range cursors {
		w.writing[cursor] = w.splitFragment(cursor, position(cursor))
	}
	return cursors, started
}

// endFragment completes the fragment that a cursor has been writing.
func (w *walker) endFragment(cursor, start, before int) {
	f := &w.fragments[w.writing[cursor]]
	f.start = start
	f.before = before
}

// splitFragment completes a cursor's fragment in the middle of its sublist, and returns a new one for the rest.
func (w *walker) splitFragment(cursor, start int) int {
	w.endFragment(cursor, start, len(w.fragments))
	w.fragments = append(w.fragments, fragment{})
	return len(w.fragments) - 1
}

// stepCursorsGo moves all cursors in lockstep, until one reaches a cut or the page is full. Each strip of the page has
// `left` bytes of room, which must not be 0. It returns the room that remains.
func stepCursorsGo(rows, links []uint32, offsets *[256]uint32, page []byte, left int) int {
	var seen uint32 // the OR of the rows that were reached, which has the bit firstCut if any is a cut
	for left > 0 && seen < firstCut {
		left--
		at := left
		for cursor, row := range rows {
			link := links[row]
			page[at] = byte(link >> rankBits)
			at += cursorBytes
			row = link + offsets[link>>rankBits]
			rows[cursor] = row
			seen |= row
		}
	}
	return left
}

// join returns a text of n bytes. It copies into place the fragments of the origin's cycle, starting with the one after
// the origin. If the links form several cycles that one is shorter than n, and the text repeats it.
func (w *walker) join(afterOrigin, n int) []byte {
	cycle := 0
	for i := afterOrigin; cycle == 0 || i != afterOrigin; i = w.fragments[i].before {
		cycle += w.fragments[i].end - w.fragments[i].start
	}
	// The origin's own byte is the last of the cycle. But the walk starts one step past the origin and reads that byte
	// last, and as the buffer is filled backward, the byte lands at index 0. The buffer thus holds the cycle rotated by
	// one byte. Repeating it to n+1 bytes, and dropping index 0, gives the text.
	w.text = resize(w.text, 1+n)
	for i, end := afterOrigin, cycle; end > 0; i = w.fragments[i].before {
		from := w.spool[w.fragments[i].start:w.fragments[i].end]
		end -= copy(w.text[end-len(from):], from)
	}
	for done := cycle; done < len(w.text); done *= 2 {
		copy(w.text[done:], w.text[:done])
	}
	return w.text[1:]
}
