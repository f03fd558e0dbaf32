package records

import (
	"math/bits"
	"slices"
	"sort"
	"unsafe"

	"github.com/blocksort/blocksort/cmd/internal/filesort/item"
	"github.com/blocksort/blocksort/cmd/internal/filesort/pages"
	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/sort/key"
	"github.com/blocksort/blocksort/internal/workers"
	"github.com/blocksort/blocksort/sorting"
)

// SortRows sorts data that is nothing but keys, stably and in place. Each row of so many keys is sorted on its own.
func SortRows(k Key, data []byte, rowLen int, place item.Place) error {
	if rowLen < 2 {
		return nil
	}
	if k.BigEndian {
		swapBytes(place.Team, data, k.Size())
		defer swapBytes(place.Team, data, k.Size())
	}
	return keyTypes[k.Type].sortRows(k, data, rowLen, place)
}

// RowMemory returns the most bytes that a row takes in SortRows: its keys, their scratch, and its offset in the library.
func RowMemory(k Key, rowLen int64) float64 {
	return float64(rowLen)*float64(k.Size()+rowScratch(k)) + float64(gpu.SizeOf[int]())
}

// rowScratch returns the most bytes that SortRows needs beside each key: the library's copy of it, and for a float the
// copy that keeps the order of ties.
func rowScratch(k Key) int {
	if keyTypes[k.Type].Float {
		return 2 * k.Size()
	}
	return k.Size()
}

func sortRows[K sorting.Key](k Key, data []byte, rowLen int, place item.Place) error {
	keys := gpu.Elements[K](data)
	options := slices.Clone(place.Options)
	if k.Descending {
		options = append(options, sorting.Descending())
	}
	if rowLen < len(keys) {
		options = append(options, sorting.WithSegmentWidth(rowLen))
	}
	var arrays pages.Arrays
	defer arrays.Free()
	ties := copyTies(place.Team, &arrays, keys)
	if err := sorting.Sort(keys, options...); err != nil {
		return err
	}
	for rest := keys; len(ties) > 0; rest = rest[rowLen:] {
		ties = restoreTies(k, rest[:rowLen], ties)
	}
	return nil
}

// copyTies returns the NaNs and zeros among floats, in their order. They are the only keys that can be equal and still
// have different bits. Putting them back makes sorting.Sort stable, which is much faster than a stable sort.
func copyTies[K sorting.Key](team *workers.Team, arrays *pages.Arrays, keys []K) []K {
	if !key.OrderOf[K](false).Float {
		return nil
	}
	starts := make([]int, team.Chunks(len(keys))+1)
	team.EachChunk(len(keys), func(chunk, start, end int) {
		count := 0
		for _, k := range keys[start:end] {
			if k == 0 || isNaN(k) {
				count++
			}
		}
		starts[chunk+1] = count
	})
	for i := 1; i < len(starts); i++ {
		starts[i] += starts[i-1]
	}
	ties := pages.Make[K](arrays, starts[len(starts)-1])
	team.EachChunk(len(keys), func(chunk, next, _ int) {
		for filled := starts[chunk]; filled < starts[chunk+1]; next++ {
			if k := keys[next]; k == 0 || isNaN(k) {
				ties[filled] = k
				filled++
			}
		}
	})
	return ties
}

// restoreTies writes a sorted row's NaNs and zeros over it from the front of ties, and returns the rest of those.
func restoreTies[K sorting.Key](k Key, row, ties []K) []K {
	// The library puts NaNs first, or in descending order last.
	edge := sort.Search(len(row), func(i int) bool { return isNaN(row[i]) == k.Descending })
	nans, numbers := row[:edge], row[edge:]
	if k.Descending {
		nans, numbers = numbers, nans
	} else if k.NaNsLast && len(nans) > 0 {
		count := copy(row, numbers)
		numbers, nans = row[:count], row[count:]
	}
	zeros := numbers[sort.Search(len(numbers), func(i int) bool { return numbers[i] == 0 || (numbers[i] > 0) != k.Descending }):]
	zeros = zeros[:sort.Search(len(zeros), func(i int) bool { return zeros[i] != 0 })]
	count := len(nans) + len(zeros)
	for _, tie := range ties[:count] {
		if isNaN(tie) {
			nans[0], nans = tie, nans[1:]
		} else {
			zeros[0], zeros = tie, zeros[1:]
		}
	}
	return ties[count:]
}

func isNaN[K sorting.Key](k K) bool { return k != k } //nolint:gocritic // true for a NaN

// swapBytes reverses the bytes of each key.
func swapBytes(team *workers.Team, data []byte, size int) {
	team.EachChunk(len(data)/size, func(_, start, end int) {
		switch chunk := data[start*size : end*size]; size {
		case 2:
			swapEach(gpu.Elements[uint16](chunk))
		case 4:
			swapEach(gpu.Elements[uint32](chunk))
		case 8:
			swapEach(gpu.Elements[uint64](chunk))
		}
	})
}

func swapEach[C key.Code](keys []C) {
	for i, k := range keys {
		keys[i] = C(bits.ReverseBytes64(uint64(k)) >> (64 - 8*unsafe.Sizeof(k)))
	}
}
