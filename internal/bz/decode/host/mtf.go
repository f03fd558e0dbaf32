package host

import (
	"slices"

	"github.com/blocksort/blocksort/internal/bz/format"
)

// runDigits is the number of symbols that are digits of a zero run: 0 and 1.
const runDigits = 2

// InverseMTF undoes move-to-front coding, starting from the list 0, 1, ... 255.
// It fills dst[:len(indices)], and dst may be indices itself.
func InverseMTF(dst, indices []byte) {
	var list [256]byte
	for i := range list {
		list[i] = byte(i)
	}
	for i, index := range indices {
		dst[i] = moveToFront(list[:], int(index))
	}
}

// ExpandSymbols undoes zero runs and move-to-front coding, starting from the
// list alphabet, and returns the BWT's last column. The k-th digit s of a run
// stands for (s+1)<<k copies of the byte at the front of the list.
func ExpandSymbols(symbols []uint16, alphabet []byte) ([]byte, error) {
	list := slices.Clone(alphabet)
	var column []byte
	digit := 0
	for _, symbol := range symbols {
		copies := 1
		if symbol < runDigits {
			copies = int(symbol+1) << digit
			digit++
		} else {
			moveToFront(list, int(symbol-1))
			digit = 0
		}
		if len(column)+copies > format.MaxLength {
			return nil, errLength
		}
		column = appendCopies(column, list[0], copies)
	}
	return column, nil
}

func moveToFront(list []byte, index int) byte {
	b := list[index]
	copy(list[1:], list[:index])
	list[0] = b
	return b
}
