package reference

import (
	"slices"

	"github.com/blocksort/blocksort/internal/bz/format"
)

// Alphabet returns the byte values that occur in data, in order.
func Alphabet(data []byte) (alphabet []byte) {
	var used [byteValues]bool
	for _, b := range data {
		used[b] = true
	}
	for value := range used {
		if used[value] {
			alphabet = append(alphabet, byte(value))
		}
	}
	return alphabet
}

// WithoutMagic returns an alphabet whose symbol map does not spell a block's magic number. Hadoop splits a file wherever
// it finds one, and input can be made to put one there. While the map has one, this adds the byte value that stands at
// the last zero bit of the first. Decoders accept values that are marked and never occur.
func WithoutMagic(alphabet []byte) []byte {
	const lastZeroOfMagic = format.MagicBits - 2
	for {
		var w format.BitWriter
		format.WriteSymbolMap(&w, alphabet)
		at := 0
		for at+format.MagicBits <= w.Len() && format.Bits(w.Bytes(), at, format.MagicBits) != format.BlockMagic {
			at++
		}
		if at+format.MagicBits > w.Len() {
			return alphabet
		}
		alphabet = append(slices.Clone(alphabet), valueAtBit(alphabet, at+lastZeroOfMagic))
		slices.Sort(alphabet)
	}
}

// valueAtBit returns the byte value that a bit of the alphabet's symbol map stands for. The map's first row says which
// other rows follow, and the bit must be past it.
func valueAtBit(alphabet []byte, bit int) byte {
	var rowStarts []byte
	for _, value := range alphabet {
		rowStarts = append(rowStarts, value-value%format.MapWidth)
	}
	return slices.Compact(rowStarts)[bit/format.MapWidth-1] + byte(bit%format.MapWidth)
}
