// Package host sorts in Go, with a parallel radix sort, and merges the runs that devices have sorted.
package host

import (
	"slices"
	"unsafe"

	"github.com/blocksort/blocksort/internal/sort/key"
	"github.com/blocksort/blocksort/internal/workers"
)

const (
	// shortLen is the length below which slices.Sort is faster.
	shortLen = 512
	// maxCarriedSize is the largest value that is worth moving in every pass.
	maxCarriedSize = 16
)

// A Job says how to sort.
type Job struct {
	Workers    *workers.Team
	Descending bool
	Segments   []int // offsets, from 0 to the length; or nil
}

// Sort sorts keys. After a cancellation they are all still there.
func Sort[K key.Key](j Job, keys []K) error {
	switch whole := j.Segments == nil; {
	case whole && len(keys) < shortLen:
		if slices.Sort(keys); j.Descending {
			slices.Reverse(keys)
		}
	case !whole || !sortByStrays(j, keys):
		return SortPairs(j, keys, make([]struct{}, len(keys)))
	}
	return nil
}

// SortPairs sorts keys stably, and values along with them. After a cancellation they are still paired as before.
func SortPairs[K key.Key, V any](j Job, keys []K, values []V) error {
	var value V
	if unsafe.Sizeof(value) > maxCarriedSize {
		positions, err := SortWithPositions(j, keys)
		Permute(j.Workers, values, positions)
		return err
	}
	if InOrder(keys, j.Descending) {
		return nil
	}
	switch order := key.OrderOf[K](j.Descending); order.Size {
	case 1:
		sortBits(j, order, key.Bits[uint8](keys), values)
	case 2:
		sortBits(j, order, key.Bits[uint16](keys), values)
	case 4:
		sortBits(j, order, key.Bits[uint32](keys), values)
	default:
		sortBits(j, order, key.Bits[uint64](keys), values)
	}
	return j.Workers.Err()
}

// SortWithPositions sorts keys stably, and returns where each one was.
func SortWithPositions[K key.Key](j Job, keys []K) ([]int, error) {
	positions := make([]int, len(keys))
	j.Workers.EachChunk(len(keys), func(_, start, end int) {
		for i := start; i < end; i++ {
			positions[i] = i
		}
	})
	return positions, SortPairs(j, keys, positions)
}

func sortBits[C key.Code, V any](j Job, order key.Order, keys []C, values []V) {
	w, m := j.Workers, key.MapOf[C](order)
	ties := encode(w, m, keys)
	all := span[C, V]{from: columns[C, V]{keys, values}}
	if len(keys) > insertionLen {
		all.to = columns[C, V]{make([]C, len(keys)), make([]V, len(keys))}
	} else {
		all.to = all.from // never used
	}
	bounds := j.Segments
	if bounds == nil {
		bounds = []int{0, len(keys)}
	}
	all.sortParts(w, bounds, 8*order.Size)
	decode(w, m, keys, ties)
}

// ties are the floats that equal others of different bits, in the order of the input. They are sorted as their
// rank. A stable sort keeps them in this order, even one that stops half way, so their bits can be put back.
type ties[C key.Code] struct{ nans, zeros []C }

// encode turns keys into their ranks.
func encode[C key.Code](w *workers.Team, m key.Map[C], keys []C) (all ties[C]) {
	if m.Identity() {
		return all
	}
	found := make([]ties[C], w.Chunks(len(keys)))
	w.EachChunk(len(keys), func(part, start, end int) {
		own := &found[part]
		for i := start; i < end; i++ {
			switch code := m.Encode(keys[i]); {
			case m.IsNaN(code):
				own.nans, keys[i] = append(own.nans, code), m.Rank(code)
			case m.IsZero(code):
				own.zeros, keys[i] = append(own.zeros, code), m.Rank(code)
			default:
				keys[i] = code
			}
		}
	})
	for _, own := range found {
		all.nans, all.zeros = append(all.nans, own.nans...), append(all.zeros, own.zeros...)
	}
	return all
}

func decode[C key.Code](w *workers.Team, m key.Map[C], ranks []C, t ties[C]) {
	if m.Identity() {
		return
	}
	for i := 0; len(t.nans)+len(t.zeros) > 0; i++ {
		switch {
		case m.IsNaN(ranks[i]):
			ranks[i], t.nans = t.nans[0], t.nans[1:]
		case m.IsZero(ranks[i]):
			ranks[i], t.zeros = t.zeros[0], t.zeros[1:]
		}
	}
	w.EachChunk(len(ranks), func(_, start, end int) {
		for i := start; i < end; i++ {
			ranks[i] = m.Decode(ranks[i])
		}
	})
}
