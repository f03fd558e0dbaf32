package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"runtime/debug"
	"strings"

	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/internal/bz/decode/chain"
	"github.com/blocksort/blocksort/ocl"
)

// Message returns err's text in a form that is safe to print, for errors that repeat what the user typed.
func Message(err error) string {
	lines := strings.Split(strings.TrimSpace(err.Error()), "\n")
	for i, line := range lines {
		if line = strings.ReplaceAll(line, "\t", "  "); line != "" && line[0] != '"' {
			lines[i] = Name(line)
		}
	}
	return strings.Join(lines, "\n")
}

// Cause strips the operation and the paths from an error of package os. A path may be that of a temporary file, and may
// not be safe to print.
func Cause(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Err
	}
	if e, ok := errors.AsType[*os.LinkError](err); ok {
		return e.Err
	}
	return err
}

// ErrDirectory is the error for a directory in the place of a file.
var ErrDirectory = errors.New("is a directory")

// ErrURL is the error for a URL in the place of a file's name.
var ErrURL = errors.New("is a URL, and only local files are supported")

var urlScheme = regexp.MustCompile(`^([a-zA-Z][a-zA-Z0-9+.-]+:)//`)

// IsURL reports whether name is a URL. It is a path after all if there is a local directory with a name like "https:".
func IsURL(name string) bool {
	match := urlScheme.FindStringSubmatch(name)
	if match == nil {
		return false
	}
	_, err := os.Lstat(match[1])
	return err != nil
}

// FileCause is Cause for an error about the file that the user named. If the name is a URL, or a "-" that the command
// takes for a file's name, it says that in place of the system's "no such file".
func FileCause(name string, err error) error {
	switch {
	case IsURL(name):
		return ErrURL
	case name == StandardInput && errors.Is(err, fs.ErrNotExist):
		return errors.New("this must be a file's name, and cannot be standard input")
	}
	return Cause(err)
}

// FileError returns FileCause with the file's name in front.
func FileError(name string, err error) error {
	return fmt.Errorf("%s: %w", Name(name), FileCause(name, err))
}

// DecodeError rewords the error of a Reader or of its pipeline for the user, and keeps its status. stats are those after
// the error.
func DecodeError(err error, stats bzip2.Stats) error {
	var damage bzip2.StructuralError
	text := strings.TrimPrefix(Cause(err).Error(), "bzip2: ")
	switch {
	case errors.Is(err, ocl.ErrDevice): // keeps its own text, even if it wraps an error for damage
	case errors.Is(err, chain.ErrNotBzip2):
		text = "not a bzip2 file"
	case errors.As(err, &damage):
		text = "damaged: " + string(damage)
	case err == io.ErrUnexpectedEOF:
		text = fmt.Sprintf("ends unexpectedly: block %d at byte %d is missing or cut short", stats.Blocks, stats.InputOffset)
	}
	return WithStatus(StatusOf(err), errors.New(text))
}

// PartError is DecodeError for decoding that does not know the numbers of its blocks, or where it stopped.
func PartError(err error) error {
	if damage, ok := errors.AsType[*bzip2.DamageError](err); ok && !errors.Is(err, ocl.ErrDevice) {
		return WithStatus(Damaged, fmt.Errorf("damaged at byte %d: %s", damage.Offset, damage.Reason))
	}
	if err == io.ErrUnexpectedEOF {
		return WithStatus(Damaged, errors.New("ends unexpectedly"))
	}
	return DecodeError(err, bzip2.Stats{})
}

// ErrTrailingData is the warning for bzip2.ErrTrailingData.
var ErrTrailingData = errors.New("trailing data after the last stream is ignored")

// PanicError describes a panic that has just been recovered, and has the status Fault. Left to itself, Go would exit with 2,
// which here would put the blame on the input.
func PanicError(cause any) error {
	return WithStatus(Fault, fmt.Errorf("internal error: %v\n%s", cause, debug.Stack()))
}
