//go:build unix

package cli

import (
	"os"

	"golang.org/x/sys/unix"
)

// SurviveClosedStderr makes a write to os.Stderr return an error when it is a pipe that nobody reads. A command calls it
// first, so that a message cannot kill the process while it has a temporary file.
//
// Go raises SIGPIPE only for descriptors 1 and 2, so os.Stderr is moved to another one. A closed standard output still
// ends the process, as the users of a pipeline expect. A command must not write there while it has a temporary file.
func SurviveClosedStderr() {
	const firstOther = 3
	if fd, err := unix.FcntlInt(uintptr(unix.Stderr), unix.F_DUPFD_CLOEXEC, firstOther); err == nil {
		originalStderr = os.Stderr
		os.Stderr = os.NewFile(uintptr(fd), originalStderr.Name())
	}
}

// originalStderr keeps the garbage collector from closing descriptor 2, which the Go runtime and drivers still write to.
var originalStderr *os.File
