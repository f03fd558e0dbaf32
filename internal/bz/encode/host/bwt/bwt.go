// Package bwt is the forward Burrows-Wheeler transform on the CPU.
//
// It sorts by induction, as SA-IS does. A rotation is rising if it is less than the one that starts a byte later, and
// otherwise falling (S and L in the literature). A seed is a rising rotation that follows a falling one (LMS). About three
// in ten rotations are seeds, and never more than half. The steps are:
//
//  1. Cut a periodic text down to one period, so that no two rotations are equal, and find the seeds (text.go).
//  2. Sort the seeds by comparing them (groups.go, pivot.go). That is fast on nearly all texts. On the others it gives
//     up, and SA-IS sorts them in linear time (sais.go).
//  3. Induce the order of all other rotations from that of the seeds, in two passes (induce.go).
package bwt

import (
	"bytes"
	"slices"
	"unsafe"
)

const byteValues = 256

// A Sorter transforms one text at a time, and keeps its memory for the next. The zero value is ready for use.
type Sorter struct {
	text  text
	pairs *pairTable

	// The seeds' entries are sorted in memory, with spare as scratch. After that, rows and seeds take their places.
	memory, spare []uint64
	rows          []uint32
	seeds         []uint32 // their positions, in order
}

// Transform is reference.BWT, into dst[:len(src)]. src has at most format.MaxLength bytes.
func (s *Sorter) Transform(dst, src []byte) (origin int) {
	period := shortestPeriod(src)
	if period <= 1 {
		copy(dst, src)
		s.text.findBuckets(src[:period])
		return 0
	}
	s.load(src[:period])
	if !s.sortSeedsByGroups() {
		s.sortSeedsByInduction()
	}
	origin = s.finish(dst[:period])

	// Each rotation of one period stands for so many equal rotations of the whole text.
	copies := len(src) / period
	if copies > 1 {
		for row := period - 1; row >= 0; row-- {
			fill(dst[row*copies:][:copies], dst[row])
		}
	}
	return origin * copies
}

// load takes a text that has no shorter period, and makes room to sort it.
func (s *Sorter) load(src []byte) {
	s.text.load(src)
	mostSeeds := len(src) / 2
	s.memory = resized(s.memory, mostSeeds+1+networkEntries)
	s.spare = resized(s.spare, max(mostSeeds/2, min(mostSeeds, leastForPairs))+networkEntries)
	s.rows, s.seeds = halves(s.memory)[:len(src)], halves(s.spare)[:s.text.seeds]
}

// finish gives the last column and the origin, once the seeds are sorted.
func (s *Sorter) finish(column []byte) (origin int) {
	s.text.induce(s.rows, s.seeds)
	return lastColumn(column, s.rows, rowOf(s.text.data, uint32(s.text.original)))
}

// Alphabet returns the byte values of the last text, in order.
func (s *Sorter) Alphabet() []byte {
	alphabet := make([]byte, 0, byteValues)
	for value := range byteValues {
		if s.text.bucketStart[value+1] > s.text.bucketStart[value] {
			alphabet = append(alphabet, byte(value))
		}
	}
	return alphabet
}

// shortestPeriod returns the length of the shortest string that gives the text when it is repeated a whole number of
// times. That number is a product of prime factors of the text's length, so it tries those one at a time.
func shortestPeriod(text []byte) int {
	period := len(text)
	for untried, prime := len(text), 2; untried > 1; prime++ {
		if prime*prime > untried {
			prime = untried
		}
		for ; untried%prime == 0; untried /= prime {
			if shorter := period / prime; bytes.Equal(text[:period-shorter], text[shorter:period]) {
				period = shorter
			}
		}
	}
	return period
}

// resized returns a slice of n elements with any values. It reuses the memory of s if that is enough.
func resized[T any](s []T, n int) []T {
	if n > cap(s) {
		return slices.Grow([]T(nil), n)[:n] // as long as the allocation, so that a slightly longer text needs no other
	}
	return s[:n]
}

func fill[T any](s []T, value T) {
	for i := range s {
		s[i] = value
	}
}

// oneIf compiles to code with no branch.
func oneIf(condition bool) uint32 {
	if condition {
		return 1
	}
	return 0
}

// halves returns the same memory as elements of half the size.
func halves(s []uint64) []uint32 { return unsafe.Slice((*uint32)(unsafe.Pointer(&s[0])), 2*len(s)) }
