package device

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/blocksort/blocksort/internal/gpu"
)

// ErrBadSegments is the error of bounds on a device that break the rules of a segment.List. The data is left as it was.
var ErrBadSegments = errors.New("the segments are not in order, or do not fit the data")

// A segmentSorter sorts each segment in the way that suits its length.
type segmentSorter struct {
	sampleSorter
	layout segmentListLayout
}

// The classes of segments, by rising length. The first two are counted, and the others are listed too.
const (
	tinySegment       = iota // sorted in the registers of one work-item
	shortSegment             // packed into a tile with others, and ranked by counting
	smallGroupSegment        // sorted by a small work-group in local memory
	largeGroupSegment        // the same with a large one
	longSegment              // a root of a sample sort
	segmentClasses           // how many there are
)

// A segmentListLayout is the kernels' SegmentListLayout.
type segmentListLayout struct{ above, starts, ends [segmentClasses]uint32 }

func (l segmentListLayout) room(class int) uint32 { return l.ends[class] - l.starts[class] }

// segmentCountWords is the size of the kernels' SegmentClassCounts.
const segmentCountWords = 1 + segmentClasses

func newSegmentSorter(job sorter) segmentSorter {
	s := segmentSorter{sampleSorter: newSampleSorter(job)}
	t, tinyLen := s.tuning, s.tuning.Tiny.PerItem
	if s.ValueSize > 0 {
		tinyLen = 1 // a sorting network is not stable
	}
	var end uint32 // the long segments come first in the buffer, from where the host reads them
	for class, above := range slices.Backward([]int{1, tinyLen, t.ShortLen, t.SmallLeaf.tileLen(), t.Leaf.tileLen()}) {
		start := end
		if class > shortSegment {
			end += uint32(min(s.Segments.Count, s.Len/(above+1)))
		}
		s.layout.above[class], s.layout.starts[class], s.layout.ends[class] = uint32(above), start, end
	}
	return s
}

func planSegments(job sorter) Plan {
	s := newSegmentSorter(job)
	sizes := ScratchSizes{
		SegmentBounds: wordBytes(len(s.Segments.Bounds)),
		SegmentLists:  int64(s.layout.ends[tinySegment]) * keyRangeBytes,
		Outcome:       wordBytes(segmentCountWords),
	}
	if s.mayHaveLong() {
		sizes = sizes.Max(s.scratchFor(s.limits()))
	}
	return Plan{sizes, s.sort}
}

// mayHaveLong reports whether a segment may need the sample sort, and so its scratch.
func (s segmentSorter) mayHaveLong() bool {
	return s.layout.room(longSegment) > 0 && (s.Segments.Width == 0 || s.Segments.Width > s.tuning.Leaf.tileLen())
}

// limits allows for one root of all the keys. A forest's roots may be shorter than its tree is made for, so it allows
// twice that root's leaves.
func (s segmentSorter) limits() forestLimits {
	leaves := s.tuning.treeFor(s.Len).leaves()
	return forestLimits{leaves: 2 * leaves, ways: min(leaves, s.tuning.MostWays), parents: leaves}
}

func (s segmentSorter) sort(q *gpu.Queue, data Data, scratch Scratch) {
	t, program, flip := s.tuning, s.programOf(q, s.recipe(shortSegments)), s.Order.Flip()
	segments := s.segmentArguments(q, data, scratch)
	runOnSegments := func(kernel string, groupSize int, args ...any) {
		q.Run(program, kernel, gpu.Groups(gpu.DivideUp(s.Segments.Count, groupSize), groupSize), append(segments, args...)...)
	}
	zeroWords(q, scratch.Outcome, segmentCountWords)
	runOnSegments("list_segments", plainGroupSize, s.layout, scratch.SegmentLists, scratch.Outcome)
	sizes := s.readClassSizes(q, scratch.Outcome)
	long := s.readLong(q, scratch.SegmentLists, sizes[longSegment])

	if sizes[tinySegment] > 0 {
		runOnSegments("sort_tiny_segments", t.Tiny.GroupSize, data.Keys, flip)
	}
	if sizes[shortSegment] > 0 {
		runOnSegments("sort_short_segments", t.Short.GroupSize, s.layout.above[shortSegment], t.ShortLen, data.Keys, data.Values, flip)
	}
	s.sortRanges(q, t.SmallLeaf, data, scratch.SegmentLists, int(s.layout.starts[smallGroupSegment]), sizes[smallGroupSegment])
	s.sortRanges(q, t.Leaf, data, scratch.SegmentLists, int(s.layout.starts[largeGroupSegment]), sizes[largeGroupSegment])
	s.sortLong(q, data, long, scratch)
}

