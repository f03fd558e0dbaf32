package host

import (
	"math/bits"
	"slices"

	"github.com/blocksort/blocksort/internal/bz/reference"
)

// A symbolCoder turns a last column into symbols. Only the first byte of each run of equal bytes, its head, goes through
// move-to-front. The others would give zeros, so the distance between two heads gives the digits of a zero run.
type symbolCoder struct {
	symbols []uint16
	heads   [chunkBytes]byte   // those of one chunk of the column
	offsets [chunkBytes]uint16 // of those heads in their chunk
}

// chunkBytes is how much of the column goes through all steps at once, which keeps it in the nearest cache.
const chunkBytes = 2048

// fewDigits is how many digits of a zero run are written at once, with no loop.
const fewDigits = 4

// digitsOfDistance has the digits of the zero run between two heads, for each distance that needs at most fewDigits.
var digitsOfDistance = func() (table [2 << fewDigits][fewDigits]uint16) {
	for distance := range table {
		copy(table[distance][:], reference.AppendZeroRun(nil, distance-1))
	}
	return table
}()

// code returns the symbols of a column, including the end-of-block symbol. They are valid until the next call.
func (s *symbolCoder) code(column, alphabet []byte) []uint16 {
	var list mtfList
	copy(list[:], alphabet)
	s.symbols = resized(s.symbols, len(column)+fewDigits)
	symbols := s.symbols[:0]
	lastHead := -1 // as an offset in the current chunk; the list's first value counts as a head before the column
	for chunk := range slices.Chunk(column, chunkBytes) {
		count := s.findHeads(chunk, list[0])
		list.encode(s.heads[:count])
		symbols = appendSymbols(symbols, s.heads[:count], s.offsets[:count], lastHead)
		if count > 0 {
			lastHead = int(s.offsets[count-1])
		}
		lastHead -= len(chunk)
	}
	return append(reference.AppendZeroRun(symbols, -lastHead-1), uint16(len(alphabet)+1))
}

// findHeads fills s.heads and s.offsets from a chunk that follows the byte `previous`, and returns their number.
func (s *symbolCoder) findHeads(chunk []byte, previous byte) int {
	count := uint(0)
	for offset, value := range chunk {
		s.heads[count%chunkBytes] = value
		s.offsets[count%chunkBytes] = uint16(offset)
		if value != previous {
			count++
		}
		previous = value
	}
	return int(count)
}

// appendSymbols appends, for each head, the zero run before it and the symbol of its move-to-front index. symbols must
// have room for those and for fewDigits more.
func appendSymbols(symbols []uint16, indices []byte, offsets []uint16, lastHead int) []uint16 {
	count := len(symbols)
	symbols = symbols[:cap(symbols)]
	for i, offset := range offsets[:len(indices)] {
		distance := uint(int(offset) - lastHead)
		lastHead = int(offset)
		if distance < uint(len(digitsOfDistance)) {
			*(*[fewDigits]uint16)(symbols[count:]) = digitsOfDistance[distance]
			count += bits.Len(distance) - 1
		} else {
			count = len(reference.AppendZeroRun(symbols[:count], int(distance)-1))
		}
		symbols[count] = uint16(indices[i]) + 1
		count++
	}
	return symbols[:count]
}
