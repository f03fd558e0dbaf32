package host

import "github.com/blocksort/blocksort/internal/bz/format"

// Stages holds what each stage made of one block.
type Stages struct {
	Header format.Header
	// Symbols is the Huffman stage's output, less the end-of-block symbol. 0 and 1
	// are the digits of zero runs, and any other s is the move-to-front index s-1.
	Symbols []uint16
	End     int    // the bit just past the end-of-block symbol
	Column  []byte // after inverse move-to-front and zero runs: the BWT's last column
	Text    []byte // after the inverse BWT, and still scrambled if the block is randomised
	Output  []byte // after byte runs are expanded
	CRC     uint32 // computed from Output
}

// Trace decodes the block whose magic starts at bit with the plain stages. Its
// errors are those of Decoder.Decode, and come with the stages that did finish.
func Trace(data []byte, bit int) (s Stages, err error) {
	s.End, err = withinLimit(data, bit, func(data []byte) (int, error) { return s.read(data, bit) })
	if err != nil {
		return s, err
	}
	if s.Header.Origin >= len(s.Column) {
		return s, errOrigin
	}
	s.Text = make([]byte, len(s.Column))
	InverseBWT(s.Text, s.Column, s.Header.Origin)
	text := s.Text
	if s.Header.Randomised {
		text = append([]byte(nil), text...)
		Scramble(text)
	}
	if s.Output, err = ExpandRuns(nil, text); err != nil {
		return s, err
	}
	if s.CRC = format.UpdateCRC(0, s.Output); s.CRC != s.Header.CRC {
		return s, errCRC
	}
	return s, nil
}

// read runs the stages up to the column, and reports the fault that comes first in data.
func (s *Stages) read(data []byte, bit int) (end int, err error) {
	if err := s.Header.Parse(data, bit); err != nil {
		return 0, err
	}
	symbols, end, err := readSymbols(data, &s.Header)
	if err == nil {
		s.Symbols = symbols
	}
	column, tooLong := ExpandSymbols(symbols, s.Header.Alphabet)
	if tooLong != nil {
		return end, tooLong
	}
	if err == nil {
		s.Column = column
	}
	return end, err
}
