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

// A segmentSorter sorts each segment in the way that suits its length. Short ones are packed into tiles and ranked by
// counting, a middling one gets a work-group of one of two sizes, and long ones are the roots of sample sorts.
type segmentSorter struct {
	sampleSorter
	layout segmentListLayout
}

// The lists of segments that are not short.
const (
	smallGroupList = iota
	largeGroupList
	longList
	segmentLists // how many there are
)

// A segmentListLayout is the kernels' SegmentListLayout.
type segmentListLayout struct {
	above  [segmentLists]uint32
	starts [segmentLists + 1]uint32
}

func (l segmentListLayout) room(list int) uint32 { return l.starts[list+1] - l.starts[list] }

func (l segmentListLayout) byteOffset(list int) int64 { return int64(l.starts[list]) * keyRangeBytes }

// segmentCountWords is the size of the kernels' SegmentListCounts.
const segmentCountWords = 1 + segmentLists

func newSegmentSorter(job sorter) segmentSorter {
	s := segmentSorter{sampleSorter: newSampleSorter(job)}
	for list, above := range []int{s.tuning.ShortLen, s.tuning.SmallLeaf.tileLen(), s.tuning.Leaf.tileLen()} {
		s.layout.above[list] = uint32(above)
		s.layout.starts[list+1] = s.layout.starts[list] + uint32(min(s.Segments.Count, s.Len/(above+1)))
	}
	return s
}

func planSegments(job sorter) Plan {
	s := newSegmentSorter(job)
	sizes := ScratchSizes{
		SegmentBounds: wordBytes(len(s.Segments.Bounds)),
		SegmentLists:  s.layout.byteOffset(segmentLists),
		Outcome:       wordBytes(segmentCountWords),
	}
	if s.mayHaveLong() {
		sizes = sizes.Max(s.scratchFor(s.limits()))
	}
	return Plan{sizes, s.sort}
}

// mayHaveLong reports whether a segment may need the sample sort, and so its scratch.
func (s segmentSorter) mayHaveLong() bool {
	return s.layout.room(longList) > 0 && (s.Segments.Width == 0 || s.Segments.Width > s.tuning.Leaf.tileLen())
}

// limits allows for one root of all the keys. A forest's roots may be shorter than its tree is made for, so it allows
// twice that root's leaves.
func (s segmentSorter) limits() forestLimits {
	leaves := s.tuning.treeFor(s.Len).leaves()
	return forestLimits{leaves: 2 * leaves, ways: min(leaves, s.tuning.MostWays), parents: leaves}
}

func (s segmentSorter) sort(q *gpu.Queue, data Data, scratch Scratch) {
	t, program := s.tuning, s.programOf(q, s.recipe(shortSegments))
	segments := s.segmentArguments(q, data, scratch)
	zeroWords(q, scratch.Outcome, segmentCountWords)
	q.Run(program, "list_segments", itemGrid(s.Segments.Count), append(segments, s.layout, scratch.SegmentLists, scratch.Outcome)...)
	q.Run(program, "sort_short_segments", gpu.Groups(gpu.DivideUp(s.Segments.Count, t.Short.GroupSize), t.Short.GroupSize),
		append(segments, t.ShortLen, scratch.Outcome, data.Keys, data.Values, s.Order.Flip())...)

	lengths := s.readListLengths(q, scratch.Outcome)
	long := s.readLong(q, scratch.SegmentLists, lengths[longList])
	for list, shape := range []localSortShape{smallGroupList: t.SmallLeaf, largeGroupList: t.Leaf} {
		s.sortRanges(q, shape, data, scratch.SegmentLists, int(s.layout.starts[list]), lengths[list])
	}
	s.sortLong(q, data, long, scratch)
}

// readListLengths waits for the lists, and returns their lengths. After an error they are 0.
func (s segmentSorter) readListLengths(q *gpu.Queue, outcome *gpu.Buffer) (lengths [segmentLists]int) {
	counts := readWords(q, outcome, segmentCountWords)
	if counts[0] != 0 {
		q.Fail(ErrBadSegments)
	}
	for list, length := range counts[1:] {
		if room := s.layout.room(list); length > room {
			q.Fail(fmt.Errorf("the sort listed %d segments of over %d keys, where the most are %d", length, s.layout.above[list], room))
		}
		lengths[list] = int(length)
	}
	if q.Err() != nil {
		clear(lengths[:])
	}
	return lengths
}

// readLong returns the long segments, the longest first.
func (s segmentSorter) readLong(q *gpu.Queue, lists *gpu.Buffer, count int) []keyRange {
	long := make([]keyRange, count)
	_ = q.Read(gpu.Bytes(long), lists, s.layout.byteOffset(longList)) // the error stays on the queue
	var keys int64
	for _, r := range long {
		keys += int64(r.length)
		if max(keys, int64(r.start)+int64(r.length)) > int64(s.Len) || r.length <= s.layout.above[longList] || !s.mayHaveLong() {
			q.Fail(fmt.Errorf("the sort of %d keys listed a long segment of %d keys at %d", s.Len, r.length, r.start))
			return nil
		}
	}
	slices.SortFunc(long, func(a, b keyRange) int { return cmp.Or(cmp.Compare(b.length, a.length), cmp.Compare(a.start, b.start)) })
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
