package multi

import (
	"github.com/blocksort/blocksort/internal/sort/host"
	"github.com/blocksort/blocksort/internal/sort/segment"
)

// Segments that do not fit a device are cut into chunks like any other data. A device sorts the part of each segment that
// lies in its chunk, and the host merges only the segments that lie in several chunks.

// cutsSegments reports whether the job has segments, and its chunks have only parts of them.
func (p Plan) cutsSegments() bool { return p.Segments != nil && p.Strategy == Heterogeneous }

// mostSegments returns a list without bounds that has as many segments as any chunk can. Memory is laid out for that list.
func (p Plan) mostSegments() *segment.List {
	return &segment.List{Count: max(1, min(p.Segments.Count, p.chunkLen(0)/2)), Gaps: true}
}

// joinSegments writes the sorted chunks to the output, and then merges the parts of each segment that was cut.
func (p Plan) joinSegments(output host.Entries, runs []host.Entries) {
	layout := p.hostLayout()
	p.Workers.Each(p.Chunks, p.Len, func(chunk int) {
		to := p.chunkOf(output, chunk)
		copy(to.Keys, runs[chunk].Keys)
		copy(to.Values, runs[chunk].Values)
	})
	for first := range p.Chunks - 1 {
		start, end := p.Segments.Next(p.chunkStart(first+1), p.Len)
		if start < p.chunkStart(first) || start >= p.chunkStart(first+1) {
			continue // No segment that starts in this chunk goes on in the next.
		}
		var parts []host.Entries
		for chunk := first; chunk < p.Chunks && p.chunkStart(chunk) < end; chunk++ {
			offset := p.chunkStart(chunk)
			parts = append(parts, layout.Slice(runs[chunk], max(start-offset, 0), min(end-offset, p.chunkLen(chunk))))
		}
		layout.Merge(p.Workers, layout.Slice(output, start, end), parts)
	}
}
