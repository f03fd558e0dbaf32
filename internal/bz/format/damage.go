package format

import (
	"errors"
	"io"
)

// Damage is an error that says, in plain words, why input is not valid bzip2.
type Damage string //nolint:errname // named after the glossary's term

func (d Damage) Error() string { return string(d) }

// What can be wrong with a block's header.
const (
	errOrigin        = Damage("the block's origin is beyond the largest block")
	errEmptyMap      = Damage("the block's symbol map is empty")
	errTableCount    = Damage("the block's number of Huffman tables is not from 2 to 6")
	errNoSelectors   = Damage("the block has no selectors")
	errSelectorTable = Damage("a selector names a Huffman table that the block does not have")
	errCodeLength    = Damage("a Huffman code's length is not from 1 to 20")
)

// What can be wrong with the rest of a block. Every decoder on the host reports the same error for the same block.
const (
	ErrTooFewSelectors = Damage("the block has more symbols than its selectors cover")
	ErrNoSuchCode      = Damage("the block holds bits that match no Huffman code")
	ErrTooLong         = Damage("the block is longer than the 900,000 bytes that the format allows")
	ErrOriginPastEnd   = Damage("the block's origin is past its end")
	ErrNoRunCount      = Damage("the block ends in a run of bytes that has no count")
	ErrWrongCRC        = Damage("the block's bytes do not match its CRC")
	ErrCompressed      = Damage("the block takes more than 8 MiB of input, which is this decoder's limit")
)

// WithinLimit enforces MaxCompressed on the block that starts at bit. It calls read with data cut off at that limit,
// and read returns the bit at which the block ends. If the block does not end in time, the error is ErrCompressed.
func WithinLimit(data []byte, bit int, read func(data []byte) (end int, err error)) (int, error) {
	limit := bit + 8*MaxCompressed
	end, err := read(data[:min(len(data), (limit+7)/8)])
	ranIntoLimit := errors.Is(err, io.ErrUnexpectedEOF) && 8*len(data) >= limit
	if end > limit || ranIntoLimit {
		return 0, ErrCompressed
	}
	return end, err
}
