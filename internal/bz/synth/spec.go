// Package synth makes bzip2 files for tests and the self-test: ordinary ones, valid ones that no encoder writes, and
// damaged ones. It encodes with the stages of package reference, and lets the caller change any field on the way.
package synth

import (
	"bytes"
	"math"
	"slices"

	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/bz/reference"
)

// A BlockSpec describes a block field by field. It is written just as its fields say, valid or not. Each From function
// takes the input of one stage of the encoder, and runs the remaining stages to fill in the fields.
type BlockSpec struct {
	format.Header
	Padding int      // as for format.Header.WritePadded
	Symbols []uint16 // without the end-of-block symbol

	Output []byte // what the block decodes to; it is not written
}

// FromData returns the block that decodes to data, which must not be empty.
func FromData(data []byte) *BlockSpec {
	text, _ := reference.CollapseRuns(data, math.MaxInt)
	return encodeText(text).withOutput(data)
}

// Randomised returns a randomised block that decodes to data.
func Randomised(data []byte) *BlockSpec {
	text, _ := reference.CollapseRuns(data, math.MaxInt)
	reference.Scramble(text)
	b := encodeText(text).withOutput(data)
	b.Randomised = true
	return b
}

// FromText returns the block that holds text before byte runs are expanded.
func FromText(text []byte) *BlockSpec { return encodeText(text).Mend() }

// FromColumn returns the block whose BWT has the last column and origin given.
func FromColumn(column []byte, origin int) *BlockSpec { return encodeColumn(column, origin).Mend() }

// FromSymbols returns the block with the given input to its Huffman stage.
func FromSymbols(alphabet []byte, symbols []uint16, origin int) *BlockSpec {
	b := &BlockSpec{Header: format.Header{Origin: origin, Alphabet: alphabet}, Symbols: symbols}
	return b.FitTables(format.MinTables).Mend()
}

// encodeText is FromText without setting the Output and the CRC.
func encodeText(text []byte) *BlockSpec { return encodeColumn(reference.BWT(text)) }

// encodeColumn is FromColumn without setting the Output and the CRC.
func encodeColumn(column []byte, origin int) *BlockSpec {
	header, symbols := reference.EncodeColumn(column, origin)
	return &BlockSpec{Header: header, Symbols: symbols}
}

func (b *BlockSpec) withOutput(data []byte) *BlockSpec {
	b.Output = data
	b.CRC = format.UpdateCRC(0, data)
	return b
}

// Mend decodes b as it stands, and sets its Output and CRC to match. Output is nil if something other than the CRC is
// wrong. It returns b.
func (b *BlockSpec) Mend() *BlockSpec {
	var w format.BitWriter
	b.Write(&w)
	stages, _ := reference.Trace(w.Bytes(), 0)
	b.Output = stages.Output
	b.CRC = stages.CRC
	return b
}

// FitTables gives b so many Huffman tables, and selectors, that suit its symbols. It returns b.
func (b *BlockSpec) FitTables(tables int) *BlockSpec {
	reference.FitTables(&b.Header, b.Symbols, tables)
	return b
}

// FlatTables gives b two tables whose codes all have one length, and selects the first throughout. It returns b.
func (b *BlockSpec) FlatTables(length int) *BlockSpec {
	flat := bytes.Repeat([]byte{byte(length)}, int(b.EndOfBlock())+1)
	b.Lengths = [][]byte{flat, slices.Clone(flat)}
	b.Selectors = make([]byte, len(b.Symbols)/format.GroupSize+1)
	return b
}

// Write writes b, from its magic number to its end-of-block symbol.
func (b *BlockSpec) Write(w *format.BitWriter) {
	b.WritePadded(w, b.Padding)
	reference.WriteSymbols(w, &b.Header, b.Symbols)
}

// headerBits returns the size of b's magic number and header.
func (b *BlockSpec) headerBits() int {
	var w format.BitWriter
	b.WritePadded(&w, b.Padding)
	return w.Len()
}
