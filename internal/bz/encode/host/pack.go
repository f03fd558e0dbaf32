package host

import (
	"encoding/binary"
	"slices"

	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/bz/reference"
)

// A codeTable has each symbol's Huffman code and its length.
type codeTable struct{ codes, lengths [symbolSlots]uint32 }

// init gives out the codes as format.Code defines them.
func (t *codeTable) init(lengths []byte) {
	var count, next [reference.LongestCode + 1]uint32
	for _, length := range lengths {
		count[length]++
	}
	for length := 1; length <= reference.LongestCode; length++ {
		next[length] = (next[length-1] + count[length-1]) << 1
	}
	for symbol, length := range lengths {
		t.codes[symbol], t.lengths[symbol] = next[length], uint32(length)
		next[length]++
	}
}

// pack writes a block, whose symbols take symbolBits, in the memory of dst. It returns the bytes and the number of bits.
func pack(dst []byte, h *format.Header, symbols []uint16, symbolBits int) (out []byte, bits int) {
	var header format.BitWriter
	header.Grow(len(h.Selectors)/2 + len(h.Lengths)*len(h.Lengths[0])/2 + 64) // usually enough
	h.Write(&header)
	bits = header.Len() + symbolBits
	size := (bits + 7) / 8
	out = slices.Grow(dst[:0], size+wordBytes)[:size+wordBytes]
	copy(out, header.Bytes())

	var tables [format.MaxTables]codeTable
	for table, lengths := range h.Lengths {
		tables[table].init(lengths)
	}
	bit := uint(header.Len())
	for g, table := range h.Selectors {
		bit = packGroup(out, bit, groupOf(symbols, g), &tables[table])
	}
	return out[:size], bits
}

// packGroupGo writes symbols at a bit of out, and returns the bit after them. It writes zeros in up to a word past that.
func packGroupGo(out []byte, bit uint, symbols *symbolGroup, table *codeTable) uint {
	pending := uint64(out[bit/8]) >> (8 - bit%8) // its low bits are the last that were written
	for _, symbol := range symbols {
		length := uint(table.lengths[symbol%symbolSlots] % 64)
		pending = pending<<length | uint64(table.codes[symbol%symbolSlots])
		binary.BigEndian.PutUint64(out[bit/8:], pending<<((64-bit%8-length)%64))
		bit += length
	}
	return bit
}
