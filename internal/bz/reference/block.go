// Package reference holds the stages of bzip2, written to be obviously right rather than fast. The fast decoder on the
// host and the kernels are tested against them. Each stage has a file, with the encoder's direction beside its inverse:
//
//	file           the encoder turns   into                     forward        inverse
//	runs.go        data                the text                 CollapseRuns   ExpandRuns
//	randomised.go  the text            a scrambled text         Scramble       Scramble
//	bwt.go         the text            the last column          BWT            InverseBWT
//	mtf.go         the last column     move-to-front indices    MTFFrom        InverseMTFFrom
//	zeros.go       the indices         symbols                  CollapseZeros  ExpandZeros
//	huffman.go     the symbols         bits                     WriteSymbols   ReadSymbols
//
// The encoder's choices have no inverse: cuts.go chooses the blocks, alphabet.go the symbol map, and tables.go the Huffman
// tables. WriteBlock runs the stages forward, and Trace backward.
package reference

import (
	"bytes"
	"math"

	"github.com/blocksort/blocksort/internal/bz/format"
)

// WriteBlock writes data as one block, and returns the block's CRC. The data must not be empty, and must fit in a
// block once its byte runs are collapsed.
func WriteBlock(w *format.BitWriter, data []byte) (crc uint32) {
	text, _ := CollapseRuns(data, math.MaxInt)
	header, symbols := EncodeColumn(BWT(text))
	header.CRC = format.UpdateCRC(0, data)
	header.Write(w)
	WriteSymbols(w, &header, symbols)
	return header.CRC
}

// EncodeColumn runs the stages between the BWT and the writing of bits. The header is complete but for its CRC.
func EncodeColumn(column []byte, origin int) (header format.Header, symbols []uint16) {
	header = format.Header{Origin: origin, Alphabet: WithoutMagic(Alphabet(column))}
	symbols = CollapseZeros(MTFFrom(header.Alphabet, column))
	FitTables(&header, symbols, TablesFor(len(symbols)+1))
	return header, symbols
}

// Stages holds what each stage of decoding made of one block.
type Stages struct {
	Header  format.Header
	Symbols []uint16 // the Huffman stage's output, without the end-of-block symbol
	End     int      // the bit just past the end-of-block symbol
	Column  []byte   // after zero runs and move-to-front are undone: the BWT's last column
	Text    []byte   // after the inverse BWT, and still scrambled if the block is randomised
	Output  []byte   // after byte runs are expanded
	CRC     uint32   // computed from Output
}

// Trace decodes the block whose magic number starts at bit. It does not check the magic number, and it allows the
// length of level 9.
//
// The error is io.ErrUnexpectedEOF if the block needs bits past the end of data, and otherwise a format.Damage. It
// comes with the results of the stages that did finish.
func Trace(data []byte, bit int) (s Stages, err error) {
	s.End, err = format.WithinLimit(data, bit, func(data []byte) (int, error) { return s.readColumn(data, bit) })
	if err != nil {
		return s, err
	}
	if s.Header.Origin >= len(s.Column) {
		return s, format.ErrOriginPastEnd
	}
	s.Text = make([]byte, len(s.Column))
	InverseBWT(s.Text, s.Column, s.Header.Origin)
	text := s.Text
	if s.Header.Randomised {
		text = bytes.Clone(text)
		Scramble(text)
	}
	s.Output, err = ExpandRuns(text)
	if err != nil {
		return s, err
	}
	s.CRC = format.UpdateCRC(0, s.Output)
	if s.CRC != s.Header.CRC {
		return s, format.ErrWrongCRC
	}
	return s, nil
}

// readColumn runs the stages up to the last column, and returns the bit at which the block ends.
func (s *Stages) readColumn(data []byte, bit int) (end int, err error) {
	if err := s.Header.Parse(data, bit); err != nil {
		return 0, err
	}
	symbols, end, readErr := ReadSymbols(data, &s.Header)
	if readErr == nil {
		s.Symbols = symbols
	}
	// Of two errors, report the one that comes first in data. The symbols before readErr may be too many already.
	indices, err := ExpandZeros(symbols)
	if err != nil {
		return end, err
	}
	if readErr != nil {
		return end, readErr
	}
	s.Column = make([]byte, len(indices))
	InverseMTFFrom(s.Column, s.Header.Alphabet, indices)
	return end, nil
}
