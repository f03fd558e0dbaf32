package sorting

import (
	"errors"
	"fmt"
	"slices"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/sort/config"
	"github.com/blocksort/blocksort/internal/sort/host"
	"github.com/blocksort/blocksort/internal/sort/segment"
	"github.com/blocksort/blocksort/ocl"
)

// WithSegments sorts many segments in one call, each on its own. Segment i runs from offsets[i] up to offsets[i+1].
// The offsets start at 0, never decrease, and end at the length of the data.
func WithSegments(offsets []int) Option {
	return Option{func(c *config.Config) error { return c.SetBounds(segment.Offsets(slices.Clone(offsets))) }}
}

// WithSegmentsBuffer is [WithSegments] for offsets that are on a device. [SortBuffer] and [SortBufferPairs] check and use
// them there, if that is the data's device and no algorithm is named. Any other sort downloads them first.
func WithSegmentsBuffer(offsets *ocl.Buffer[uint32]) Option {
	return Option{func(c *config.Config) error {
		c.Segments, c.OffsetsBuffer = nil, (*gpu.Handle)(offsets)
		if offsets == nil {
			return errors.New("the buffer of the segments' offsets is nil")
		}
		return nil
	}}
}

// WithSegmentWidth is [WithSegments] for segments of one length, such as the rows of a matrix. If the width does not
// divide the length of the data, the last segment is shorter.
func WithSegmentWidth(width int) Option {
	return Option{func(c *config.Config) error {
		if width < 1 {
			return fmt.Errorf("the width of a segment must be at least 1, not %d", width)
		}
		c.Segments, c.OffsetsBuffer = segment.OfWidth(width, c.Length), nil
		return nil
	}}
}

// A Range is the elements from position Start up to, but not including, End.
type Range struct{ Start, End int }

// WithSegmentRanges is [WithSegments] for segments that may have gaps between them. Elements outside all ranges stay
// where they are. The ranges come in order, do not overlap, and lie within the data.
func WithSegmentRanges(ranges []Range) Option {
	return Option{func(c *config.Config) error {
		bounds := make([]int, 0, 2*len(ranges))
		for _, r := range ranges {
			bounds = append(bounds, r.Start, r.End)
		}
		return c.SetBounds(segment.Ranges(bounds))
	}}
}

// The host sorts only segments that have no gaps. The functions below close the gaps for it.

func (c *call) hasGaps() bool { return c.Segments != nil && c.Segments.Gaps }

// withoutGaps has `use` reorder the items that are in segments. If there are gaps, it gets a copy without them.
func withoutGaps[T any](c *call, items []T, use func([]T) error) error {
	if !c.hasGaps() {
		return use(items)
	}
	packed := make([]T, 0, c.Segments.Covered(len(items)))
	for start, end := range c.Segments.All(len(items)) {
		packed = append(packed, items[start:end]...)
	}
	err := use(packed)
	for start, end := range c.Segments.All(len(items)) {
		packed = packed[copy(items[start:end], packed):]
	}
	return err
}

func sortOnHost[K Key](c *call, keys []K) error {
	return withoutGaps(c, keys, func(keys []K) error { return host.Sort(c.hostJob(), keys) })
}

func sortPairsOnHost[K Key, V any](c *call, keys []K, values []V) error {
	return withoutGaps(c, keys, func(keys []K) error {
		return withoutGaps(c, values, func(values []V) error { return host.SortPairs(c.hostJob(), keys, values) })
	})
}

func argsortOnHost[K Key](c *call, keys []K) ([]int, error) {
	if !c.hasGaps() {
		return host.SortWithPositions(c.hostJob(), slices.Clone(keys))
	}
	order := make([]int, len(keys))
	for i := range order {
		order[i] = i
	}
	return order, sortPairsOnHost(c, slices.Clone(keys), order)
}
