package device

import (
	"slices"
	"sort"

	"github.com/blocksort/blocksort/internal/bz/format"
)

// A batchInput is the spans of one batch, laid end to end, and the candidates that were found in them. It translates
// between positions in the batch's input and positions in each client's.
type batchInput struct {
	spans      []*placedSpan
	size       int64       // in bytes
	candidates []candidate // one for each of the batch's blocks
}

// A placedSpan is a span with a place in the batch's input.
type placedSpan struct {
	Span
	index   int   // among the batch's spans
	offset  int64 // of its first byte
	stopped bool  // its client has no more room, so its remaining candidates are skipped
}

// toClient turns a bit of the batch's input into a bit of the client's.
func (s *placedSpan) toClient(bit int64) int64 { return bit + (s.From/8-s.offset)*8 }

// toBatch is the inverse of toClient.
func (s *placedSpan) toBatch(bit int64) int64 { return bit - (s.From/8-s.offset)*8 }

// A candidate is what the host alone knows about one of the batch's blocks.
type candidate struct {
	span    *placedSpan
	through int64 // in bits of the client's input: the next candidate's start, or where the search of the span ended
	skipped bool  // its span stopped before it, so it is not delivered
}

// newBatchInput places as many of the spans as fit a workspace of this capacity.
//
// Even the first span may be too large, if the caller has taken device memory since the span was planned. It is then
// cut short.
func newBatchInput(spans []Span, capacity int64) *batchInput {
	in := new(batchInput)
	for i, span := range spans {
		if room := inputFor(capacity) - in.size; span.Size() > room {
			if in.size > 0 {
				break
			}
			span.End = span.From/8 + room
			span.To = min(span.To, (span.End-format.MaxOrdinaryCompressed)*8)
		}
		in.spans = append(in.spans, &placedSpan{Span: span, index: i, offset: in.size})
		in.size += span.Size()
	}
	return in
}

// copyTo fills dst with the batch's input from an offset on.
func (in *batchInput) copyTo(dst []byte, offset int64) {
	i := sort.Search(len(in.spans), func(i int) bool { return in.spans[i].offset+in.spans[i].Size() > offset })
	for ; len(dst) > 0; i++ {
		span := in.spans[i]
		n := min(int64(len(dst)), span.offset+span.Size()-offset)
		span.Client.CopyInput(dst[:n], span.toClient(offset*8)/8)
		dst = dst[n:]
		offset += n
	}
}

// listCandidates makes a candidate of each magic number that starts in a span, up to `most` in all, and returns their
// first states. magics lists in order all the magic numbers that start before the bit `searched`.
//
// A span that has no candidate is delivered at once.
func (in *batchInput) listCandidates(magics []uint32, searched int64, most int) (blocks []blockState) {
	for _, span := range in.spans {
		from, to, end := span.toBatch(span.From), min(span.toBatch(span.To), searched), span.toBatch(span.End*8)
		// A match that runs past the span's end is made partly of the next span's bytes, and does not count.
		lastStart := end - format.MagicBits
		first, last := countBelow(magics, min(from, lastStart+1)), countBelow(magics, min(to, lastStart+1))
		if first >= last && from < to {
			span.Client.Deliver(nil, nil, span.toClient(to))
		}
		for i := first; i < last && len(blocks) < most; i++ {
			limit := min(end, int64(magics[i])+format.MaxOrdinaryCompressed*8)
			if tooMany := i + 1 + MaxFalseMagics; tooMany < len(magics) {
				limit = min(limit, int64(magics[tooMany]))
			}
			through := to
			if i+1 < last {
				through = int64(magics[i+1])
			}
			blocks = append(blocks, blockState{start: magics[i], limit: uint32(limit)})
			in.candidates = append(in.candidates, candidate{span: span, through: span.toClient(through)})
		}
	}
	return blocks
}

// countBelow returns how many of the sorted positions are below bit.
func countBelow(positions []uint32, bit int64) int {
	return sort.Search(len(positions), func(i int) bool { return int64(positions[i]) >= bit })
}

// anyWantedFrom reports whether the span of this candidate, or any later span, has not stopped.
func (in *batchInput) anyWantedFrom(first int) bool {
	return slices.ContainsFunc(in.spans[in.candidates[first].span.index:], func(s *placedSpan) bool { return !s.stopped })
}

// anyWantedIn reports whether any candidate of a round is not skipped.
func (in *batchInput) anyWantedIn(r round) bool {
	return slices.ContainsFunc(in.candidates[r.first:r.end()], func(c candidate) bool { return !c.skipped })
}
