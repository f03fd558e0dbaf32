package bzip2

import (
	"fmt"
	"io"
	"sync"

	"github.com/blocksort/blocksort/internal/bz/archive/index"
)

// A SeekReader reads any range of a file's output, and decodes only the blocks that overlap it. It is safe for
// concurrent use. Between calls it holds nothing but its cache, so it needs no closing.
//
// An index that does not fit the file gives an error that matches [ErrIndex], never bytes from the wrong place. Each
// decoded block is compared with the index, and so, once, are a few bytes at the head of every block before it.
// Streams' CRCs were checked when the index was built.
type SeekReader struct {
	inner *index.Reader

	mu     sync.Mutex
	cursor *io.SectionReader
}

// NewSeekReader returns a SeekReader of the compressed file r, which x must describe. It reads only the file's end.
// [WithMaxOutput] refuses a file whose whole output is larger, and [SingleStream] is a bad option.
func NewSeekReader(r io.ReaderAt, x *Index, opts ...Option) (*SeekReader, error) {
	config, err := configureForFile(opts)
	switch {
	case err != nil:
		return nil, err
	case x == nil:
		return nil, fmt.Errorf("%w: it is nil", ErrIndex)
	case x.OutputSize() > config.MaxOutput:
		return nil, ErrMaxOutput
	}
	inner, err := index.NewReader(r, &x.inner, config)
	if err != nil {
		return nil, publicError(err)
	}
	return &SeekReader{inner: inner, cursor: io.NewSectionReader(inner, 0, x.OutputSize())}, nil
}

// SetCacheSize bounds the decoded blocks that are kept, in bytes. The default is 64 MiB. The block that was used last
// is kept whatever its size.
func (r *SeekReader) SetCacheSize(bytes int64) { r.inner.SetCacheSize(bytes) }

// TrustIndex stops the comparing of blocks before a range, whose one small read a block is slow over a network or on
// a spinning disk. The caller vouches that the index is this file's: if an earlier block has been changed for another
// of the same compressed length, ranges may come from the wrong place.
func (r *SeekReader) TrustIndex() { r.inner.Trust() }

// Size returns the size of the whole output.
func (r *SeekReader) Size() int64 { return r.cursor.Size() }

// ReadAt implements [io.ReaderAt]. The blocks that one call needs are decoded side by side.
func (r *SeekReader) ReadAt(p []byte, offset int64) (int, error) {
	n, err := r.inner.ReadAt(p, offset)
	return n, publicError(err)
}

// WriteRange writes length bytes from an offset to w, or as many as there are. It streams at a Reader's speed, and
// leaves the cache and the offset of Read alone.
func (r *SeekReader) WriteRange(w io.Writer, offset, length int64) (int64, error) {
	n, err := r.inner.WriteRange(w, offset, length)
	return n, publicError(err)
}

// Read implements [io.Reader]. It decodes nothing ahead, so for a long stretch WriteRange or WriteTo is faster.
func (r *SeekReader) Read(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	n, err := r.ReadAt(p, r.skip(0))
	r.skip(int64(n))
	if n > 0 {
		err = unlessEOF(err)
	}
	return n, err
}

// WriteTo implements [io.WriterTo], as WriteRange from the offset of Read to the end.
func (r *SeekReader) WriteTo(w io.Writer) (int64, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	n, err := r.WriteRange(w, r.skip(0), r.Size())
	r.skip(n)
	return n, err
}

// Seek implements [io.Seeker]. It reads nothing.
func (r *SeekReader) Seek(offset int64, whence int) (int64, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.cursor.Seek(offset, whence)
}

// skip moves the offset of Read on, and returns it.
func (r *SeekReader) skip(n int64) int64 {
	offset, _ := r.cursor.Seek(n, io.SeekCurrent) // only a negative offset fails
	return offset
}
