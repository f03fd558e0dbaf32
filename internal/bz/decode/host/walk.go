package host

import "math/bits"

// Following links is a chain of cache misses, each waiting for the last. So the
// chain is cut at scattered rows into sublists, and many lanes each follow one.
// No lane knows where in the text its bytes belong: it writes them to a spool,
// and notes which sublist it ran into. Those notes then put the pieces in order.
//
// Links lead backward through the text, so a lane fills its part of the spool
// from the end. The lanes move in step, and take a new page of the spool together.
const (
	maxLanes  = 32
	laneBytes = 1024 + 64 // a lane's share of a page; the odd line spreads lanes over the cache's sets

	// cutRow+i is where the last link before sublist i is made to lead.
	cutRow = 1 << (rankBits - 1)
)

// A piece is a stretch of the text that lies in the spool.
type piece struct {
	start, end int
	before     int // the piece that comes before it in the text
}

// A walker undoes the BWT.
type walker struct {
	offsets [256]uint32      // as linker.offsets
	rows    [maxLanes]uint32 // where each lane is
	writing [maxLanes]int    // each lane's piece
	heads   []uint32         // the row where each sublist starts
	pieces  []piece          // the first piece of each sublist, and then any others
	spool   []byte
	text    []byte
}

// walk returns the text, which is good until the next call. It spoils the links.
func (w *walker) walk(l *linker, origin int) []byte {
	links := l.links[:l.length]
	l.offsets(&w.offsets)
	first := w.cut(links, origin)
	w.follow(links)
	return w.join(first, len(links))
}

// cut ends a sublist at one row in every stretch, and returns the sublist that
// follows origin. The rows are hashed so that no period in the data can avoid them.
func (w *walker) cut(links []uint32, origin int) int {
	stretch := 1 << max(bits.Len(uint(len(links)))/2+1, 6)
	w.heads = resize(w.heads, (len(links)+stretch-1)/stretch)
	for i := range w.heads {
		row := min(i*stretch+int(uint32(i)*0x9e3779b1>>16)&(stretch-1), len(links)-1)
		if i == origin/stretch {
			row = origin
		}
		w.heads[i] = links[row] + w.offsets[links[row]>>rankBits]
		links[row] += cutRow + uint32(i) - w.heads[i]
	}
	return origin / stretch
}

// follow writes every sublist to the spool.
func (w *walker) follow(links []uint32) {
	lanes := copy(w.rows[:], w.heads)
	started := lanes
	for lane := range lanes {
		w.writing[lane] = lane
	}
	w.spool = resize(w.spool, len(links)+lanes*laneBytes) // a lane wastes only its last page
	w.pieces = resize(w.pieces, len(w.heads)+len(w.spool)/laneBytes+lanes)[:len(w.heads)]
	for page, nextPage := 0, 0; lanes > 0; page = nextPage {
		nextPage += lanes * laneBytes
		left := laneBytes
		at := func(lane int) int { return page + lane*laneBytes + left }
		for lane := range lanes {
			w.pieces[w.writing[lane]].end = at(lane)
		}
		for left > 0 && lanes > 0 {
			left = stepLanes(w.rows[:lanes], links, &w.offsets, w.spool[page:nextPage], left)
			for lane := lanes - 1; lane >= 0; lane-- {
				if w.rows[lane] < cutRow {
					continue
				}
				w.endPiece(lane, at(lane), int(w.rows[lane]-cutRow))
				switch {
				case started < len(w.heads):
					w.rows[lane], w.writing[lane] = w.heads[started], started
					started++
				case lane < lanes-1: // the last lane moves into the gap
					lanes--
					w.rows[lane], w.writing[lane] = w.rows[lanes], w.splitPiece(lanes, at(lanes))
				default:
					lanes--
					continue
				}
				w.pieces[w.writing[lane]].end = at(lane)
			}
		}
		for lane := range lanes {
			w.writing[lane] = w.splitPiece(lane, at(lane))
		}
	}
}

func (w *walker) endPiece(lane, start, before int) {
	p := &w.pieces[w.writing[lane]]
	p.start, p.before = start, before
}

// splitPiece ends a lane's piece, and returns a new one for the rest of its sublist.
func (w *walker) splitPiece(lane, start int) int {
	w.endPiece(lane, start, len(w.pieces))
	w.pieces = append(w.pieces, piece{})
	return len(w.pieces) - 1
}

// stepLanesGo moves all lanes on until one reaches a cut or the page is full.
// Each has left bytes of room, which must not be 0, and it returns how many remain.
func stepLanesGo(rows, links []uint32, offsets *[256]uint32, page []byte, left int) int {
	for seen := uint32(0); left > 0 && seen < cutRow; {
		left--
		at := left
		for lane, row := range rows {
			link := links[row]
			page[at] = byte(link >> rankBits)
			at += laneBytes
			row = link + offsets[link>>rankBits]
			rows[lane] = row
			seen |= row
		}
	}
	return left
}

// join puts in order the pieces of the cycle that holds the piece first, and
// repeats that cycle to make a text of length n.
func (w *walker) join(first, n int) []byte {
	cycle := 0
	for i := first; cycle == 0 || i != first; i = w.pieces[i].before {
		cycle += w.pieces[i].end - w.pieces[i].start
	}
	// The origin's byte is the last of the cycle. It was reached last, so it lands in front.
	w.text = resize(w.text, 1+n)
	for i, end := first, cycle; end > 0; i = w.pieces[i].before {
		from := w.spool[w.pieces[i].start:w.pieces[i].end]
		end -= copy(w.text[end-len(from):], from)
	}
	for done := cycle; done < len(w.text); done *= 2 {
		copy(w.text[done:], w.text[:done])
	}
	return w.text[1:]
}
