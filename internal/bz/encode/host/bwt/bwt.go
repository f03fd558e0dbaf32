// Package bwt is the forward Burrows-Wheeler transform on the CPU.
package bwt

import (
	"bytes"
	"slices"
)

const byteValues = 256

// A Sorter transforms one text at a time, and keeps its memory for the next. The zero value is ready for use.
type Sorter struct {
	text  text
	rows  []uint32
	spare []uint32
}

// Transform is reference.BWT, into dst[:len(src)]. src has at most format.MaxLength bytes.
func (s *Sorter) Transform(dst, src []byte) (origin int) {
	period := shortestPeriod(src)
	if period <= 1 {
		copy(dst, src)
		return 0
	}
	s.text.load(src[:period])
	s.rows = resized(s.rows, period+1)
	s.sortSeedsByInduction()
	s.text.induce(s.rows)
	origin = s.text.lastColumn(dst[:period], s.rows)

	// Each rotation of one period stands for so many equal rotations of the whole text.
	copies := len(src) / period
	if copies > 1 {
		for row := period - 1; row >= 0; row-- {
			fill(dst[row*copies:][:copies], dst[row])
		}
	}
	return origin * copies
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
func resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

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
