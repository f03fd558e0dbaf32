package scan

import (
	"compress/bzip2"
	"errors"
	"io"
	"math"

	"github.com/blocksort/blocksort/internal/bz/decode"
	"github.com/blocksort/blocksort/internal/bz/format"
)

// Inside returns the position of a block whose stream began unseen, so that its level and CRC are unknown.
func Inside(bit int64) decode.Position {
	return decode.Position{Bit: bit, Level: format.MaxLevel, Unchecked: true}
}

// Decode starts a pipeline at a position, which reads nothing of the source from the byte end on. The limit on
// the output, and what to make of trailing data, are left to the caller.
func Decode(source io.ReaderAt, from decode.Position, end int64, config decode.Config) *decode.Pipeline {
	config.From, config.MaxOutput, config.IgnoreTrailing = from, math.MaxInt64, false
	return decode.New(io.NewSectionReader(source, from.Bit/8, end-from.Bit/8), config)
}

// IsBadInput reports whether a pipeline ended on account of the bytes that it was given.
func IsBadInput(err error) bool {
	return err == io.ErrUnexpectedEOF || err == decode.ErrTrailingData || errors.As(err, new(bzip2.StructuralError))
}
