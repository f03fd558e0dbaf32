package encode

import (
	"slices"
	"sort"

	"github.com/blocksort/blocksort/internal/workers"
)

const pageSize = 256 << 10

// A page is memory for input.
type page [pageSize]byte

var idlePages workers.Scratch[page]

func newPage() *page { return idlePages.Get() }

// recycle is for a page that no worker and no read can still be using. Any other is left to the garbage collector.
func (p *page) recycle() { idlePages.Put(p) }

// A part is the memory for a stretch of the input.
type part struct {
	offset int64 // in the Pipeline's input
	bytes  []byte
	page   *page // that holds the bytes, or nil if they are borrowed from the caller
}

func (p part) end() int64 { return p.offset + int64(len(p.bytes)) }

// keptInput is the input that is kept for devices.
type keptInput struct {
	parts []part // in order, with no gaps; the last ones may reach past end
	end   int64  // the offset just past the bytes that have arrived
}

// reserve returns memory in pages for the next `size` bytes.
func (k *keptInput) reserve(size int64) [][]byte {
	offset := k.end
	if len(k.parts) > 0 {
		offset = k.parts[len(k.parts)-1].end()
	}
	for ; offset < k.end+size; offset += pageSize {
		p := newPage()
		k.parts = append(k.parts, part{offset, p[:], p})
	}
	return k.slices(k.end, k.end+size)
}

// borrow makes data itself the memory for the next bytes, in place of any that was reserved.
func (k *keptInput) borrow(data []byte) {
	k.parts = k.parts[:sort.Search(len(k.parts), func(i int) bool { return k.parts[i].offset >= k.end })]
	if len(k.parts) > 0 {
		last := &k.parts[len(k.parts)-1]
		last.bytes = last.bytes[:k.end-last.offset]
	}
	k.parts = append(k.parts, part{offset: k.end, bytes: data})
}

// countBefore returns how many parts end at or before an offset.
func (k *keptInput) countBefore(offset int64) int {
	return sort.Search(len(k.parts), func(i int) bool { return k.parts[i].end() > offset })
}

// slices returns the memory between two offsets.
func (k *keptInput) slices(from, to int64) (memory [][]byte) {
	for i := k.countBefore(from); from < to; i++ {
		p := k.parts[i]
		memory = append(memory, p.bytes[from-p.offset:min(p.end(), to)-p.offset])
		from = p.end()
	}
	return memory
}

// recycleBefore gives up the parts that end at or before an offset.
func (k *keptInput) recycleBefore(offset int64) {
	count := k.countBefore(offset)
	for _, passed := range k.parts[:count] {
		if passed.page != nil {
			passed.page.recycle()
		}
	}
	k.parts = slices.Delete(k.parts, 0, count)
}
