package reference

import "github.com/blocksort/blocksort/internal/bz/format"

// CollapseZeros turns move-to-front indices into symbols. A run of zeros becomes the digits of its length, and any
// other index i becomes the symbol i+1.
func CollapseZeros(indices []byte) (symbols []uint16) {
	zeros := 0
	for _, index := range indices {
		if index == 0 {
			zeros++
			continue
		}
		symbols = AppendZeroRun(symbols, zeros)
		symbols = append(symbols, uint16(index)+1)
		zeros = 0
	}
	return AppendZeroRun(symbols, zeros)
}

// AppendZeroRun appends the digits of a run of n zeros. They are n in bijective base 2, with the lowest digit first:
// the symbol s, which is 0 or 1, stands for (s+1)<<k zeros when it is the run's k-th digit.
func AppendZeroRun(symbols []uint16, n int) []uint16 {
	for ; n > 0; n = (n - 1) / 2 {
		symbols = append(symbols, uint16((n-1)%2))
	}
	return symbols
}

// ExpandZeros undoes CollapseZeros. It is an error for the indices to be more than a block may hold.
func ExpandZeros(symbols []uint16) ([]byte, error) {
	indices := make([]byte, 0, len(symbols))
	digits := 0 // of the run so far
	for _, symbol := range symbols {
		var index byte
		copies := 1
		if symbol < format.RunDigits {
			copies = int(symbol+1) << digits
			digits++
		} else {
			index = byte(symbol - 1)
			digits = 0
		}
		if len(indices)+copies > format.MaxLength {
			return nil, format.ErrTooLong
		}
		indices = appendCopies(indices, index, copies)
	}
	return indices, nil
}
