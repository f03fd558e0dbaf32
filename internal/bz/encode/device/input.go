package device

import (
	"cmp"
	"slices"

	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/gpu"
)

// A batchInput is the spans of one batch, each with a place in the device's input buffer.
type batchInput struct {
	spans []placedSpan
	parts layout // the slices of the spans' Input
	size  int64  // in bytes, with the gaps after the spans
}

type placedSpan struct {
	*Span
	begin, end int64 // offsets in the batch's input
}

// mostText returns a bound on the length of the span's text. A run of four bytes grows the most, to five.
func (s placedSpan) mostText() int {
	size := int(s.end - s.begin)
	return size + size/format.RunThreshold
}

// alignSpan rounds an offset up to where a span may start.
func alignSpan(offset int64) int64 { return gpu.DivideUp(offset, spanAlignment) * spanAlignment }

// newBatchInput places the spans in order of size. Blocks of like lengths then share a round, whose stride suits them all.
func newBatchInput(spans []*Span) *batchInput {
	in := &batchInput{spans: make([]placedSpan, len(spans))}
	for i, span := range spans {
		in.spans[i] = placedSpan{Span: span, end: span.Size()}
	}
	slices.SortStableFunc(in.spans, func(a, b placedSpan) int { return cmp.Compare(b.end, a.end) })
	for i := range in.spans {
		span := &in.spans[i]
		span.begin, span.end = in.size, in.size
		for _, part := range span.Input {
			in.parts = append(in.parts, placedBytes{offset: span.end, bytes: part})
			span.end += int64(len(part))
		}
		in.size = alignSpan(span.end)
	}
	return in
}

// shape returns the shape of a workspace that holds all the spans' blocks at once.
func (in *batchInput) shape() shape {
	var footprints int64
	for _, span := range in.spans {
		footprints += footprint(span.mostText())
	}
	return shape{blocks: longBlocksFor(footprints), input: in.size}
}
