package verify

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/sort/config"
	"github.com/blocksort/blocksort/internal/sort/segment"
	"github.com/blocksort/blocksort/ocl"
	"github.com/blocksort/blocksort/sorting"
)

// Sort sorts copies of keys with these options, alone and then paired with their positions, and compares the results
// with those of [slices.Sort]. It checks their order, that they have exactly the input's bits, and that the pairs stay
// together and are stable. A wrong result matches [ErrMismatch]; any other error is the sort's own.
//
// Unless an option or BLOCKSORT_DEVICE names a place, it checks the best GPU, and fails if there is none.
func Sort[K sorting.Key](keys []K, opts ...sorting.Option) error {
	opts, c, err := optionsToVerify(len(keys), opts)
	if err != nil {
		return err
	}
	if int64(len(keys)) > math.MaxUint32 {
		return fmt.Errorf("verify: %d keys are too many to number", len(keys))
	}

	reference := newSortReference(keys, c)
	got := slices.Clone(keys)
	if err := sorting.Sort(got, opts...); err != nil {
		return err
	}
	if err := reference.checkKeys(got); err != nil {
		return fmt.Errorf("%w: keys alone: %w", ErrMismatch, err)
	}

	copy(got, keys)
	positions := make([]uint32, len(keys))
	for i := range positions {
		positions[i] = uint32(i)
	}
	if err := sorting.SortPairs(got, positions, opts...); err != nil {
		return err
	}
	if err := cmp.Or(reference.checkKeys(got), reference.checkPositions(got, positions)); err != nil {
		return fmt.Errorf("%w: pairs: %w", ErrMismatch, err)
	}
	return nil
}

// optionsToVerify adds the place that is to be verified to the options, and returns their settings too.
func optionsToVerify(length int, opts []sorting.Option) ([]sorting.Option, *config.Config, error) {
	c, err := config.New(length, opts)
	if err != nil {
		return nil, nil, err
	}
	c.Choice, err = placeToVerify(c.Choice)
	if len(c.Choice.Devices) == 1 { // which the options may not have named
		opts = append(slices.Clone(opts), sorting.WithDevices((*ocl.Device)(c.Choice.Devices[0])))
	}
	return opts, c, err
}

// A sortReference is an input, and what slices.Sort makes of each of its segments.
type sortReference[K sorting.Key] struct {
	input, sorted []K
	segments      *segment.List
}

func newSortReference[K sorting.Key](keys []K, c *config.Config) sortReference[K] {
	r := sortReference[K]{keys, slices.Clone(keys), c.Segments}
	for start, end := range r.segments.All(len(keys)) {
		slices.Sort(r.sorted[start:end])
		if c.Descending {
			slices.Reverse(r.sorted[start:end])
		}
	}
	return r
}

// ranges yields the start and the end of each segment. An element in a gap counts as a segment of its own.
func (r sortReference[K]) ranges(yield func(start, end int) bool) {
	next := 0
	singlesUpTo := func(end int) bool {
		for next < end && yield(next, next+1) {
			next++
		}
		return next == end
	}
	for start, end := range r.segments.All(len(r.input)) {
		if !singlesUpTo(start) || !yield(start, end) {
			return
		}
		next = end
	}
	singlesUpTo(len(r.input))
}

func (r sortReference[K]) checkKeys(got []K) error {
	for start, end := range r.ranges {
		var surplus map[string]int // for each bit pattern of a NaN or a zero, its count in got less that in sorted
		for i := start; i < end; i++ {
			if cmp.Compare(got[i], r.sorted[i]) != 0 {
				return fmt.Errorf("wrong order or wrong keys: element %d is %v, and should be %v", i, got[i], r.sorted[i])
			}
			if !sameBits(got[i:], r.sorted[i:]) {
				if surplus == nil {
					surplus = map[string]int{}
				}
				surplus[string(gpu.Bytes(got[i:i+1]))]++
				surplus[string(gpu.Bytes(r.sorted[i:i+1]))]--
			}
		}
		maps.DeleteFunc(surplus, func(_ string, count int) bool { return count == 0 })
		if len(surplus) > 0 {
			return fmt.Errorf("no permutation: NaNs or zeros before element %d have other bits than the input's", end)
		}
	}
	return nil
}

// checkPositions checks that each position is its key's, and that positions rise among equal keys. If the keys are in
// order, it follows that no position occurs twice.
func (r sortReference[K]) checkPositions(got []K, positions []uint32) error {
	for start, end := range r.ranges {
		for i := start; i < end; i++ {
			from := int(positions[i])
			if from < start || from >= end || !sameBits(got[i:], r.input[from:]) {
				return fmt.Errorf("no permutation: element %d has the key %v with another's value, %d", i, got[i], from)
			}
			if i > start && cmp.Compare(got[i-1], got[i]) == 0 && positions[i-1] >= positions[i] {
				return fmt.Errorf("not stable: elements %d and %d tie, and come from %d and %d", i-1, i, positions[i-1], from)
			}
		}
	}
	return nil
}

// sameBits compares the first keys of two slices.
func sameBits[K sorting.Key](a, b []K) bool {
	return string(gpu.Bytes(a[:1])) == string(gpu.Bytes(b[:1]))
}
