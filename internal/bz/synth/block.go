// Package synth makes bzip2 streams: ordinary ones, legal ones that no encoder
// writes, and damaged ones. Its encoder is meant to be read and overridden, and
// is neither fast nor tight.
package synth

import (
	"slices"

	"github.com/blocksort/blocksort/internal/bz/decode/host"
	"github.com/blocksort/blocksort/internal/bz/format"
)

// A Block is written just as its fields say, right or wrong. The From functions
// each start at one stage of the encoder, and fill in the rest.
type Block struct {
	CRC        uint32
	Randomised bool
	Origin     int
	Alphabet   []byte   // the byte values in use, in order
	Selectors  []byte   // the table of each group; groups past the last use table 0
	Lengths    [][]byte // for each table, the length of each symbol's code
	Padding    int      // pairs of steps that cancel, before each code length
	Symbols    []uint16 // as in host.Stages, so without the end-of-block symbol

	Output []byte // what the block decodes to; it is not written
}

// FromData returns the block that decodes to data, which must not be empty.
func FromData(data []byte) *Block {
	text, _ := collapseRuns(data, 2*len(data))
	return fromText(text).withOutput(data)
}

// FromText returns the block that holds text before byte runs are expanded.
func FromText(text []byte) *Block { return fromText(text).Mend() }

// Randomised returns a randomised block that decodes to data.
func Randomised(data []byte) *Block {
	text, _ := collapseRuns(data, 2*len(data))
	host.Scramble(text)
	b := fromText(text).withOutput(data)
	b.Randomised = true
	return b
}

// FromColumn returns the block whose BWT has the last column and origin given.
func FromColumn(column []byte, origin int) *Block { return fromColumn(column, origin).Mend() }

// FromSymbols returns the block with the given input to its Huffman stage.
func FromSymbols(alphabet []byte, symbols []uint16, origin int) *Block {
	b := &Block{Origin: origin, Alphabet: alphabet, Symbols: symbols}
	return b.FitTables(format.MinTables).Mend()
}

func fromText(text []byte) *Block { return fromColumn(BWT(text)) }

func fromColumn(column []byte, origin int) *Block {
	b := &Block{Origin: origin}
	b.Alphabet, b.Symbols = toSymbols(column)
	return b.FitTables(min(format.MinTables+len(b.Symbols)/600, format.MaxTables))
}

func (b *Block) withOutput(data []byte) *Block {
	b.Output, b.CRC = data, format.UpdateCRC(0, data)
	return b
}

// Mend decodes b as it stands, and sets its Output and CRC to match. Output is
// nil if something other than the CRC is wrong. It returns b.
func (b *Block) Mend() *Block {
	var w format.BitWriter
	b.Write(&w)
	stages, _ := host.Trace(w.Bytes(), 0)
	b.Output, b.CRC = stages.Output, stages.CRC
	return b
}

// Write writes b, from its magic to its end-of-block symbol.
func (b *Block) Write(w *format.BitWriter) {
	b.writeHeader(w)
	b.writeSymbols(w)
}

func (b *Block) writeHeader(w *format.BitWriter) {
	w.WriteBits(format.BlockMagic, format.MagicBits)
	w.WriteBits(uint64(b.CRC), format.CRCBits)
	if b.Randomised {
		w.WriteBits(1, 1)
	} else {
		w.WriteBits(0, 1)
	}
	w.WriteBits(uint64(b.Origin), format.OriginBits)
	writeAlphabet(w, b.Alphabet)
	w.WriteBits(uint64(len(b.Lengths)), format.TableCountBits)
	w.WriteBits(uint64(len(b.Selectors)), format.SelectorCountBits)
	for _, index := range MTF(b.Selectors) {
		w.WriteBits(^uint64(1), int(index)+1) // so many ones, and a zero
	}
	for _, lengths := range b.Lengths {
		writeLengths(w, lengths, b.Padding)
	}
}

func writeAlphabet(w *format.BitWriter, alphabet []byte) {
	var present uint64
	var rows [16]uint64
	for _, value := range alphabet {
		present |= 0x8000 >> (value / 16)
		rows[value/16] |= 0x8000 >> (value % 16)
	}
	w.WriteBits(present, 16)
	for _, row := range rows {
		if row != 0 {
			w.WriteBits(row, 16)
		}
	}
}

// writeLengths writes each length as steps from the one before. Padding goes up
// and then down, so it takes a length of 20 out of range.
func writeLengths(w *format.BitWriter, lengths []byte, padding int) {
	const up, down = 0b10, 0b11
	current := lengths[0]
	w.WriteBits(uint64(current), format.FirstLengthBits)
	for _, length := range lengths {
		for range padding {
			w.WriteBits(up<<2|down, 4)
		}
		for ; current < length; current++ {
			w.WriteBits(up, 2)
		}
		for ; current > length; current-- {
			w.WriteBits(down, 2)
		}
		w.WriteBits(0, 1)
	}
}

func (b *Block) writeSymbols(w *format.BitWriter) {
	codes := make([][]uint64, len(b.Lengths))
	for t, lengths := range b.Lengths {
		codes[t] = assignCodes(lengths)
	}
	for g, group := range b.groups() {
		table := 0
		if g < len(b.Selectors) {
			table = int(b.Selectors[g]) % len(codes)
		}
		for _, symbol := range group {
			w.WriteBits(codes[table][symbol], int(b.Lengths[table][symbol]))
		}
	}
}

// groups returns the symbols that each selector covers, with the end-of-block symbol.
func (b *Block) groups() [][]uint16 {
	symbols := append(slices.Clip(b.Symbols), uint16(len(b.Alphabet)+1))
	return slices.Collect(slices.Chunk(symbols, format.GroupSize))
}
