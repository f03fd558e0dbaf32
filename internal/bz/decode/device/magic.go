package device

import (
	"fmt"
	"slices"
	"sort"

	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/gpu"
)

// MaxFalseMagics is how many magic numbers a block may hold and still be decoded here. Each candidate stops at the
// next one after those, which keeps the work on false ones in proportion to the input.
const MaxFalseMagics = 7

// uploadThreads copy a batch's input to pinned memory.
const uploadThreads = 6

// A placedSpan is a span in the batch's input.
type placedSpan struct {
	Span
	at      int64 // the offset of its first byte
	stopped bool  // its client has no more room
}

// shift is what to add to a bit of the batch's input to get the client's.
func (s *placedSpan) shift() int64 { return (s.From/8 - s.at) * 8 }

type candidate struct {
	span    int
	through int64 // the client's bit before which there is no further candidate
}

// findCandidates uploads the spans, and lists as many of their candidates as the batch takes.
func (b *batch) findCandidates(spans []Span) error {
	size := b.place(spans)
	if err := b.input.UploadFrom(b.ctx, 0, size, uploadThreads, b.gather); err != nil {
		return err
	}
	magics, scanned, err := b.scan(size)
	if err != nil {
		return err
	}
	for i := range b.spans {
		b.listCandidates(i, magics, scanned)
	}
	return nil
}

// place lays out the spans that fit, and returns their size. A span is cut short if the user has taken memory since
// it was made.
func (b *batch) place(spans []Span) (size int64) {
	for _, span := range spans {
		if room := inputFor(b.capacity) - size; span.Size() > room {
			if size > 0 {
				break
			}
			span.End = span.From/8 + room
			span.To = min(span.To, (span.End-Overlap)*8)
		}
		b.spans = append(b.spans, placedSpan{Span: span, at: size})
		size += span.Size()
	}
	return size
}

// gather fills dst with the batch's input from an offset on.
func (b *batch) gather(dst []byte, at int64) {
	i := sort.Search(len(b.spans), func(i int) bool { return b.spans[i].at+b.spans[i].Size() > at })
	for ; len(dst) > 0; i++ {
		span := &b.spans[i]
		n := min(int64(len(dst)), span.at+span.Size()-at)
		span.Client.CopyInput(dst[:n], at+span.shift()/8)
		dst, at = dst[n:], at+n
	}
}

// scan returns, in order, the magic numbers that start before the bit `scanned`. That is the input's end, unless
// there are too many.
func (b *batch) scan(size int64) (magics []uint32, scanned int64, err error) {
	count := []uint32{0}
	for pieces := int(gpu.DivideUp(size, vectorBytes)); ; pieces /= 2 {
		b.queue.Fill(b.found, 0, 4, 0)
		b.queue.Run(b.program, "find_magic", gpu.Groups(gpu.DivideUp(pieces, magicGroupSize), magicGroupSize),
			b.input, pieces, b.found, maxFound)
		b.finished(Scan, b.found)
		if err := b.queue.Read(gpu.Bytes(count), b.found, 0); err != nil {
			return nil, 0, err
		}
		if int64(count[0]) > int64(pieces)*vectorBytes {
			return nil, 0, b.engine.device.Fault(fmt.Errorf("%d magic numbers found in %d bytes", count[0], pieces*vectorBytes))
		}
		if count[0] <= maxFound {
			magics = make([]uint32, count[0])
			err := b.queue.Read(gpu.Bytes(magics), b.found, 4)
			slices.Sort(magics)
			return magics, int64(pieces) * vectorBytes * 8, err
		}
	}
}

func (b *batch) listCandidates(index int, magics []uint32, scanned int64) {
	span := &b.spans[index]
	from, to, end := span.From-span.shift(), min(span.To-span.shift(), scanned), span.End*8-span.shift()
	// A match that runs past the span's end is made of another's bytes.
	startsBefore := func(bit int64) int {
		return sort.Search(len(magics), func(i int) bool { return int64(magics[i]) >= min(bit, end-format.MagicBits+1) })
	}
	first, last := startsBefore(from), startsBefore(to)
	if first >= last && from < to {
		span.Client.Deliver(nil, nil, to+span.shift())
	}
	for i := first; i < last && len(b.blocks) < blocksFor(b.capacity); i++ {
		limit, through := min(end, int64(magics[i])+Overlap*8), to
		if far := i + 1 + MaxFalseMagics; far < len(magics) {
			limit = min(limit, int64(magics[far]))
		}
		if i+1 < last {
			through = int64(magics[i+1])
		}
		b.blocks = append(b.blocks, blockState{start: magics[i], limit: uint32(limit)})
		b.candidates = append(b.candidates, candidate{index, through + span.shift()})
	}
}
