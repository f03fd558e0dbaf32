package decode

import (
	"compress/bzip2"
	"errors"
	"fmt"
	"io/fs"
)

// The ends of a pipeline that are not damage.
var (
	ErrTrailingData = errors.New("bzip2: trailing data after the last stream")
	ErrMaxOutput    = errors.New("bzip2: the output is over the limit")
	ErrClosed       = fmt.Errorf("bzip2: %w", fs.ErrClosed)
)

const errNotBzip2 = bzip2.StructuralError("it does not start with BZh1 to BZh9")

// A DamageError is a fault in a stream, and where it is. The public packages convert it to bzip2.DamageError, which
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

func (p *Pipeline) damage(format string, args ...any) error {
	return &DamageError{p.stats.Blocks, p.stats.Bit / 8, fmt.Sprintf(format, args...)}
}
