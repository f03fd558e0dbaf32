// Package segment says which ranges of the keys a call sorts, each on its own. kernels/sorting/segments.cl is the same on
// the device.
package segment

import (
	"errors"
	"fmt"
	"iter"
	"sort"

	"github.com/blocksort/blocksort/internal/gpu"
)

// A List is segments that come in order and do not overlap. Where a *List is nil, all keys are one segment.
type List struct {
	Count int
	// Gaps says that there may be keys outside all segments. Those stay where they are.
	Gaps bool
	// Bounds has each segment's start and end. Without gaps, the end of one is the start of the next, and is stored once.
	// Bounds is nil if there is a Width, or if the bounds are on a device, as uint32s.
	Bounds []int
	// Width is the length of every segment but the last, which may be shorter; or it is 0.
	Width int
}

// Offsets returns the list in which segment i runs from offsets[i] up to offsets[i+1].
func Offsets(offsets []int) *List { return &List{Count: len(offsets) - 1, Bounds: offsets} }

// Ranges returns the list in which segment i runs from bounds[2i] up to bounds[2i+1].
func Ranges(bounds []int) *List { return &List{Count: len(bounds) / 2, Gaps: true, Bounds: bounds} }

// OfWidth returns the list that cuts so many keys into segments of one width, which is above 0.
func OfWidth(width, keys int) *List {
	width = max(1, min(width, keys))
	return &List{Count: gpu.DivideUp(keys, width), Width: width}
}

// OnDevice reports whether only a device has the bounds.
func (l *List) OnDevice() bool { return l != nil && l.Count > 0 && l.Bounds == nil && l.Width == 0 }

// Whole reports whether all keys are known to be one segment.
func (l *List) Whole() bool { return l == nil || l.Count <= 1 && !l.Gaps && !l.OnDevice() }

// All yields the start and the end of each segment of so many keys. The bounds must not be on a device.
func (l *List) All(keys int) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		if l == nil {
			yield(0, keys)
			return
		}
		for i := range l.Count {
			if !yield(l.at(i, keys)) {
				return
			}
		}
	}
}

func (l *List) at(i, keys int) (start, end int) {
	switch {
	case l.Width > 0:
		return i * l.Width, i*l.Width + min(l.Width, keys-i*l.Width)
	case l.Gaps:
		return l.Bounds[2*i], l.Bounds[2*i+1]
	}
	return l.Bounds[i], l.Bounds[i+1]
}

// firstAfter returns the number of the first segment that ends after a position, or Count if there is none.
func (l *List) firstAfter(position, keys int) int {
	return sort.Search(l.Count, func(i int) bool {
		_, end := l.at(i, keys)
		return end > position
	})
}

// Next returns the first segment of so many keys that ends after a position. If there is none, it returns an empty one at
// the end of the keys.
func (l *List) Next(position, keys int) (start, end int) {
	if i := l.firstAfter(position, keys); i < l.Count {
		return l.at(i, keys)
	}
	return keys, keys
}

// Within returns the parts of the segments that lie between two positions, counted from the first of those. It leaves out
// parts that have fewer than two keys.
func (l *List) Within(from, to, keys int) *List {
	var bounds []int
	for i := l.firstAfter(from, keys); i < l.Count; i++ {
		start, end := l.at(i, keys)
		if start >= to {
			break
		}
		if start, end = max(start, from), min(end, to); end-start >= 2 {
			bounds = append(bounds, start-from, end-from)
		}
	}
	return Ranges(bounds)
}

// Covered returns how many of so many keys are in segments.
func (l *List) Covered(keys int) (covered int) {
	for start, end := range l.All(keys) {
		covered += end - start
	}
	return covered
}

// Packed returns the offsets that the segments of so many keys would have without the gaps, or nil for a nil list.
func (l *List) Packed(keys int) []int {
	switch {
	case l == nil:
		return nil
	case l.Bounds != nil && !l.Gaps:
		return l.Bounds
	}
	offsets := make([]int, l.Count+1)
	for i := range l.Count {
		start, end := l.at(i, keys)
		offsets[i+1] = offsets[i] + end - start
	}
	return offsets
}

// Check returns the first rule that the Bounds break, as segments of so many keys.
func (l *List) Check(keys int) error {
	if !l.Gaps && (len(l.Bounds) == 0 || l.Bounds[0] != 0) {
		return errors.New("the segments' offsets must start with 0")
	}
	lastEnd := 0
	for i := range l.Count {
		start, end := l.at(i, keys)
		switch {
		case end < start:
			return fmt.Errorf("segment %d ends at %d, before its start at %d", i, end, start)
		case start < lastEnd:
			return fmt.Errorf("segment %d starts at %d, and must not start before %d", i, start, lastEnd)
		}
		lastEnd = end
	}
	switch {
	case l.Gaps && lastEnd > keys:
		return fmt.Errorf("the last segment ends at %d, beyond the length of the data, %d", lastEnd, keys)
	case !l.Gaps && lastEnd != keys:
		return fmt.Errorf("the segments' offsets must end with the length of the data, %d, and not with %d", keys, lastEnd)
	}
	return nil
}
