package cli

import (
	"os"

	"golang.org/x/sys/unix"
)

// pipeBytes is the most that Linux grants a user by default. With the usual 64 KiB, the writer and the reader
// would have to wake each other a dozen times for each block.
const pipeBytes = 1 << 20

// GrowPipe enlarges f's buffer, if f is a pipe and the system allows it.
func GrowPipe(f *os.File) {
	if size, err := unix.FcntlInt(f.Fd(), unix.F_GETPIPE_SZ, 0); err == nil && size < pipeBytes {
		_, _ = unix.FcntlInt(f.Fd(), unix.F_SETPIPE_SZ, pipeBytes)
	}
}
