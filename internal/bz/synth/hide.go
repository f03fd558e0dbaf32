package synth

import (
	"bytes"
	"fmt"
	"math/bits"

	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/bz/reference"
)

// HidingStreams returns a good block whose Huffman codes spell out n valid streams, end to end.
func HidingStreams(n int) *BlockSpec { return hideInSymbols(bytes.Repeat(hideableStream(), n)) }

// Magics returns n block magic numbers, end to end.
func Magics(n int) []byte { return repeatMagic(format.BlockMagic, n) }

func repeatMagic(magic uint64, n int) []byte {
	var w format.BitWriter
	w.WriteBits(magic, format.MagicBits)
	return bytes.Repeat(w.Bytes(), n)
}

// HidingMagics returns a good block whose Huffman codes spell out n block magic numbers.
func HidingMagics(n int) *BlockSpec { return hideInSymbols(Magics(n)) }

// hideInSymbols returns a block whose Huffman codes spell out payload. It has 256 codes of 8 bits, so each symbol is
// written as itself. The payload must not hold 0xff, which is the end-of-block symbol.
func hideInSymbols(payload []byte) *BlockSpec {
	var symbols []uint16
	for _, b := range fmt.Appendf(nil, "%s%s%s", Text(1, 100), payload, Text(2, 100)) {
		symbols = append(symbols, uint16(b))
	}
	return FromSymbols(reference.FirstBytes(254), symbols, 50).FlatTables(8)
}

// hideableStream returns a valid stream that does not hold 0xff.
func hideableStream() []byte {
	for seed := uint64(0); ; seed++ {
		if stream := Blocks(Text(seed, 30)); !bytes.Contains(stream, []byte{0xff}) {
			return stream
		}
	}
}

// hideInSelectors returns a block whose surplus selectors spell magic, so many times.
func hideInSelectors(magic uint64, times int) *BlockSpec {
	b := textBlock(1, 500).FitTables(format.MaxTables)
	indices := reference.MTF(b.Selectors)
	for range times {
		// Selectors are written in unary, as ones and then a zero. Cut the magic number, and one more zero, into those.
		for word, left := magic<<(64-format.MagicBits), format.MagicBits+1; left > 0; {
			ones := bits.LeadingZeros64(^word)
			indices = append(indices, byte(ones))
			word <<= ones + 1
			left -= ones + 1
		}
	}
	reference.InverseMTF(indices, indices)
	b.Selectors = indices
	return b
}

// hideInMap returns a block of n bytes whose symbol map starts with a magic number. Its first 16 bits say which rows of
// the map are present, and the other 32 are the first two rows, which the later rows repeat.
func hideInMap(magic uint64, n int) *BlockSpec {
	present, rows := uint16(magic>>32), []uint16{uint16(magic >> 16), uint16(magic)}
	var alphabet []byte
	for value := range 256 {
		if present<<(value/16)&0x8000 == 0 {
			continue
		}
		row := bits.OnesCount16(present >> (16 - value/16)) // how many rows are present before this value's
		if rows[row%len(rows)]<<(value%16)&0x8000 != 0 {
			alphabet = append(alphabet, byte(value))
		}
	}
	return symbolBlock(alphabet, n)
}
