package decode

import (
	"slices"
	"sync"
	"sync/atomic"
	"weak"

	"github.com/blocksort/blocksort/internal/bz/decode/device"
	"github.com/blocksort/blocksort/internal/bz/format"
)

const pageSize = 256 << 10

type page struct {
	bytes   *[pageSize]byte
	readers atomic.Int32 // workers that are copying it
}

var pagePool = sync.Pool{New: func() any { return &page{bytes: new([pageSize]byte)} }}

// recycle leaves to the collector a page that is being copied for a task that nobody wants any more.
func recycle(pages []*page) {
	for _, p := range pages {
		if p.readers.Load() == 0 {
			pagePool.Put(p)
		}
	}
}

// An input is the compressed bytes that have been read and are still needed. Those that are there never change.
type input struct {
	source weak.Pointer[source]
	kept   *source // unless the pipeline's owner keeps it
	pages  []*page
	base   int64 // the offset of the first page
	size   int64 // bytes read so far
	err    error // why no more will come

	reading    bool  // a read of the source is pending
	background bool  // a goroutine reads ahead
	eager      bool  // that may start before the first block is consumed
	needed     int64 // the size that the consumer is waiting for
	emptyReads int

	searched  int64 // the size when lastMagic was last looked for
	lastMagic int64
}

// pageAt returns the page that holds an offset, or nil.
func (in *input) pageAt(offset int64) *page {
	if offset < in.base || offset >= in.size || len(in.pages) == 0 {
		return nil
	}
	return in.pages[(offset-in.base)/pageSize]
}

// from returns the bytes from an offset to the end of its page or of the input.
func (in *input) from(offset int64) []byte {
	page, start := in.pageAt(offset), (offset-in.base)%pageSize
	if page == nil {
		return nil
	}
	return page.bytes[start:min(pageSize, start+in.size-offset)]
}

// copyTo returns the part of dst that it could fill.
func (in *input) copyTo(dst []byte, offset int64) []byte {
	n := 0
	for n < len(dst) && in.from(offset+int64(n)) != nil {
		n += copy(dst[n:], in.from(offset+int64(n)))
	}
	return dst[:n]
}

// bits returns up to 56 bits, with zeros past the input's end.
func (in *input) bits(bit int64, n int) uint64 {
	var word [8]byte
	return format.Bits(in.copyTo(word[:], bit/8), int(bit%8), n)
}

// unfilled returns the memory from an offset at or past the input's end to the end of its page.
func (in *input) unfilled(offset int64) []byte {
	index := int((offset - in.base) / pageSize)
	for len(in.pages) <= index {
		in.pages = append(in.pages, pagePool.Get().(*page))
	}
	return in.pages[index].bytes[(offset-in.base)%pageSize:]
}

// dropBefore recycles the pages that lie wholly before an offset.
func (in *input) dropBefore(offset int64) {
	if passed := (offset - in.base) / pageSize; passed > 0 {
		recycle(in.pages[:passed])
		in.pages, in.base = slices.Delete(in.pages, 0, int(passed)), in.base+passed*pageSize
	}
}

// free drops all pages, and the source.
func (in *input) free() {
	if !in.reading {
		recycle(in.pages)
	}
	in.pages, in.kept = nil, nil
}

// seam is how many bytes a magic number can reach past the byte in which it starts.
const seam = format.MagicBits / 8

// nextMagic returns the first magic number, of either kind, that starts from one bit on and before another.
func (in *input) nextMagic(from, before int64) (int64, bool) {
	for from < min(before, in.size*8) {
		var joined [2 * seam]byte
		window := in.from(from / 8)
		window = window[:min(int64(len(window)), before/8-from/8+1+seam)]
		if len(window) <= seam {
			window = in.copyTo(joined[:], from/8)
		}
		if bit, ok := format.FindMagic(window, int(from%8)); ok {
			found := from/8*8 + int64(bit)
			return found, found < before
		}
		from = (from/8 + int64(max(len(window)-seam, 1))) * 8
	}
	return 0, false
}

// nextBlockMagic is nextMagic for candidates alone.
func (in *input) nextBlockMagic(from, before int64) (int64, bool) {
	bit, ok := in.nextMagic(from, before)
	for ok && in.bits(bit, format.MagicBits) != format.BlockMagic {
		bit, ok = in.nextMagic(bit+1, before)
	}
	return bit, ok
}

// settled returns a bit before which every candidate can be decoded without waiting for input: because another magic
// number follows it, or more bytes than any encoder's block has. It saves the search if that is past `enough`.
func (in *input) settled(enough int64) int64 {
	if in.err != nil {
		return in.size * 8
	}
	safe := in.size - device.Overlap
	if known := max(safe*8, in.lastMagic); known > enough || in.searched == in.size {
		return known
	}
	var window [16 << 10]byte
	for end, floor := in.size, max(safe, in.searched-seam, in.base); end-floor >= seam; {
		start := max(end-int64(len(window)), floor)
		if bit, ok := format.LastMagic(in.copyTo(window[:end-start], start)); ok {
			in.lastMagic = start*8 + int64(bit)
			break
		}
		if end = start + seam; start == floor {
			break
		}
	}
	in.searched = in.size
	return max(safe*8, in.lastMagic)
}

// copyInput is input.copyTo for a worker, which holds no lock and must not hold one while it copies megabytes.
func (p *Pipeline) copyInput(dst []byte, offset int64) {
	for len(dst) > 0 {
		p.mu.Lock()
		src, page := p.input.from(offset), p.input.pageAt(offset)
		if src == nil {
			p.mu.Unlock()
			return // nobody wants the task any more
		}
		page.readers.Add(1)
		p.mu.Unlock()
		n := copy(dst, src)
		page.readers.Add(-1)
		dst, offset = dst[n:], offset+int64(n)
	}
}
