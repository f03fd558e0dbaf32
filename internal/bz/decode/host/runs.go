package host

import (
	"slices"

	"github.com/blocksort/blocksort/internal/bz/format"
)

// ExpandRuns appends text to dst with its byte runs expanded: after four equal
// bytes comes a count of further copies. It is an error for text to end before a count.
func ExpandRuns(dst, text []byte) ([]byte, error) {
	var last byte
	equal := 0
	for _, b := range text {
		if equal == format.RunThreshold {
			dst = appendCopies(dst, last, int(b))
			equal = 0
			continue
		}
		if b != last {
			last, equal = b, 0
		}
		equal++
		dst = append(dst, b)
	}
	if equal == format.RunThreshold {
		return nil, errRunCount
	}
	return dst, nil
}

func appendCopies(dst []byte, b byte, n int) []byte {
	dst = slices.Grow(dst, n)
	for range n {
		dst = append(dst, b)
	}
	return dst
}
