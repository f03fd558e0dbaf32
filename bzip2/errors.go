package bzip2

import (
	stdbzip2 "compress/bzip2"
	"io"

	"github.com/blocksort/blocksort/internal/bz/archive/checkpoint"
	"github.com/blocksort/blocksort/internal/bz/archive/index"
	"github.com/blocksort/blocksort/internal/bz/archive/record"
	"github.com/blocksort/blocksort/internal/bz/decode"
	"github.com/blocksort/blocksort/internal/bz/decode/chain"
	"github.com/blocksort/blocksort/internal/bz/option"
	"github.com/blocksort/blocksort/internal/caller"
	"github.com/blocksort/blocksort/internal/search"
)

// ErrTrailingData follows the whole output when something that is not a stream comes after the last one. A later
// stream whose first four bytes are damaged looks just the same.
var ErrTrailingData = chain.ErrTrailingData

// ErrMaxOutput says that there is more output than [WithMaxOutput] allows.
var ErrMaxOutput = decode.ErrMaxOutput

// ErrOption matches, through errors.Is, the error for an option that has a bad value, or does not go with its call.
var ErrOption = option.Err

// ErrIndex matches, through errors.Is, the error for an index that is damaged, newer than this program, or made for
// another file. Building it again is the cure.
var ErrIndex = index.Err

// ErrCheckpoint matches, through errors.Is, the error for a saved checkpoint that is damaged or too new, and
// the error of [Resume] for a source that does not start at its checkpoint.
var ErrCheckpoint = checkpoint.Err

// A StructuralError says that the input is not valid bzip2. It is the type of compress/bzip2.
type StructuralError = stdbzip2.StructuralError

// A DamageError is damage in a stream, and where it is.
type DamageError struct {
	Block  int64  // how many good blocks came before, in all streams
	Offset int64  // the byte of the input in which the damaged block, or the stream's end, starts
	Reason string // for people: the wording may change
}

// Error gives the block, the offset and the reason.
func (e *DamageError) Error() string { return e.Unwrap().Error() }

// Unwrap returns the same message as a [StructuralError].
func (e *DamageError) Unwrap() error { return (*chain.DamageError)(e).Unwrap() }

// A LongRecordError says that a record has more than 1 GiB before its delimiter.
type LongRecordError struct {
	Offset int64 // where the record starts in the output
}

// Error gives the offset and the limit.
func (e *LongRecordError) Error() string { return (*record.SizeError)(e).Error() }

// A resumeError blames the source's place, and not the file. It is a StructuralError too, as the bytes that the source
// did give are not valid bzip2.
type resumeError struct{ chain.ResumeError }

func (e resumeError) Unwrap() []error {
	return []error{ErrCheckpoint, StructuralError("no block starts at the checkpoint")}
}

// publicError turns an error of the internal packages into the one that is documented. Every error from reading a source
// passes through it, on the caller's goroutine, so a source's panic is raised again here.
func publicError(err error) error {
	switch err := err.(type) {
	case *chain.DamageError:
		return (*DamageError)(err)
	case *record.SizeError:
		return (*LongRecordError)(err)
	case chain.ResumeError:
		return resumeError{err}
	case *search.LongLineError:
		return (*LongLineError)(err)
	}
	return caller.Surface(err)
}

func unlessEOF(err error) error {
	if err == io.EOF { // a wrapped EOF is the source's own error
		return nil
	}
	return err
}
