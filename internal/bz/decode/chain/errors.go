package chain

import (
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
)

// ErrTrailingData says that something other than a stream follows the last stream.
var ErrTrailingData = errors.New("bzip2: trailing data after the last stream")

// ErrNotBzip2 says that the input does not start with a stream.
const ErrNotBzip2 = bzip2.StructuralError("it does not start with BZh1 to BZh9")

// A DamageError is damage in a stream, and where it is. The public packages convert it to bzip2.DamageError, which
// describes its fields.
type DamageError struct {
	Block  int64
	Offset int64
	Reason string
}

func (e *DamageError) Error() string { return e.Unwrap().Error() }

// Unwrap returns the same message as a StructuralError.
func (e *DamageError) Unwrap() error {
	return bzip2.StructuralError(fmt.Sprintf("block %d at byte %d: %s", e.Block, e.Offset, e.Reason))
}

// Damage returns the error for damage at this position.
func (at Position) Damage(reason string, args ...any) error {
	return &DamageError{at.Blocks, at.Bit / 8, fmt.Sprintf(reason, args...)}
}

// A ResumeError says that a resumed source does not start with the block that its checkpoint was made for.
type ResumeError struct {
	Offset int64 // the byte of the file at which the source should have started
}

func (e ResumeError) Error() string {
	return fmt.Sprintf("bzip2: the source does not start at the checkpoint: it must start at byte %d of the file "+
		"that the checkpoint was made for", e.Offset)
}

// Truncated returns the error for input that has ended too soon: the source's own, if it failed.
func Truncated(in Input) error {
	if _, end := in.Extent(); end != io.EOF {
		return end
	}
	return io.ErrUnexpectedEOF
}

func (c *Chain) wrongStreamCRC(stored uint32) error {
	const reason = "the stream ends with the CRC %08x, and its blocks give %08x"
	if c.rules.Resumed && c.Streams == c.start.Streams {
		// A source that starts at another block than the checkpoint's gets as far as this.
		return c.Damage(reason+", or else the source did not start at the checkpoint", stored, c.StreamCRC)
	}
	return c.Damage(reason, stored, c.StreamCRC)
}
