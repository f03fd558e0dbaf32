package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/ocl"
)

// Name returns a file's name in a form that is safe to print. A name that holds anything but printable text, such as
// a terminal's escape sequence or bytes that are not UTF-8, is quoted as a Go string.
func Name(name string) string {
	unprintable := func(r rune) bool { return !strconv.IsGraphic(r) }
	if name == "" || name[0] == '"' || !utf8.ValidString(name) || strings.ContainsFunc(name, unprintable) {
		return strconv.QuoteToGraphic(name)
	}
	return name
}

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
	case name == "-" && errors.Is(err, fs.ErrNotExist):
		return errors.New("this must be a file's name, and cannot be standard input")
	}
	return Cause(err)
}

// FileError returns FileCause with the file's name in front.
func FileError(name string, err error) error {
	return fmt.Errorf("%s: %w", Name(name), FileCause(name, err))
}

// DecodeError rewords a Reader's error for the user, and keeps its status. stats are the Reader's after the error.
func DecodeError(err error, stats bzip2.Stats) error {
	var damage *bzip2.DamageError
	text := strings.TrimPrefix(Cause(err).Error(), "bzip2: ")
	switch {
	case errors.Is(err, ocl.ErrDevice): // keeps its own text, even if it wraps an error for damage
	case errors.As(err, &damage):
		text = fmt.Sprintf("damaged: block %d at byte %d: %s", damage.Block, damage.Offset, damage.Reason)
	case errors.As(err, new(bzip2.StructuralError)):
		text = "not a bzip2 file"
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

// Counted formats a number of things, such as "1 block" or "2 blocks".
func Counted(n int64, thing string) string {
	if n != 1 {
		thing += "s"
	}
	return fmt.Sprint(n, " ", thing)
}

// Bytes formats a size, such as "40 MB".
func Bytes(n int64) string {
	return humanize.Bytes(uint64(n))
}

// Rate formats the speed of n bytes in the time given, such as "1.2 GB/s".
func Rate(n int64, took time.Duration) string {
	return Bytes(int64(float64(n)/max(took, time.Microsecond).Seconds())) + "/s"
}

// Version returns the module's version as the go command recorded it, with the toolchain and the platform.
func Version() string {
	version := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		version = info.Main.Version
	}
	return fmt.Sprintf("%s, %s %s/%s", version, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

// DeviceNames joins the names of the devices that did some work. With no device, it returns "the host".
func DeviceNames(devices []*ocl.Device) string {
	if len(devices) == 0 {
		return "the host"
	}
	names := make([]string, len(devices))
	for i, d := range devices {
		names[i] = d.Info().Name
	}
	return strings.Join(names, " and ")
}