// readClassSizes waits for list_segments, and returns how many segments each class has. After an error they have none.
func (s segmentSorter) readClassSizes(q *gpu.Queue, outcome *gpu.Buffer) (sizes [segmentClasses]int) {
	counts := readWords(q, outcome, segmentCountWords)
	if counts[0] != 0 {
		q.Fail(ErrBadSegments)
	}
	for class, size := range counts[1:] {
		if room := s.layout.room(class); class > shortSegment && size > room {
			q.Fail(fmt.Errorf("the sort listed %d segments of over %d keys, where the most are %d", size, s.layout.above[class], room))
		}
		sizes[class] = int(size)
	}
	if q.Err() != nil {
		clear(sizes[:])
	}
	return sizes
}

// readLong returns the long segments, the longest first.
func (s segmentSorter) readLong(q *gpu.Queue, lists *gpu.Buffer, count int) []keyRange {
	long := make([]keyRange, count)
	_ = q.ReadPinned(gpu.Bytes(long), lists, 0) // the error stays on the queue
	var keys int64
	for _, r := range long {
		keys += int64(r.length)
		if max(keys, int64(r.start)+int64(r.length)) > int64(s.Len) || r.length <= s.layout.above[longSegment] || !s.mayHaveLong() {
			q.Fail(fmt.Errorf("the sort of %d keys listed a long segment of %d keys at %d", s.Len, r.length, r.start))
			return nil
		}
	}
	slices.SortFunc(long, func(a, b keyRange) int { return cmp.Compare(b.length, a.length) })
	return long
}

// sortLong makes a forest of the longest segment and those that are not much shorter, sorts it, and goes on with the rest.
func (s segmentSorter) sortLong(q *gpu.Queue, data Data, long []keyRange, scratch Scratch) {
	for len(long) > 0 && q.Err() == nil {
		shape := s.tuning.treeFor(int(long[0].length))
		roots, most := 1, min(len(long), s.limits().leaves/shape.leaves())
		for roots < most && int(long[roots].length) > int(long[0].length)/s.tuning.ForestSpread {
			roots++
		}
		s.sampleSorter.sort(q, data, long[:roots], shape, scratch)
		long = long[roots:]
	}
}

// segmentArguments returns the arguments for a kernel's SEGMENT_PARAMETERS. If the host has the bounds, it uploads them.
func (s sorter) segmentArguments(q *gpu.Queue, data Data, scratch Scratch) []any {
	list, bounds := s.Segments, data.Bounds
	if len(list.Bounds) > 0 {
		bounds = scratch.SegmentBounds
		uploadAsWords(q, bounds, list.Bounds)
	}
	return slices.Clip([]any{bounds, list.Count, list.Gaps, list.Width, s.Len})
}

// uploadAsWords waits for the queue, and then writes numbers to a buffer as uint32s. There may be many millions.
func uploadAsWords(q *gpu.Queue, to *gpu.Buffer, numbers []int) {
	if q.Finish() != nil {
		return
	}
	spread := gpu.Spread{Threads: 8, Piece: 1 << 20}
	q.Fail(to.UploadFrom(context.Background(), 0, wordBytes(len(numbers)), spread, func(piece []byte, at int64) {
		for i, number := range numbers[at/wordSize:][:len(piece)/wordSize] {
			binary.NativeEndian.PutUint32(piece[i*wordSize:], uint32(number))
		}
	}))
}
