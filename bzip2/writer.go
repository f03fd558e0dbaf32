package bzip2

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"

	"github.com/blocksort/blocksort/internal/bz/archive/index"
	"github.com/blocksort/blocksort/internal/bz/decode"
	"github.com/blocksort/blocksort/internal/bz/encode"
)

// A Writer compresses to one destination. It is for one goroutine at a time, but for Stats.
//
// It writes one ordinary stream. The bytes depend only on the input, the level and the calls of Flush, and never on the
// device, the threads or the sizes of the writes. The destination is written only inside the caller's own calls, on
// the caller's goroutine.
//
// The first error ends the Writer, and every later call returns it. An error of the destination's comes back
// unchanged, and so does the context's. A Writer that has failed, is cancelled or is dropped without Close frees
// everything and never writes the stream's end, so its output cannot pass for whole.
type Writer struct {
	config    encode.Config
	configErr error

	pipeline atomic.Pointer[encode.Pipeline]
	index    *index.Index // of the blocks written so far, with KeepIndex
}

// NewWriter returns a Writer to w. It writes nothing yet. A bad option is the error of the first call.
func NewWriter(w io.Writer, opts ...Option) *Writer {
	z := new(Writer)
	z.config, z.configErr = encode.Configure(opts...)
	z.start(w)
	return z
}

func (w *Writer) start(destination io.Writer) {
	var onBlock func(decode.Block)
	if w.config.KeepIndex {
		w.index = new(index.Index)
		onBlock = w.index.Add
	}
	p := encode.New(destination, w.config, onBlock)
	if w.configErr != nil {
		p.Abort(w.configErr)
	}
	w.pipeline.Store(p)
}

// Reset makes the Writer start on another destination, with the same options, its context too. It discards what has
// not been written to the old one, and does not end that stream.
func (w *Writer) Reset(destination io.Writer) {
	if p := w.pipeline.Load(); p != nil {
		p.Abort(encode.ErrClosed)
	} else {
		w.config, w.configErr = encode.Configure[Option]() // the zero Writer
	}
	w.start(destination)
}

// Write implements [io.Writer]. Its blocks may reach the destination only in a later call. For a GPU, writes of several
// megabytes are faster than small ones, since several threads then copy them. Of a write of over 512 MiB only the end
// is copied, and so cancelling it waits for a transfer to the device that is under way.
func (w *Writer) Write(p []byte) (int, error) { return w.pipeline.Load().Write(p) }

// ReadFrom implements [io.ReaderFrom]. For a GPU it reads a regular file or a *[bytes.Reader] on several threads, while
// it writes the destination.
//
// An error of r's comes back unchanged, and ends the Writer: a later Close does not make part of r look like all of it.
func (w *Writer) ReadFrom(r io.Reader) (int64, error) { return w.pipeline.Load().ReadFrom(r) }

// Flush ends the stream, so that all that has been written so far can be decoded. Writing on starts another stream.
// bzip2 and this package read them all, but some decoders silently stop after the first: Apache Commons Compress does
// by default. So flush only if you know the decoder. With no input since the last Flush it writes nothing.
func (w *Writer) Flush() error { return w.pipeline.Load().Flush() }

// Close writes the remaining blocks and the stream's end, and frees what the Writer holds. It does not close the
// destination. A second Close returns what the first did. After a Close that succeeded, other calls that write give an
// error that matches [io/fs.ErrClosed].
func (w *Writer) Close() error { return w.pipeline.Load().Close() }

// Index returns the index of what has been written, the same that [Reader.BuildIndex] would give. It needs [KeepIndex],
// and must follow a Close or a Flush that succeeded.
func (w *Writer) Index() (*Index, error) {
	p := w.pipeline.Load()
	switch err := p.Failure(); {
	case err != nil:
		return nil, err
	case w.index == nil:
		return nil, fmt.Errorf("%w: Index needs KeepIndex", ErrOption)
	case !p.Whole():
		return nil, errors.New("bzip2: there is no index until Close or Flush has ended the stream")
	}
	// Later blocks are only appended, so the entries can be shared.
	return &Index{index.Index{
		InputSize: p.Stats().Written, OutputSize: w.index.OutputSize, Entries: slices.Clip(w.index.Entries),
	}}, nil
}
