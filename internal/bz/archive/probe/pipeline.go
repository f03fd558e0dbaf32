package probe

import (
	"compress/bzip2"
	"errors"
	"io"
	"math"

	"github.com/blocksort/blocksort/internal/bz/decode"
	"github.com/blocksort/blocksort/internal/bz/decode/chain"
	"github.com/blocksort/blocksort/internal/bz/format"
)

// Inside returns the position of a block in a stream whose start has not been read, so that its level and CRC are unknown.
func Inside(bit int64) chain.Position {
	return chain.Position{Bit: bit, Level: format.MaxLevel, Unchecked: true}
}

// Decode returns a pipeline that starts at a position, and sees the source only up to the offset `end`. It has no limit
// on its output and does not ignore trailing data, since both mean something else for part of a file.
func Decode(source io.ReaderAt, from chain.Position, end int64, config decode.Config) *decode.Pipeline {
	config.From, config.MaxOutput, config.IgnoreTrailing = from, math.MaxInt64, false
	return decode.New(io.NewSectionReader(source, from.Bit/8, end-from.Bit/8), config)
}

// IsBadInput reports whether a pipeline ended because of the bytes that it read, and not because reading them failed.
func IsBadInput(err error) bool {
	return err == io.ErrUnexpectedEOF || err == chain.ErrTrailingData || errors.As(err, new(bzip2.StructuralError))
}
