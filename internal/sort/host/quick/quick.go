// Package quick is the host's quicksort, for keys of 4 or 8 bytes that have no values. It works in place. Its inner loops
// use AVX2 or AVX-512 where the processor has them, and each has a twin in plain Go.
package quick

import (
	"bytes"
	"math/bits"
	"slices"

	"github.com/blocksort/blocksort/internal/gpu"
)

// An Integer is what the loops sort. A key of any other type is first replaced by a code of the same width.
type Integer interface{ int32 | int64 }

const (
	// sampledLen is the length from which a pivot is the median of a sample, which costs more than a median of medians.
	sampledLen = 2048
	// keysPerSample is how many keys a range has for each one in its sample, until the sample fills the largest network.
	keysPerSample = 128
	// leastSample is the length of the shortest sample.
	leastSample = 16
)

// An openRange is keys that are not sorted yet. No key has to enter or leave the range.
type openRange[K Integer] struct {
	keys   []K
	floor  K   // no key is less; it is never the greatest K
	splits int // how often it may still be split; beyond that the pivots are bad, and slices.Sort takes over
}

func wholeRange[K Integer](keys []K) openRange[K] {
	return openRange[K]{keys, leastOf[K](), 2 * bits.Len(uint(len(keys)))}
}

func leastOf[K Integer]() K { return -1 << (8*gpu.SizeOf[K]() - 1) }

// halves returns what is left to sort once the first `lows` keys are those below the pivot.
func (r openRange[K]) halves(pivot K, lows int) (low, high openRange[K]) {
	low, high = openRange[K]{r.keys[:lows], r.floor, r.splits - 1}, openRange[K]{r.keys[lows:], pivot, r.splits - 1}
	// A half that has room for only one value is sorted.
	if pivot-1 == r.floor {
		low.keys = nil
	}
	if pivot == ^leastOf[K]() {
		high.keys = nil
	}
	return low, high
}

// Sort sorts keys on the caller's goroutine. It is for ranges that take one thread only a moment, and cannot be cancelled.
func Sort[K Integer](keys []K) { loopsOf[K]().sort(wholeRange(keys)) }

func (l *loops[K]) sort(r openRange[K]) {
	for len(r.keys) > l.fewLen {
		if r.splits == 0 {
			slices.Sort(r.keys)
			return
		}
		low, high := l.split(r)
		l.sort(low)
		r = high
	}
	if len(r.keys) < l.lanes {
		insertionSort(r.keys)
	} else {
		l.sortFew(r.keys)
	}
}

// split partitions a range of more than fewLen keys.
func (l *loops[K]) split(r openRange[K]) (low, high openRange[K]) {
	pivot, seemEqual := l.choosePivot(r)
	if seemEqual && bytes.Equal(gpu.Bytes(r.keys[1:]), gpu.Bytes(r.keys[:len(r.keys)-1])) {
		return low, high
	}
	return r.halves(pivot, l.partition(r.keys, pivot))
}

// choosePivot returns a pivot that is above the range's floor, and whether the keys that it sampled are all equal. It may
// reorder the keys.
func (l *loops[K]) choosePivot(r openRange[K]) (pivot K, seemEqual bool) {
	if len(r.keys) < sampledLen {
		if pivot := medianOfMedians(r.keys); pivot > r.floor {
			return pivot, false
		}
	}
	sample := gatherSample(r.keys, min(max(len(r.keys)/keysPerSample, leastSample), l.fewLen))
	l.sortFew(sample)

	// The keys that equal the median all go to one side. The side with fewer other keys is the better.
	pivot = sample[len(sample)/2]
	below, _ := slices.BinarySearch(sample, pivot)
	above := 0
	for sample[len(sample)-1-above] > pivot {
		above++
	}
	if pivot == r.floor || below < above {
		pivot++
	}
	return pivot, below+above == 0
}

// medianOfMedians returns Tukey's ninther.
func medianOfMedians[K Integer](keys []K) K {
	step := len(keys) / 9
	return median(
		median(keys[0], keys[3*step], keys[6*step]),
		median(keys[step], keys[4*step], keys[7*step]),
		median(keys[2*step], keys[5*step], keys[8*step]))
}

func median[K Integer](a, b, c K) K { return max(min(a, b), min(max(a, b), c)) }

// gatherSample cuts the keys into so many strides, moves one key of each to the front, and returns those. Its place in the
// stride varies, so that a period in the keys does not mislead the sample.
func gatherSample[K Integer](keys []K, count int) []K {
	const multiplier = 0xd1342543de82ef95 // of a linear congruential generator
	stride, random := len(keys)/count, uint64(len(keys))
	for i := range count {
		random = random*multiplier + 1
		offset, _ := bits.Mul64(random, uint64(stride))
		from := i*stride + int(offset)
		keys[i], keys[from] = keys[from], keys[i]
	}
	return keys[:count]
}
