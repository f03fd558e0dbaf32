package synth

import (
	"bytes"

	"github.com/blocksort/blocksort/internal/bz/format"
)

// HidingStreams returns a good block whose Huffman codes spell out n valid streams, end to end.
func HidingStreams(n int) *BlockSpec { return hideInSymbols(bytes.Repeat(hideableStream(), n)) }

// Magics returns n block magic numbers, end to end.
func Magics(n int) []byte {
	var w format.BitWriter
	w.WriteBits(format.BlockMagic, format.MagicBits)
	return bytes.Repeat(w.Bytes(), n)
}

// HidingMagics returns a good block whose Huffman codes spell out n block magic numbers.
func HidingMagics(n int) *BlockSpec { return hideInSymbols(Magics(n)) }
