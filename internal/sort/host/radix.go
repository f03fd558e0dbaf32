package host

import (
	"math/bits"
	"slices"

	"github.com/blocksort/blocksort/internal/sort/key"
	"github.com/blocksort/blocksort/internal/workers"
)

const (
	digitBits = 8
	digits    = 1 << digitBits
	// insertionLen is the length up to which insertion beats a pass over all the digits' counters.
	insertionLen = 40
	// cachedLen is the length up to which a range and its spare stay in a core's cache.
	cachedLen = 1 << 17
	// leastTurns bounds how much of a range one thread sorts before other calls get their turn.
	leastTurns = 32
)

// columns are codes and their values. For keys alone V is empty, and moving it costs nothing.
type columns[C key.Code, V any] struct {
	codes  []C
	values []V
}

func (c columns[C, V]) slice(start, end int) columns[C, V] {
	return columns[C, V]{c.codes[start:end], c.values[start:end]}
}

// A span is a range that is being sorted. It lies in `from`, and `to` is the same range of the other array.
type span[C key.Code, V any] struct {
	from, to columns[C, V]
	away     bool // `from` is the spare array
}

func (s span[C, V]) slice(start, end int) span[C, V] {
	return span[C, V]{s.from.slice(start, end), s.to.slice(start, end), s.away}
}

func (s span[C, V]) moved() span[C, V] { return span[C, V]{s.to, s.from, !s.away} }

func (s span[C, V]) bringHome() {
	if s.away {
		copy(s.to.codes, s.from.codes)
		copy(s.to.values, s.from.values)
	}
}

// sortParts sorts the part between each two bounds. A long one gets all the threads, and each of the others one.
func (s span[C, V]) sortParts(w *workers.Team, bounds []int, width int) {
	n, parts := len(s.from.codes), len(bounds)-1
	longest := max(cachedLen, n/max(leastTurns, 2*w.Threads()))
	for i := range parts {
		if length := bounds[i+1] - bounds[i]; length > longest {
			s.slice(bounds[i], bounds[i+1]).sortInParallel(w, width)
			n -= length
		}
	}
	w.Each(parts, n, func(i int) {
		if bounds[i+1]-bounds[i] <= longest {
			s.slice(bounds[i], bounds[i+1]).sort(w, width)
		}
	})
}

// sort is a stable radix sort, on one thread, of codes that differ only in their low `width` bits. It partitions from
// the top digit down until a range fits the cache. After a cancellation it only brings the elements home.
func (s span[C, V]) sort(w *workers.Team, width int) {
	switch n := len(s.from.codes); {
	case n <= insertionLen:
		s.finishByInsertion()
	case width == 0 || n >= workers.MinElements && w.Err() != nil:
		s.bringHome()
	case n <= cachedLen && width <= bits.Len(uint(n))+2*digitBits:
		s.sortUpwards(width)
	default:
		s.partition(w, width)
	}
}

// sortUpwards sorts by each digit, from the lowest up.
func (s span[C, V]) sortUpwards(width int) {
	for shift := 0; shift < width; shift += digitBits {
		var places counters
		if varying := count(s.from.codes, shift, s.from.codes[0], &places); uint8(varying>>shift) == 0 {
			continue
		}
		places.toStarts()
		scatter(s.from, s.to, shift, &places)
		s = s.moved()
	}
	s.bringHome()
}

// partition deals the range out by its top digit, and sorts each part.
func (s span[C, V]) partition(w *workers.Team, width int) {
	var ends counters
	n, shift := len(s.from.codes), max(width-digitBits, 0)
	if used := bits.Len64(uint64(count(s.from.codes, shift, s.from.codes[0], &ends))); used < width {
		s.sort(w, used)
		return
	}
	ends.toStarts()
	scatter(s.from, s.to, shift, &ends)

	// Short parts are sorted together with their neighbours, by one insertion in which no element has far to go.
	dealt, start, short := s.moved(), 0, 0
	for _, end := range &ends {
		if end-start > insertionLen {
			dealt.slice(short, start).finishByInsertion()
			dealt.slice(start, end).sort(w, shift)
			short = end
		}
		start = end
	}
	dealt.slice(short, n).finishByInsertion()
}

// sortInParallel is sort with a stretch of the range for each thread.
func (s span[C, V]) sortInParallel(w *workers.Team, width int) {
	n, shift := len(s.from.codes), max(width-digitBits, 0)
	if width == 0 || w.Err() != nil {
		w.EachChunk(n, func(_, start, end int) { s.slice(start, end).bringHome() })
		return
	}
	places, varying := make([]counters, w.Chunks(n)), make([]C, w.Chunks(n))
	w.EachChunk(n, func(part, start, end int) {
		varying[part] = count(s.from.codes[start:end], shift, s.from.codes[0], &places[part])
	})
	if used := bits.Len64(uint64(slices.Max(varying))); used < width {
		s.sortInParallel(w, used)
		return
	}

	var bounds [digits + 1]int
	for digit := range digits {
		sum := bounds[digit]
		for part := range places {
			places[part][digit], sum = sum, sum+places[part][digit]
		}
		bounds[digit+1] = sum
	}
	w.EachChunk(n, func(part, start, end int) { scatter(s.from.slice(start, end), s.to, shift, &places[part]) })
	s.moved().sortParts(w, bounds[:], shift)
}

// counters have a count for each digit, and then the digit's next place.
type counters [digits]int

func (c *counters) toStarts() {
	sum := 0
	for digit, count := range c {
		c[digit], sum = sum, sum+count
	}
}

// count adds up the digits at a shift, and returns the bits in which any code differs from the reference.
func count[C key.Code](codes []C, shift int, reference C, counts *counters) (varying C) {
	for _, code := range codes {
		counts[uint8(uint64(code)>>(shift&63))]++
		varying |= code ^ reference
	}
	return varying
}

func scatter[C key.Code, V any](from, to columns[C, V], shift int, places *counters) {
	values, toValues := from.values[:len(from.codes)], to.values[:len(to.codes)]
	for i, code := range from.codes {
		next := &places[uint8(uint64(code)>>(shift&63))]
		place := *next
		*next = place + 1
		to.codes[place], toValues[place] = code, values[i]
	}
}

func (s span[C, V]) finishByInsertion() {
	codes, values := s.from.codes, s.from.values[:len(s.from.codes)]
	for next := 1; next < len(codes); next++ {
		code, value, at := codes[next], values[next], next
		for ; at > 0 && codes[at-1] > code; at-- {
			codes[at], values[at] = codes[at-1], values[at-1]
		}
		codes[at], values[at] = code, value
	}
	s.bringHome()
}
