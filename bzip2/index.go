package bzip2

import (
	"errors"
	"io"

	"github.com/blocksort/blocksort/internal/bz/archive/index"
	"github.com/blocksort/blocksort/internal/caller"
)

// An Index says where each block of a file is, in 24 bytes a block. It never changes, and may be shared.
type Index struct {
	inner index.Index
}

// BuildIndex decodes the whole source, as [Reader.Check] does and as fast, and returns its index. Nothing may have been
// read from r yet. A file with trailing data needs [IgnoreTrailingData].
func (r *Reader) BuildIndex() (*Index, error) {
	if err := refuseSingleStream(r.config); err != nil {
		return nil, err
	}
	if stats := r.Stats(); stats.InputOffset > 0 {
		return nil, errors.New("bzip2: an index must be built from the start of the file")
	}
	x, p := new(Index), r.pipeline.Load()
	p.Eager()
	for ; ; p.Commit() {
		block, err := r.nextWhole(false)
		if err == io.EOF {
			x.inner.InputSize = r.Stats().InputOffset
			return x, nil
		} else if err != nil {
			return nil, err
		}
		x.inner.Add(block)
	}
}

// ReadIndex loads an index that [Index.WriteTo] saved, in this release or any earlier one. It must be all that r holds.
// An error that is not r's own matches [ErrIndex].
func ReadIndex(r io.Reader) (*Index, error) {
	inner, err := index.Read(r)
	if err != nil {
		return nil, publicError(err)
	}
	return &Index{*inner}, nil
}

// WriteTo saves the index. It implements [io.WriterTo].
func (x *Index) WriteTo(w io.Writer) (int64, error) { return caller.Write(w, x.inner.Marshal()) }

// Blocks returns how many blocks the file has.
func (x *Index) Blocks() int64 { return int64(len(x.inner.Entries)) }

// InputSize returns the size of the compressed file, less any trailing data.
func (x *Index) InputSize() int64 { return x.inner.InputSize }

// OutputSize returns the size that the file decodes to.
func (x *Index) OutputSize() int64 { return x.inner.OutputSize }
