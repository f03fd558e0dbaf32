package host

import (
	"github.com/blocksort/blocksort/internal/sort/key"
	"github.com/blocksort/blocksort/internal/workers"
)

// -0 equals +0, and all NaNs count as equal, but their codes differ. A radix sort would order them by their codes, where
// a stable sort must leave them in the order of the input. So if the keys have zeros of both signs, or different NaNs, one
// more pass comes first. It partitions the entries stably into the NaNs, the negative numbers, the zeros and the positive
// numbers, and only the two parts of ordinary numbers are then sorted. This takes no memory beyond the spare arrays.

// A codeRange is the least and the greatest of some codes.
type codeRange[C key.Code] struct{ least, greatest C }

func emptyRange[C key.Code]() codeRange[C] { return codeRange[C]{least: ^C(0)} }

func (r codeRange[C]) join(other codeRange[C]) codeRange[C] {
	return codeRange[C]{min(r.least, other.least), max(r.greatest, other.greatest)}
}

// varies reports whether there are different codes in the range.
func (r codeRange[C]) varies() bool { return r.least < r.greatest }

// encode replaces keys by their codes. It reports whether some keys that are equal have got different codes.
func encode[C key.Code](w *workers.Team, m key.Map[C], keys []C) (equalKeysDiffer bool) {
	if m.Identity() {
		return false
	}
	found := make([]struct{ nans, zeros codeRange[C] }, w.Chunks(len(keys)))
	w.EachChunk(len(keys), func(chunk, start, end int) {
		found[chunk].nans, found[chunk].zeros = encodeChunk(m, keys[start:end])
	})
	nans, zeros := emptyRange[C](), emptyRange[C]()
	for _, chunk := range found {
		nans, zeros = nans.join(chunk.nans), zeros.join(chunk.zeros)
	}
	return nans.varies() || zeros.varies()
}

func encodeChunk[C key.Code](m key.Map[C], keys []C) (nans, zeros codeRange[C]) {
	nans, zeros = emptyRange[C](), emptyRange[C]()
	for i, bits := range keys {
		code := m.Encode(bits)
		keys[i] = code
		switch {
		case m.IsNaN(code):
			nans = nans.join(codeRange[C]{code, code})
		case m.IsZero(code):
			zeros = zeros.join(codeRange[C]{code, code})
		}
	}
	return nans, zeros
}

// decode undoes encode.
func decode[C key.Code](w *workers.Team, m key.Map[C], codes []C) {
	if m.Identity() {
		return
	}
	w.EachChunk(len(codes), func(_, start, end int) {
		for i := start; i < end; i++ {
			codes[i] = m.Decode(codes[i])
		}
	})
}

// A classSorter sorts floats with that extra pass, whose digit is a code's class.
type classSorter[C key.Code, V any] struct {
	workers *workers.Team
	key.Map[C]
	width int
}

// sortParts is the counterpart of subarray.sortParts, for a subarray that is in the caller's arrays.
func (c classSorter[C, V]) sortParts(s subarray[C, V], bounds []int) {
	s.eachPart(c.workers, bounds,
		func(start, end int) { c.sortInParallel(s.slice(start, end)) },
		func(start, end int) { c.sort(s.slice(start, end)) })
}

func (c classSorter[C, V]) sort(s subarray[C, V]) {
	if len(s.from.codes) <= insertionLen {
		c.insertionSort(s.from)
		return
	}
	var places [key.Classes]int
	c.count(s.from.codes, places[:])
	scan(places[:])
	c.scatter(s.from, s.to, places[:])
	start := 0
	for _, end := range places {
		if start < end {
			c.sortClass(s.afterPass().slice(start, end))
		}
		start = end
	}
}

func (c classSorter[C, V]) sortInParallel(s subarray[C, V]) {
	w, n := c.workers, len(s.from.codes)
	if w.Err() != nil {
		s.copyBack()
		return
	}
	places := make([]counters, w.Chunks(n))
	var bounds [key.Classes + 1]int
	w.EachChunk(n, func(chunk, start, end int) { c.count(s.from.codes[start:end], places[chunk][:]) })
	scanChunks(places, bounds[:])
	w.EachChunk(n, func(chunk, start, end int) { c.scatter(s.from.slice(start, end), s.to, places[chunk][:]) })
	classes := s.afterPass()
	classes.eachPart(w, bounds[:],
		func(start, end int) { c.sortClassInParallel(classes.slice(start, end)) },
		func(start, end int) { c.sortClass(classes.slice(start, end)) })
}

// insertionSort needs no extra pass, since it can compare canonical codes.
func (c classSorter[C, V]) insertionSort(entries columns[C, V]) {
	m, codes, values := c.Map, entries.codes, entries.values
	for next := 1; next < len(codes); next++ {
		for at := next; at > 0 && m.Canonical(codes[at-1]) > m.Canonical(codes[at]); at-- {
			codes[at-1], codes[at] = codes[at], codes[at-1]
			values[at-1], values[at] = values[at], values[at-1]
		}
	}
}

// sortClass sorts entries whose keys are of one class.
func (c classSorter[C, V]) sortClass(s subarray[C, V]) {
	if c.allEqual(s.from.codes) {
		s.copyBack()
	} else {
		s.sort(c.workers, c.width)
	}
}

func (c classSorter[C, V]) sortClassInParallel(s subarray[C, V]) {
	if c.allEqual(s.from.codes) {
		s.copyBackInParallel(c.workers)
	} else {
		s.sortInParallel(c.workers, c.width)
	}
}

// allEqual reports whether codes of one class need no sorting, because they are NaNs or zeros.
func (c classSorter[C, V]) allEqual(codes []C) bool {
	return len(codes) == 0 || c.IsNaN(codes[0]) || c.IsZero(codes[0])
}

func (c classSorter[C, V]) count(codes []C, counts []int) {
	starts := c.ClassStarts()
	for _, code := range codes {
		counts[starts.Class(code)]++
	}
}

func (c classSorter[C, V]) scatter(from, to columns[C, V], places []int) {
	starts := c.ClassStarts()
	for i, code := range from.codes {
		next := &places[starts.Class(code)]
		place := *next
		*next = place + 1
		to.codes[place], to.values[place] = code, from.values[i]
	}
}
