// Package cli holds what the commands have in common: exit statuses, flags, the wording of errors, names and sizes,
// and telling what kind of file an input is.
package cli

import (
	"errors"
	"io"

	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/ocl"
)

// A Status is a command's exit status. The values are bunzip2's. When several files give different ones, the
// command exits with the highest.
type Status int

// The exit statuses.
const (
	Done    Status = iota
	Trouble        // usage, a missing file, an output that exists, a failed read or write
	Damaged        // the input is damaged, or is not bzip2
	Fault          // a fault of this program or of the device
)

// StatusOf returns the exit status for err.
func StatusOf(err error) Status {
	if e, ok := errors.AsType[statusError](err); ok {
		return e.status
	}
	switch {
	case err == nil:
		return Done
	case errors.Is(err, bzip2.ErrOption):
		return Trouble
	case errors.Is(err, ocl.ErrDevice):
		return Fault
	case errors.Is(err, io.ErrUnexpectedEOF), errors.As(err, new(bzip2.StructuralError)):
		return Damaged
	default:
		return Trouble
	}
}

// WithStatus wraps err so that StatusOf returns status for it.
func WithStatus(status Status, err error) error {
	return statusError{err, status}
}

type statusError struct {
	error
	status Status
}

func (e statusError) Unwrap() error { return e.error }
