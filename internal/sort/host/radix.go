package host

import (
	"math/bits"
	"slices"

	"github.com/blocksort/blocksort/internal/sort/key"
	"github.com/blocksort/blocksort/internal/workers"
)

// The radix sort is stable, and moves entries back and forth between the caller's arrays and spare ones of the same
// length. It partitions a range by its most significant digit (MSD) until the parts fit a core's cache, and sorts those
// from the least significant digit (LSD) up. Throughout, `width` is the number of low bits in which a range's codes may
// still differ.

const (
	digitBits   = 8
	digitValues = 1 << digitBits
	// insertionLen is the length up to which an insertion sort is faster than a pass with its 256 counters.
	insertionLen = 40
	// cachedLen is the length up to which a range and its spare stay in a core's cache.
	cachedLen = 1 << 17
	// leastTurns limits what one thread sorts in one go to a 32nd of a long range, so other calls soon get the thread.
	leastTurns = 32
	// entriesPerCheck is about how many entries of short parts are sorted between two checks for cancellation.
	entriesPerCheck = 1 << 10
)

// columns are codes and their values. For keys alone V is an empty struct, and moving it costs nothing.
type columns[C key.Code, V any] struct {
	codes  []C
	values []V
}

func (c columns[C, V]) slice(start, end int) columns[C, V] {
	return columns[C, V]{c.codes[start:end], c.values[start:end]}
}

// A subarray is a range that is being sorted. Its entries are in `from`, and `to` is the same range of the other
// arrays. Every method that sorts a subarray leaves the entries in the caller's arrays.
type subarray[C key.Code, V any] struct {
	from, to columns[C, V]
	inSpare  bool // `from` is part of the spare arrays
}

func (s subarray[C, V]) slice(start, end int) subarray[C, V] {
	return subarray[C, V]{s.from.slice(start, end), s.to.slice(start, end), s.inSpare}
}

// afterPass returns the subarray as it is once a pass has moved its entries to the other arrays.
func (s subarray[C, V]) afterPass() subarray[C, V] { return subarray[C, V]{s.to, s.from, !s.inSpare} }

// copyBack copies the entries to the caller's arrays, unless they are there already.
func (s subarray[C, V]) copyBack() {
	if s.inSpare {
		copy(s.to.codes, s.from.codes)
		copy(s.to.values, s.from.values)
	}
}

func (s subarray[C, V]) copyBackInParallel(w *workers.Team) {
	w.EachChunk(len(s.from.codes), func(_, start, end int) { s.slice(start, end).copyBack() })
}

// eachPart is the function eachPart for a subarray. After a cancellation the short parts are only copied back.
func (s subarray[C, V]) eachPart(w *workers.Team, bounds []int, withTeam, onOneThread func(start, end int)) {
	eachPart(w, bounds, withTeam, onOneThread, func(start, end int) { s.slice(start, end).copyBack() })
}

// eachPart sorts the part between each two bounds. For each long part in turn it calls withTeam, which uses all
// threads. It then divides the short parts among the threads, which call onOneThread, or after a cancellation skip.
func eachPart(w *workers.Team, bounds []int, withTeam, onOneThread, skip func(start, end int)) {
	parts := len(bounds) - 1
	n := bounds[parts] - bounds[0]
	longest := max(cachedLen, n/max(leastTurns, 2*w.Threads()))
	for i := range parts {
		if length := bounds[i+1] - bounds[i]; length > longest {
			withTeam(bounds[i], bounds[i+1])
			n -= length
		}
	}
	// Tiny parts are handled in groups, since checking the context would cost nearly as much as sorting one.
	perGroup := max(1, parts/(1+n/entriesPerCheck))
	w.Each((parts+perGroup-1)/perGroup, n, func(group int) {
		cancelled := w.Err() != nil
		for i := group * perGroup; i < min((group+1)*perGroup, parts); i++ {
			switch start, end := bounds[i], bounds[i+1]; {
			case end-start > longest: // sorted above
			case cancelled:
				skip(start, end)
			default:
				onOneThread(start, end)
			}
		}
	})
}

// sortParts sorts the part between each two bounds.
func (s subarray[C, V]) sortParts(w *workers.Team, bounds []int, width int) {
	s.eachPart(w, bounds,
		func(start, end int) { s.slice(start, end).sortInParallel(w, width) },
		func(start, end int) { s.slice(start, end).sort(w, width) })
}

// sort sorts the subarray on one thread. After a cancellation it only copies a long subarray back.
func (s subarray[C, V]) sort(w *workers.Team, width int) {
	switch n := len(s.from.codes); {
	case n <= insertionLen:
		s.insertionSort()
	case width == 0 || n >= workers.MinElements && w.Err() != nil:
		s.copyBack()
	case n <= cachedLen && width <= bits.Len(uint(n))+2*digitBits:
		// sortLSD makes a pass for each digit of the width, and sortMSD reaches tiny parts after one for each digit of
		// n. sortLSD is chosen unless it needs over two passes more.
		s.sortLSD(width)
	default:
		s.sortMSD(w, width)
	}
}

