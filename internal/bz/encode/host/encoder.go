package host

import (
	"github.com/blocksort/blocksort/internal/bz/encode/host/bwt"
	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/bz/reference"
)

// An Encoder encodes one block at a time. It keeps its memory, which is in proportion to the longest block so far, for
// the next. The zero value is ready for use.
type Encoder struct {
	sorter  bwt.Sorter
	column  []byte
	symbols symbolCoder
	search  tableSearch
}

// Encode returns the bits of a block that is not empty, from its magic number on and padded with zeros to a whole byte,
// and their number. It reuses the memory of dst.
func (e *Encoder) Encode(dst []byte, b Block) (out []byte, bits int) {
	e.column = resized(e.column, len(b.Text))
	header := format.Header{CRC: b.CRC, Origin: e.sorter.Transform(e.column, b.Text)}
	header.Alphabet = reference.WithoutMagic(e.sorter.Alphabet())
	symbols := e.symbols.code(e.column, header.Alphabet)
	symbolBits := e.search.fit(&header, symbols)
	return pack(dst, &header, padded(symbols), symbolBits)
}

// BWT is reference.BWT, into dst[:len(text)]. The text has at most format.MaxLength bytes.
func (e *Encoder) BWT(dst, text []byte) (origin int) { return e.sorter.Transform(dst, text) }

// resized returns a slice of n elements with any values. It reuses the memory of s if that is enough.
func resized[T any](s []T, n int) []T {
	if n > cap(s) {
		const spare = 2 * mostPieceText // a stream's blocks differ in length by their overhangs
		return make([]T, n, n+spare)
	}
	return s[:n]
}
