// Package host sorts on the host's threads, with a radix sort or a quicksort, and merges the runs that devices have sorted.
package host

import (
	"slices"
	"unsafe"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/sort/host/quick"
	"github.com/blocksort/blocksort/internal/sort/key"
	"github.com/blocksort/blocksort/internal/workers"
)

const (
	// shortLen is the length below which slices.Sort is faster.
	shortLen = 512
	// maxCarriedSize is the size of the largest value that is worth moving in every pass. Larger ones move once, at the end.
	maxCarriedSize = 16
)

// A Job says how to sort.
type Job struct {
	Workers    *workers.Team
	Descending bool
	Segments   []int // the offsets at which segments start, and then the length; or nil
}

// Sort sorts keys. NaNs, and the two zeros, may end in any order among themselves. After a cancellation all keys are still
// there, in some order.
func Sort[K key.Key](j Job, keys []K) error {
	if j.Segments == nil && len(keys) < shortLen {
		slices.Sort(keys)
		if j.Descending {
			slices.Reverse(keys)
		}
		return nil
	}
	if j.Segments == nil && (sortNearlySorted(j, keys) || sortTwoValues(j, keys)) {
		return nil
	}
	switch order := key.OrderOf[K](j.Descending); {
	case order.Size < 4 || !quick.Vectorized():
		return radixSort(j, keys, make([]struct{}, len(keys)), false)
	case InOrder(keys, j.Descending):
		return nil
	case order.Size == 4:
		quicksort(j, order, gpu.Elements[int32](gpu.Bytes(keys)))
	default:
		quicksort(j, order, gpu.Elements[int64](gpu.Bytes(keys)))
	}
	return j.Workers.Err()
}

// quicksort sorts keys that are given as their bits.
func quicksort[K quick.Integer](j Job, order key.Order, keys []K) {
	coding := quick.CodingOf[K](order)
	coding.Encode(j.Workers, keys)
	defer coding.Decode(j.Workers, keys)
	if j.Segments == nil {
		quick.SortInParallel(j.Workers, keys)
		return
	}
	eachPart(j.Workers, j.Segments,
		func(start, end int) { quick.SortInParallel(j.Workers, keys[start:end]) },
		func(start, end int) { quick.Sort(keys[start:end]) },
		func(int, int) {})
}

// SortPairs sorts keys stably, and values along with them. After a cancellation they are still paired as before.
func SortPairs[K key.Key, V any](j Job, keys []K, values []V) error {
	var value V
	if unsafe.Sizeof(value) > maxCarriedSize {
		positions, err := SortWithPositions(j, keys)
		Permute(j.Workers, values, positions)
		return err
	}
	return radixSort(j, keys, values, true)
}

// radixSort sorts keys and their values. It is always stable for keys that have the same bits. If `stable` is set, it is
// so for all floats that are equal, which may cost another pass.
func radixSort[K key.Key, V any](j Job, keys []K, values []V, stable bool) error {
	if InOrder(keys, j.Descending) {
		return nil
	}
	if err := j.Workers.Err(); err != nil {
		return err
	}
	switch order := key.OrderOf[K](j.Descending); order.Size {
	case 1:
		sortBits(j, order, key.Bits[uint8](keys), values, stable)
	case 2:
		sortBits(j, order, key.Bits[uint16](keys), values, stable)
	case 4:
		sortBits(j, order, key.Bits[uint32](keys), values, stable)
	default:
		sortBits(j, order, key.Bits[uint64](keys), values, stable)
	}
	return j.Workers.Err()
}

// SortWithPositions sorts keys stably, and returns the position that each had before.
func SortWithPositions[K key.Key](j Job, keys []K) ([]int, error) {
	positions := numbersBelow(j.Workers, len(keys))
	return positions, SortPairs(j, keys, positions)
}

// numbersBelow returns 0, 1, 2 and so on.
func numbersBelow(w *workers.Team, n int) []int {
	numbers := make([]int, n)
	w.EachChunk(n, func(_, start, end int) {
		for i := start; i < end; i++ {
			numbers[i] = i
		}
	})
	return numbers
}

// sortBits is radixSort for keys that are given as their bits.
func sortBits[C key.Code, V any](j Job, order key.Order, keys []C, values []V, stable bool) {
	w, m, width := j.Workers, key.MapOf[C](order), 8*order.Size
	segments := j.Segments
	if segments == nil {
		segments = []int{0, len(keys)}
	}
	equalKeysDiffer := encode(w, m, keys)
	all := subarray[C, V]{from: columns[C, V]{keys, values}}
	all.to = all.from // an insertion sort needs no spare arrays
	if len(keys) > insertionLen {
		all.to = columns[C, V]{make([]C, len(keys)), make([]V, len(keys))}
	}
	if stable && equalKeysDiffer {
		classSorter[C, V]{w, m, width}.sortParts(all, segments)
	} else {
		all.sortParts(w, segments, width)
	}
	decode(w, m, keys)
}