// sortLSD makes a pass for each digit that varies, from the lowest up.
func (s subarray[C, V]) sortLSD(width int) {
	for shift := 0; shift < width; shift += digitBits {
		var places counters
		if varying := count(s.from.codes, shift, s.from.codes[0], &places); uint8(varying>>shift) == 0 {
			continue
		}
		scan(places[:])
		scatter(s.from, s.to, shift, &places)
		s = s.afterPass()
	}
	s.copyBack()
}

// sortMSD partitions the subarray by its top digit, and sorts each part.
func (s subarray[C, V]) sortMSD(w *workers.Team, width int) {
	var places counters
	n, shift := len(s.from.codes), max(width-digitBits, 0)
	varying := count(s.from.codes, shift, s.from.codes[0], &places)
	if realWidth := bits.Len64(uint64(varying)); realWidth < width {
		s.sort(w, realWidth)
		return
	}
	scan(places[:])
	scatter(s.from, s.to, shift, &places)
	parts := s.afterPass()

	// Each digit's next place is now the end of its part. Consecutive short parts are left to one insertion sort, in
	// which no entry has far to move.
	start, firstUnsorted := 0, 0
	for _, end := range &places {
		if end-start > insertionLen {
			parts.slice(firstUnsorted, start).insertionSort()
			parts.slice(start, end).sort(w, shift)
			firstUnsorted = end
		}
		start = end
	}
	parts.slice(firstUnsorted, n).insertionSort()
}

// sortInParallel is sortMSD on all of the team's threads. Each counts and scatters one chunk of the subarray.
func (s subarray[C, V]) sortInParallel(w *workers.Team, width int) {
	n, shift := len(s.from.codes), max(width-digitBits, 0)
	if width == 0 || w.Err() != nil {
		s.copyBackInParallel(w)
		return
	}
	places, varying := make([]counters, w.Chunks(n)), make([]C, w.Chunks(n))
	w.EachChunk(n, func(chunk, start, end int) {
		varying[chunk] = count(s.from.codes[start:end], shift, s.from.codes[0], &places[chunk])
	})
	if realWidth := bits.Len64(uint64(slices.Max(varying))); realWidth < width {
		s.sortInParallel(w, realWidth)
		return
	}
	var bounds [digitValues + 1]int
	scanChunks(places, bounds[:])
	w.EachChunk(n, func(chunk, start, end int) { scatter(s.from.slice(start, end), s.to, shift, &places[chunk]) })
	s.afterPass().sortParts(w, bounds[:], shift)
}

// counters have a number for each value of a digit. At first it is how many codes have that value. After a scan it is
// the place to which the next such entry goes.
type counters [digitValues]int

// scan replaces counts by their exclusive prefix sum.
func scan(counts []int) {
	sum := 0
	for digit, count := range counts {
		counts[digit] = sum
		sum += count
	}
}

// scanChunks is scan for the counters of consecutive chunks. Among entries with the same digit, those of earlier chunks
// get the earlier places. It scans the first len(bounds)-1 digits, and stores where each one's part ends in bounds[1:].
func scanChunks(chunks []counters, bounds []int) {
	sum := 0
	for digit := range len(bounds) - 1 {
		for chunk := range chunks {
			count := chunks[chunk][digit]
			chunks[chunk][digit] = sum
			sum += count
		}
		bounds[digit+1] = sum
	}
}

// count counts the values of the digit at a shift. It returns the bits in which any code differs from the reference.
func count[C key.Code](codes []C, shift int, reference C, counts *counters) (varying C) {
	for _, code := range codes {
		counts[uint8(uint64(code)>>(shift&63))]++ // the mask spares the compiler a check for a shift of over 63
		varying |= code ^ reference
	}
	return varying
}

// scatter moves each entry to the next place for its digit.
func scatter[C key.Code, V any](from, to columns[C, V], shift int, places *counters) {
	values, toValues := from.values[:len(from.codes)], to.values[:len(to.codes)] // this saves two bounds checks in the loop
	for i, code := range from.codes {
		next := &places[uint8(uint64(code)>>(shift&63))]
		place := *next
		*next = place + 1
		to.codes[place], toValues[place] = code, values[i]
	}
}

func (s subarray[C, V]) insertionSort() {
	codes, values := s.from.codes, s.from.values[:len(s.from.codes)]
	for next := 1; next < len(codes); next++ {
		code, value := codes[next], values[next]
		at := next
		for ; at > 0 && codes[at-1] > code; at-- {
			codes[at], values[at] = codes[at-1], values[at-1]
		}
		codes[at], values[at] = code, value
	}
	s.copyBack()
}
