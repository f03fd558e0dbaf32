package caller

import (
	"context"
	"fmt"
	"io"
	"slices"
)

// maxEmptyReads is how often in a row a source may return no bytes and no error, as in package bufio.
const maxEmptyReads = 100

// Read calls r.Read until it gives at least one byte or an error. The count is within p, which must not be empty. The
// error is io.EOF or an [*Error].
func Read(r io.Reader, p []byte) (n int, err error) {
	defer catchPanic(&err)
	for range maxEmptyReads {
		n, err = r.Read(p)
		n, err = checkCount("Read", n, len(p), err)
		if n > 0 || err != nil {
			return n, wrap(err)
		}
	}
	return 0, wrap(io.ErrNoProgress)
}

// ReadAt fills p from r, or returns the reason why it could not: io.EOF or an [*Error]. If r breaks the rules of
// io.ReaderAt by stopping short with no error, it is asked for the rest.
func ReadAt(r io.ReaderAt, p []byte, offset int64) (filled int, err error) {
	defer catchPanic(&err)
	for filled < len(p) && err == nil {
		var n int
		n, err = r.ReadAt(p[filled:], offset+int64(filled))
		n, err = checkCount("ReadAt", n, len(p)-filled, err)
		filled += n
		if n == 0 && err == nil {
			err = io.ErrNoProgress
		}
	}
	return filled, wrap(err)
}

// Write is w.Write with the rules of io.Copy: the count is within p, and a short write is an error. It is for the
// caller's own goroutine, so the writer's error comes back unchanged, and a panic just unwinds.
func Write(w io.Writer, p []byte) (int64, error) {
	n, err := w.Write(p)
	n, err = checkCount("Write", n, len(p), err)
	if n < len(p) && err == nil {
		err = io.ErrShortWrite
	}
	return int64(n), err
}

// checkCount replaces an impossible count by 0 and an error. It keeps the method's own error, since syscall.Read and
// syscall.Write return -1 beside theirs.
func checkCount(method string, n, length int, err error) (int, error) {
	switch {
	case n >= 0 && n <= length:
		return n, err
	case err != nil && err != io.EOF:
		return 0, err
	}
	return 0, fmt.Errorf("blocksort: the caller's %s returned the impossible count %d for %d bytes", method, n, length)
}

// A Reader is an io.Reader that goes through [Read].
type Reader struct{ Source io.Reader }

func (r Reader) Read(p []byte) (int, error) { return Read(r.Source, p) }

// A File is an io.ReaderAt that goes through [ReadAt], and gives up when a context ends. It is for one goroutine.
type File struct {
	Context context.Context
	Source  io.ReaderAt
	// Serial forbids goroutines. The context is then looked at only between reads.
	Serial bool

	buffer []byte
}

// ReadAt implements io.ReaderAt. Once the context has ended, it returns the context's error.
func (f *File) ReadAt(p []byte, offset int64) (int, error) {
	if err := f.Context.Err(); err != nil {
		return 0, err
	}
	if f.Serial || f.Context.Done() == nil {
		return ReadAt(f.Source, p, offset)
	}
	// A read that we abandon may still write, so it cannot be given p. Its buffer is never used again, because every
	// later call returns above.
	f.buffer = slices.Grow(f.buffer[:0], len(p))
	buffer := f.buffer[:len(p)]
	n, err := Await(f.Context, func() (int, error) { return ReadAt(f.Source, buffer, offset) })
	return copy(p, buffer[:n]), err
}
