package synth

import (
	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/bz/reference"
)

// A Stream writes a file of one stream or more. Its methods chain, and between
// them the caller may write any bits, or change the CRC.
type Stream struct {
	format.BitWriter
	CRC    uint32 // of the open stream so far
	Output []byte // of every block so far

	leftToHost, large bool // as in Case
}

// NewStream returns a file whose first stream is open.
func NewStream(level int) *Stream { return new(Stream).Begin(level) }

// Begin opens a stream.
func (s *Stream) Begin(level int) *Stream {
	s.BeginStream(level)
	s.CRC = 0
	return s
}

// Add writes blocks to the open stream.
func (s *Stream) Add(blocks ...*BlockSpec) *Stream {
	for _, b := range blocks {
		start := s.Len()
		b.Write(&s.BitWriter)
		s.CRC = format.CombineCRC(s.CRC, b.CRC)
		s.Output = append(s.Output, b.Output...)
		s.leftToHost = s.leftToHost || mayBeLeftToHost(b, s.Bytes(), start)
		s.large = s.large || len(b.Output) > largeBytes
	}
	return s
}

// End closes the open stream.
func (s *Stream) End() *Stream {
	s.EndStream(s.CRC)
	return s
}

// Raw writes bytes as they are.
func (s *Stream) Raw(data string) *Stream {
	s.CopyBits([]byte(data), 0, 8*len(data))
	return s
}

// compress returns data as one stream, at a level from 1 to 9.
func compress(data []byte, level int) *Stream {
	s := NewStream(level)
	for len(data) > 0 {
		text, used := reference.CollapseRuns(data, level*format.LevelBytes)
		s.Add(encodeText(text).withOutput(data[:used]))
		data = data[used:]
	}
	return s.End()
}

// Blocks returns one level-9 stream with a block for each argument. None may be empty, or too long for a block.
func Blocks(contents ...[]byte) []byte {
	s := NewStream(format.MaxLevel)
	for _, data := range contents {
		s.CRC = format.CombineCRC(s.CRC, reference.WriteBlock(&s.BitWriter, data))
	}
	return s.End().Bytes()
}
