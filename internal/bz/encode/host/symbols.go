package host

import (
	"math/bits"
	"slices"

	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/bz/reference"
)

const (
	// symbolSlots is the length of an array that is indexed by a symbol. It is a power of two, so that a mask can stand in
	// for a bounds check.
	symbolSlots = 512
	// filler makes the last symbol group whole. It takes no bits in any table.
	filler = symbolSlots - 1
)

type symbolGroup [format.GroupSize]uint16

func groupOf(symbols []uint16, g int) *symbolGroup {
	return (*symbolGroup)(symbols[g*format.GroupSize:])
}

// padded appends fillers up to the end of a symbol group.
func padded(symbols []uint16) []uint16 {
	for len(symbols)%format.GroupSize != 0 {
		symbols = append(symbols, filler)
	}
	return symbols
}

// A symbolCoder turns a last column into symbols. Only the first byte of each run of equal bytes, its head, goes through
// move-to-front. The others would give zeros, so the distance between two heads gives the digits of a zero run.
type symbolCoder struct {
	symbols []uint16
	heads   heads
}

// heads holds those of one chunk of the column. The assembly may write a word past them.
type heads struct {
	values  [chunkBytes + wordBytes]byte
	offsets [chunkBytes + wordBytes]uint16 // in the chunk
}

// chunkBytes is how much of the column goes through all steps at once, which keeps it in the nearest cache.
const chunkBytes = 8192

// digitsOf has the bits of each byte as symbols, lowest first. The digits of the zero run between two heads are the bits
// of their distance, without the highest.
var digitsOf = func() (table [byteValues][8]uint16) {
	for value := range table {
		for bit := range table[value] {
			table[value][bit] = uint16(value >> bit & 1)
		}
	}
	return table
}()

// code returns the symbols of a column, including the end-of-block symbol. They are valid until the next call.
func (s *symbolCoder) code(column, alphabet []byte) []uint16 {
	list := newMTFList(alphabet)
	s.symbols = resized(s.symbols, len(column)+format.GroupSize)
	written := 0
	lastHead := -1 // as an offset in the current chunk; the list's first value counts as a head before the column
	for chunk := range slices.Chunk(column, chunkBytes) {
		count := findHeads(&s.heads, chunk, list[0])
		moveToFront(&list, s.heads.values[:count])
		written += writeSymbols(s.symbols[written:], s.heads.values[:count], s.heads.offsets[:count], lastHead)
		if count > 0 {
			lastHead = int(s.heads.offsets[count-1])
		}
		lastHead -= len(chunk)
	}
	return append(reference.AppendZeroRun(s.symbols[:written], -lastHead-1), uint16(len(alphabet)+1))
}

// findHeadsGo fills h from a chunk that follows the byte `previous`, and returns the number of heads.
func findHeadsGo(h *heads, chunk []byte, previous byte) (count int) {
	for offset, value := range chunk {
		h.values[count&(chunkBytes-1)] = value
		h.offsets[count&(chunkBytes-1)] = uint16(offset)
		count += oneIf(value != previous)
		previous = value
	}
	return count
}

// writeSymbolsGo writes, for each head, the zero run before it and the symbol of its move-to-front index. It returns the
// number of symbols, and may write eight more.
func writeSymbolsGo(symbols []uint16, indices []byte, offsets []uint16, lastHead int) (count int) {
	for i, offset := range offsets[:len(indices)] {
		distance := uint(int(offset) - lastHead)
		lastHead = int(offset)
		for ; distance >= byteValues; distance /= byteValues {
			count += copy(symbols[count:], digitsOf[byte(distance)][:])
		}
		*(*[8]uint16)(symbols[count:]) = digitsOf[distance]
		count += bits.Len(distance)
		symbols[count-1] = uint16(indices[i]) + 1
	}
	return count
}
