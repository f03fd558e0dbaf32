package format

import (
	"io"
	"math/bits"
	"slices"
)

// What can be wrong with a header.
const (
	errOrigin        = Damage("the block's origin is beyond the largest block")
	errEmptyMap      = Damage("the block's symbol map is empty")
	errTableCount    = Damage("the block's number of Huffman tables is not from 2 to 6")
	errNoSelectors   = Damage("the block has no selectors")
	errSelectorTable = Damage("a selector names a Huffman table that the block does not have")
	errCodeLength    = Damage("a Huffman code's length is not from 1 to 20")
)

// A Header is all of a block that comes before its Huffman-coded symbols.
type Header struct {
	CRC        uint32   // of the block's decoded bytes
	Randomised bool     // whether the block's bytes were scrambled before sorting
	Origin     int      // the row of the sorted rotations that holds the text
	Alphabet   []byte   // the byte values in use, in order
	Selectors  []byte   // the table of each group of symbols, surplus ones too
	Lengths    [][]byte // for each table, the code lengths of len(Alphabet)+2 symbols
	DataBit    int      // where the symbols start
}

// Parse reads the header of the block whose magic, which it does not check,
// starts at bit. It reuses h's slices. The error is a Damage or io.ErrUnexpectedEOF.
func (h *Header) Parse(data []byte, bit int) error {
	r := reader{data, bit + MagicBits}
	err := h.parse(&r)
	h.DataBit = r.bit
	if r.bit > 8*len(data) {
		return io.ErrUnexpectedEOF // whatever the zeros past the end seemed to say
	}
	return err
}

func (h *Header) parse(r *reader) error {
	h.CRC = uint32(r.read(CRCBits))
	h.Randomised = r.read(1) == 1
	if h.Origin = int(r.read(OriginBits)); h.Origin >= MaxLength {
		return errOrigin
	}
	if h.parseAlphabet(r); len(h.Alphabet) == 0 {
		return errEmptyMap
	}
	tables := int(r.read(TableCountBits))
	if tables < MinTables || tables > MaxTables {
		return errTableCount
	}
	if err := h.parseSelectors(r, tables); err != nil {
		return err
	}
	h.Lengths = resize(h.Lengths, tables)
	for t := range h.Lengths {
		h.Lengths[t] = resize(h.Lengths[t], len(h.Alphabet)+2)
		if err := parseLengths(r, h.Lengths[t]); err != nil {
			return err
		}
	}
	return nil
}

// parseAlphabet reads the symbol map: a bit for each row of 16 byte values, and
// then 16 bits for each row that is present.
func (h *Header) parseAlphabet(r *reader) {
	h.Alphabet = slices.Grow(h.Alphabet[:0], 256)
	rows := r.read(16)
	for row := range 16 {
		if rows&(0x8000>>row) == 0 {
			continue
		}
		for used := uint16(r.read(16)); used != 0; {
			column := bits.LeadingZeros16(used)
			used &^= 0x8000 >> column
			h.Alphabet = append(h.Alphabet, byte(16*row+column))
		}
	}
}

// parseSelectors reads move-to-front indices, written in unary, into the list of tables.
func (h *Header) parseSelectors(r *reader, tables int) error {
	count := int(r.read(SelectorCountBits))
	if count == 0 {
		return errNoSelectors
	}
	h.Selectors = resize(h.Selectors, count)
	const perWindow = MaxBits / MaxTables
	list := uint32(0x543210) // four bits a table, the front lowest
	for selectors := range slices.Chunk(h.Selectors, perWindow) {
		if r.bit > 8*len(r.data) {
			return io.ErrUnexpectedEOF
		}
		zeros, used := ^Window(r.data, r.bit), 0
		for i := range selectors {
			index := bits.LeadingZeros64(zeros)
			if index >= tables {
				return errSelectorTable
			}
			zeros <<= uint(index+1) & 63
			used += index + 1
			shift := uint(4*index) & 31
			table, stay := list>>shift&15, ^uint32(15)<<shift
			list = list&stay | list<<4&^stay | table
			selectors[i] = byte(table)
		}
		r.bit += used
	}
	return nil
}

// parseLengths reads one table. Each length is the one before it, changed by
// steps: 10 adds one, 11 takes one away, and 0 ends the steps.
func parseLengths(r *reader, lengths []byte) error {
	length := int(r.read(FirstLengthBits))
	for i := 0; i < len(lengths); {
		if length < 1 || length > MaxCodeLength {
			return errCodeLength
		}
		if step := int(Bits(r.data, r.bit, 2)); step >= 0b10 {
			length += 1 - 2*(step&1)
			r.bit += 2
		} else {
			lengths[i] = byte(length)
			i++
			r.bit++
		}
	}
	return nil
}

// A reader goes through data, and on into zeros past its end.
type reader struct {
	data []byte
	bit  int
}

func (r *reader) read(n int) uint64 {
	r.bit += n
	return Bits(r.data, r.bit-n, n)
}

// resize returns s with length n, keeping what its capacity held.
func resize[T any](s []T, n int) []T {
	return slices.Grow(s[:0], n)[:n]
}
