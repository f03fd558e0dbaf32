// Package bzip2 compresses and decompresses bzip2 on a GPU, or on all of the host's cores.
//
// Its [Reader] takes the place of compress/bzip2: in most programs, changing the import is enough. It accepts what bzip2 1.0.8
// accepts, and delivers no byte before its block's CRC has passed. Its [Writer] gives the same bytes wherever it runs.
//
// # Where it runs
//
// With no option, work starts on the host at once, and moves to the best GPU when there is enough work in the
// process to be worth it. If that GPU fails, the host goes on with nothing lost, and [Stats.Fallback] and
// [OnFallback] say why. A device that is named, by [WithDevices] or by the variable BLOCKSORT_DEVICE, is used for work
// of any size, and its failure is an error that matches [ocl.ErrDevice].
//
// # Errors in decompressing
//
// Every good block before an error is delivered first. Then:
//
//   - input that ends too soon, or is empty, gives a bare [io.ErrUnexpectedEOF];
//   - input that is not bzip2 gives a bare [StructuralError];
//   - damage gives a *[DamageError], which also matches [StructuralError] through [errors.As];
//   - other data after a stream gives [ErrTrailingData];
//   - an error of the source's comes back unchanged, and so does the context's.
//
// The source may be read on another goroutine. If it panics there, or calls [runtime.Goexit], the call that needs
// those bytes does the same, on the caller's goroutine.
//
// After any of them [Reader.Stats] says where the Reader stopped.
package bzip2

import (
	"fmt"
	"io"
	"runtime"
	"sync/atomic"

	"github.com/blocksort/blocksort/internal/bz/decode"
	"github.com/blocksort/blocksort/internal/bz/decode/chain"
	"github.com/blocksort/blocksort/internal/caller"
)

// A Reader decompresses one source, which may hold many streams. It is for one goroutine at a time, but for Stats.
//
// Until the first block has been consumed, the source is touched only inside the caller's own calls, so a program
// may sniff a file and then seek in it. From then on a goroutine reads ahead, until the end or Close.
//
// The end, an error or being dropped frees everything: Close is needed only to get the source back early.
type Reader struct {
	config    decode.Config
	configErr error

	pipeline atomic.Pointer[decode.Pipeline]

	block chain.Position // of the current block
	rest  []byte         // the bytes of the current block that have not been delivered
	taken atomic.Int64   // the offset in the output just past the last byte that Read or WriteTo delivered
	cut   bool           // the limit on the output ends the current block early

	resumedInBlock bool // it started from a checkpoint that is past the start of a block
}

// NewReader returns a Reader of r. It reads nothing yet. A bad option is the error of the first call that would.
func NewReader(r io.Reader, opts ...Option) *Reader {
	return Resume(r, Checkpoint{}, opts...)
}

func (r *Reader) start(source io.Reader, config decode.Config) {
	p := decode.New(source, config)
	if r.configErr != nil {
		p.Abort(r.configErr)
	}
	r.taken.Store(0)
	r.resumedInBlock = false
	r.pipeline.Store(p)
}

// Reset is like Close, and then makes the Reader start on another source, with the same options, its context too.
func (r *Reader) Reset(source io.Reader) {
	if r.pipeline.Load() == nil {
		r.config = decode.Defaults() // the zero Reader
	}
	_ = r.Close()
	r.start(source, r.config)
}

// Close frees what the Reader holds. It waits for a pending read of the source, unless the context is cancelled,
// and does not close the source. So for a source that can stall, such as an HTTP body, cancel the context or close the
// source first, as the example shows. It returns nil. Later calls give an error that matches [io/fs.ErrClosed].
func (r *Reader) Close() error {
	if p := r.pipeline.Load(); p != nil {
		r.rest = nil
		p.Close()
	}
	return nil
}

// Read implements [io.Reader]. It waits for at most one block.
func (r *Reader) Read(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	if err := r.fill(); err != nil {
		return 0, publicError(err)
	}
	n := copy(p, r.rest)
	r.advance(n)
	return n, nil
}

// WriteTo implements [io.WriterTo]. It is faster than Read, since w gets the very bytes that the device wrote.
func (r *Reader) WriteTo(w io.Writer) (written int64, err error) {
	r.pipeline.Load().Eager()
	defer r.pipeline.Load().Pause()
	for {
		if err := r.fill(); err != nil {
			return written, unlessEOF(publicError(err))
		}
		n, err := caller.Write(w, r.rest)
		r.advance(int(n))
		written += n
		if err != nil {
			return written, err
		}
	}
}

// fill gives r.rest at least one byte. Its error must go through publicError.
func (r *Reader) fill() error {
	p := r.pipeline.Load()
	for len(r.rest) == 0 {
		block, err := p.Peek(true)
		if err != nil {
			return err
		}
		size := int64(block.Size)
		skip := max(r.taken.Load()-block.At.Output, 0) // what was delivered before a checkpoint or the limit
		allowed := min(size, r.config.MaxOutput-block.At.Output)
		switch {
		case skip > size:
			p.Abort(fmt.Errorf("%w: it lies %d bytes into a block that has %d", ErrCheckpoint, skip, size))
		case skip == size:
			p.Commit()
		case skip >= allowed:
			p.Abort(ErrMaxOutput)
		default:
			r.block, r.rest, r.cut = block.At, block.Data[skip:allowed], allowed < size
			r.taken.Store(block.At.Output + skip)
		}
	}
	return nil
}

func (r *Reader) advance(n int) {
	r.taken.Add(int64(n))
	r.rest = r.rest[n:]
	if len(r.rest) == 0 && !r.cut {
		r.pipeline.Load().Commit()
	}
	runtime.KeepAlive(r) // until here, since a pipeline that is dropped frees the bytes
}
