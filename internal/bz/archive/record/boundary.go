package record

import "bytes"

// A BoundaryFinder finds the start of a record after a cut in the output, without seeing the bytes before the cut. Two
// readers that share a cut thus agree on one boundary.
//
// The boundary is the end of the first occurrence of the delimiter that lies after the cut, and that no earlier occurrence
// overlaps. Such an occurrence is certain to be a delimiter. If the delimiter can overlap itself, an occurrence just after
// the cut might be overlapped by one that cannot be seen, and so it does not count.
//
// The search is that of Knuth, Morris and Pratt, which keeps no bytes from one call to the next.
type BoundaryFinder struct {
	delimiter string
	borders   []int // for each length of a prefix of the delimiter, the longest shorter prefix that also ends it

	seen        int64 // how many bytes since the cut
	matched     int   // how many bytes of the delimiter they end with
	certainFrom int64 // an occurrence that starts before this may be overlapped
}

// NewBoundaryFinder returns a finder that stands at a cut. The delimiter must not be empty.
func NewBoundaryFinder(delimiter string) *BoundaryFinder {
	f := &BoundaryFinder{delimiter: delimiter, borders: make([]int, len(delimiter)+1)}
	for length := 2; length <= len(delimiter); length++ {
		f.borders[length] = f.step(f.borders[length-1], delimiter[length-1])
	}
	if f.borders[len(delimiter)] > 0 {
		f.certainFrom = int64(len(delimiter) - 1)
	}
	return f
}

// step returns how much of the delimiter is matched after one more byte.
func (f *BoundaryFinder) step(matched int, next byte) int {
	for matched > 0 && next != f.delimiter[matched] {
		matched = f.borders[matched]
	}
	if next == f.delimiter[matched] {
		matched++
	}
	return matched
}

// Find takes the next bytes. It returns how many of them come before the boundary, and whether that has been reached.
func (f *BoundaryFinder) Find(data []byte) (before int, found bool) {
	for before < len(data) && !found {
		if f.matched == 0 {
			skipped := bytes.IndexByte(data[before:], f.delimiter[0])
			if skipped < 0 {
				before = len(data)
				break
			}
			before += skipped
		}
		f.matched = f.step(f.matched, data[before])
		before++
		if f.matched == len(f.delimiter) {
			end := f.seen + int64(before)
			found = end-int64(len(f.delimiter)) >= f.certainFrom
			f.certainFrom, f.matched = end, f.borders[f.matched]
		}
	}
	f.seen += int64(before)
	return before, found
}

// CaughtUp reports whether f is so far past its cut that a finder from any earlier cut, if it is still looking, will find
// the same boundary.
func (f *BoundaryFinder) CaughtUp() bool { return f.seen >= 2*int64(len(f.delimiter)-1) }
