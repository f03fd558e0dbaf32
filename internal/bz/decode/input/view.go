package input

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/blocksort/blocksort/internal/bz/format"
)

// PageSize is the unit in which input is stored, and the most that one call of the source is asked for.
const PageSize = 256 << 10

// A page is PageSize bytes of input. Its memory is recycled when its last holder releases it. The holders are the
// Input, until the consumer has passed the page, and every Excerpt that covers part of it.
type page struct {
	bytes   *[PageSize]byte
	holders atomic.Int32
}

var freePages = sync.Pool{New: func() any { return new([PageSize]byte) }}

func newPage() *page {
	p := &page{bytes: freePages.Get().(*[PageSize]byte)}
	p.holders.Store(1)
	return p
}

func release(pages []*page) {
	for _, p := range pages {
		if p.holders.Add(-1) == 0 {
			freePages.Put(p.bytes)
			p.bytes = nil // an old View may still point to the page
		}
	}
}

// A View is the input as it was at one moment. Bytes never change once they have been read, so a View needs no lock.
// It may be asked for any byte that the consumer has not passed. Offsets count from the start of the file.
type View struct {
	// Size is the offset just past the last byte that has been read.
	Size int64
	// End is why no more will come: io.EOF, or a *caller.Error. It is nil while more may.
	End error
	// Window is how far ahead of the consumer the source is being read.
	Window int64

	pages []*page
	base  int64 // the offset of the first page
}

// Extent returns Size and End.
func (v *View) Extent() (size int64, end error) { return v.Size, v.End }

// Bits returns the n bits that start at a bit, for n up to format.MaxBits. Bits past Size are zeros.
func (v *View) Bits(bit int64, n int) uint64 {
	var word [8]byte
	data := v.restOfPage(bit / 8)
	if len(data) < len(word) {
		data = v.copyTo(word[:], bit/8)
	}
	return format.Bits(data, int(bit%8), n)
}

// restOfPage returns the bytes from an offset to the end of its page, or to Size if that comes first.
func (v *View) restOfPage(offset int64) []byte {
	if offset >= v.Size {
		return nil
	}
	index, start := (offset-v.base)/PageSize, (offset-v.base)%PageSize
	return v.pages[index].bytes[start:min(PageSize, start+v.Size-offset)]
}

// copyTo copies the bytes from an offset on, and returns the part of dst that they fill.
func (v *View) copyTo(dst []byte, offset int64) []byte {
	n := 0
	for n < len(dst) && offset+int64(n) < v.Size {
		n += copy(dst[n:], v.restOfPage(offset+int64(n)))
	}
	return dst[:n]
}

// An Excerpt is a range of the input that stays readable until Release, even if the consumer passes it or the Input is
// closed meanwhile. A worker holds one while it decodes.
type Excerpt struct {
	view View
	from int64
}

// Excerpt returns the bytes between two offsets, which must hold at least one.
func (v *View) Excerpt(from, to int64) Excerpt {
	first, last := (from-v.base)/PageSize, (to-1-v.base)/PageSize
	pages := v.pages[first : last+1]
	for _, p := range pages {
		p.holders.Add(1)
	}
	return Excerpt{View{Size: to, pages: pages, base: v.base + first*PageSize}, from}
}

// CopyTo fills dst with the bytes from an offset on. It is safe for concurrent use.
func (e *Excerpt) CopyTo(dst []byte, offset int64) { e.view.copyTo(dst, offset) }

// Bytes returns the whole Excerpt as one slice. If it spans pages, they are joined in *buffer, which grows as needed.
func (e *Excerpt) Bytes(buffer *[]byte) []byte {
	if len(e.view.pages) == 1 {
		return e.view.restOfPage(e.from)
	}
	size := int(e.view.Size - e.from)
	*buffer = slices.Grow((*buffer)[:0], size)
	return e.view.copyTo((*buffer)[:size], e.from)
}

// Release must be the Excerpt's last use.
func (e *Excerpt) Release() { release(e.view.pages) }
