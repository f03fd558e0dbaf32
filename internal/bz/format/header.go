package format

import (
	"io"
	"math/bits"
	"slices"
)

// A Header is all of a block that comes before its Huffman-coded symbols. After the magic number its bits are:
//
//	CRC:32 randomised:1 origin:24
//	symbol map    16 bits that say which rows of 16 byte values are in use, then 16 bits for each such row
//	tables:3 selectors:15
//	selectors     each is an index into a move-to-front list of the tables, written as that many ones and a zero
//	code lengths  for each table a first length:5, then for each symbol the steps from the length before it:
//	              10 adds one, 11 takes one away, and 0 ends the steps
type Header struct {
	CRC        uint32   // of the block's decoded bytes
	Randomised bool     // whether the text was scrambled before the BWT
	Origin     int      // the row of the sorted rotations that holds the text
	Alphabet   []byte   // the byte values in use, in order
	Selectors  []byte   // the table of each symbol group; there may be more selectors than symbol groups
	Lengths    [][]byte // for each table, the length of each symbol's code
	DataBit    int      // where the symbols start; Parse sets it and Write ignores it
}

// The symbol map has a row for each 16 byte values. The first of a row's bits, and of the rows' bits, is the highest.
const (
	MapWidth    = 16
	mapFirstBit = 1 << (MapWidth - 1)
)

// The two-bit steps between code lengths.
const (
	stepUp   = 0b10
	stepDown = 0b11
	stepBits = 2
)

// EndOfBlock returns the symbol that ends the block. It is the highest, so each table has one length more than this.
func (h *Header) EndOfBlock() uint16 { return uint16(len(h.Alphabet) + 1) }

// Parse reads the header of the block whose magic number starts at bit. It does not check the magic number, and it
// reuses h's slices. The error is a Damage or io.ErrUnexpectedEOF.
func (h *Header) Parse(data []byte, bit int) error {
	r := reader{data, bit + MagicBits}
	err := h.parse(&r)
	h.DataBit = r.bit
	if r.bit > 8*len(data) {
		return io.ErrUnexpectedEOF // any other error came from the zeros that the reader supplies past the end
	}
	return err
}

func (h *Header) parse(r *reader) error {
	h.CRC = uint32(r.read(CRCBits))
	h.Randomised = r.read(1) == 1
	h.Origin = int(r.read(OriginBits))
	if h.Origin >= MaxLength {
		return errOrigin
	}
	h.parseSymbolMap(r)
	if len(h.Alphabet) == 0 {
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
		h.Lengths[t] = resize(h.Lengths[t], int(h.EndOfBlock())+1)
		if err := parseLengths(r, h.Lengths[t]); err != nil {
			return err
		}
	}
	return nil
}

func (h *Header) parseSymbolMap(r *reader) {
	h.Alphabet = slices.Grow(h.Alphabet[:0], MapWidth*MapWidth)
	rows := r.read(MapWidth)
	for row := range MapWidth {
		if rows&(mapFirstBit>>row) == 0 {
			continue
		}
		for used := uint16(r.read(MapWidth)); used != 0; {
			column := bits.LeadingZeros16(used)
			used &^= mapFirstBit >> column
			h.Alphabet = append(h.Alphabet, byte(MapWidth*row+column))
		}
	}
}

// parseSelectors is written for speed, since a block has up to 18,000 selectors. It loads the input once for several
// of them, and keeps the move-to-front list in one word: four bits for each table, with the front of the list lowest.
// The masks on shift counts change no value, and spare the compiler a check.
func (h *Header) parseSelectors(r *reader, tables int) error {
	count := int(r.read(SelectorCountBits))
	if count == 0 {
		return errNoSelectors
	}
	h.Selectors = resize(h.Selectors, count)
	const perWindow = MaxBits / MaxTables // a valid selector has at most MaxTables bits
	list := uint32(0x543210)
	for selectors := range slices.Chunk(h.Selectors, perWindow) {
		if r.bit > 8*len(r.data) {
			return io.ErrUnexpectedEOF
		}
		inverted := ^Window(r.data, r.bit)
		used := 0
		for i := range selectors {
			index := bits.LeadingZeros64(inverted)
			if index >= tables {
				return errSelectorTable
			}
			inverted <<= uint(index+1) & 63
			used += index + 1

			shift := uint(4*index) & 31
			table := list >> shift & 15
			behind := ^uint32(15) << shift // the entries behind this table, which do not move
			list = list&behind | list<<4&^behind | table
			selectors[i] = byte(table)
		}
		r.bit += used
	}
	return nil
}

// parseLengths reads one table. The length must stay in range at every step, and not only where the steps end.
func parseLengths(r *reader, lengths []byte) error {
	length := int(r.read(FirstLengthBits))
	var window uint64
	reloadAt := r.bit - 1 // past this bit, window may hold less than a whole step
	for i := 0; i < len(lengths); {
		if length < 1 || length > MaxCodeLength {
			return errCodeLength
		}
		if r.bit > reloadAt {
			window, reloadAt = Window(r.data, r.bit), r.bit+MaxBits-stepBits
		}
		if step := int(window >> (64 - stepBits)); step >= stepUp {
			length += 1 - 2*(step&1) // +1 for stepUp and -1 for stepDown, without a branch
			r.bit += stepBits
			window <<= stepBits
		} else {
			lengths[i] = byte(length)
			i++
			r.bit++
			window <<= 1
		}
	}
	return nil
}

// A reader reads fields from data one after another. Past the end of data it reads zeros.
type reader struct {
	data []byte
	bit  int
}

func (r *reader) read(n int) uint64 {
	r.bit += n
	return Bits(r.data, r.bit-n, n)
}

// resize returns s with length n. Elements within the old capacity keep their values, so nested slices are reused.
func resize[T any](s []T, n int) []T {
	return slices.Grow(s[:0], n)[:n]
}
