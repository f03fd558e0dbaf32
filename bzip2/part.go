package bzip2

import (
	"fmt"
	"io"
	"runtime"

	"github.com/blocksort/blocksort/internal/bz/archive/part"
	"github.com/blocksort/blocksort/internal/bz/decode"
	"github.com/blocksort/blocksort/internal/caller"
)

// A Part is one of several parts of a file. The file is cut at equal distances in compressed bytes, and a block goes
// with the part in which it starts, so a part may be empty. All parts of a file must be decoded by the same release.
type Part struct {
	Number int  // from 1 to Count
	Count  int  // may be more than the file has blocks
	Lines  bool // move each boundary to just past a newline, so that every line is in one part

	// Delimiter does the same for records that end with this string, as in [MapRecords]. It does not go with Lines.
	Delimiter string
}

// A PartReader decodes a [Part], with no index, and reads little of the file outside it. It is for one goroutine at a
// time. The end, an error or being dropped frees everything.
//
// If no part of a file ends with an error, the parts in order are exactly the file's output. If one does, trust none:
// in a crafted file a part may start at a stream that is hidden inside a block, and only an earlier part can tell.
//
// Each block's CRC is checked, and the CRC of each stream that lies within one part, but not that of a stream which
// spans parts. Errors are those of a [Reader], and [DamageError.Block] counts from the start of the part. Trailing
// data in which a part would start is damage, even with [IgnoreTrailingData].
type PartReader struct {
	config    decode.Config
	decoder   *part.Decoder
	rest      []byte // the bytes of the current block that have not been delivered
	delivered int64  // how many bytes of the part have been
}

// NewPartReader returns a reader of a part of the compressed file r, which has size bytes. It reads nothing yet.
// [WithMaxOutput] limits the part's own output. A part that does not exist, and [SingleStream], match [ErrOption].
func NewPartReader(r io.ReaderAt, size int64, p Part, opts ...Option) (*PartReader, error) {
	config, err := configureForFile(opts)
	if err != nil {
		return nil, err
	}
	if p.Number < 1 || p.Number > p.Count || size < 0 {
		return nil, fmt.Errorf("%w: there is no part %d of %d in %d bytes", ErrOption, p.Number, p.Count, size)
	}
	inner := part.Part{Number: p.Number, Count: p.Count, Delimiter: p.Delimiter}
	if p.Lines {
		if p.Delimiter != "" {
			return nil, fmt.Errorf("%w: a part has Lines or a Delimiter, not both", ErrOption)
		}
		inner.Delimiter = "\n"
	}
	return &PartReader{config: config, decoder: part.New(r, size, inner, config)}, nil
}

// Read implements [io.Reader].
func (r *PartReader) Read(p []byte) (int, error) {
	data, err := r.peek()
	n := copy(p, data)
	r.advance(n)
	return n, publicError(err)
}

// WriteTo implements [io.WriterTo]. It saves Read's copy.
func (r *PartReader) WriteTo(w io.Writer) (written int64, err error) {
	for {
		data, err := r.peek()
		if err != nil {
			return written, unlessEOF(publicError(err))
		}
		n, err := caller.Write(w, data)
		r.advance(int(n))
		written += n
		if err != nil {
			return written, err
		}
	}
}

// Close frees what the PartReader holds. It waits for a pending read of the source, unless the context is cancelled. It
// returns nil.
func (r *PartReader) Close() error {
	r.abort(decode.ErrClosed)
	return nil
}

// requireWhole ends the PartReader with an error unless it holds only whole records that end with a delimiter.
func (r *PartReader) requireWhole(delimiter string) {
	if r.decoder.MayCut(delimiter) {
		r.abort(fmt.Errorf("%w: the part could start or end inside a record; set its Delimiter to %q", ErrOption, delimiter))
	}
}

func (r *PartReader) abort(err error) {
	r.rest = nil
	r.decoder.Abort(err)
}

// peek returns the next bytes that may be delivered, or an error that must go through publicError.
func (r *PartReader) peek() (data []byte, err error) {
	if len(r.rest) == 0 {
		if r.rest, err = r.decoder.Next(); err != nil {
			return nil, err
		}
	}
	allowed := r.config.MaxOutput - r.delivered
	if allowed == 0 {
		r.abort(ErrMaxOutput)
		return nil, ErrMaxOutput
	}
	return r.rest[:min(int64(len(r.rest)), allowed)], nil
}

func (r *PartReader) advance(n int) {
	r.rest, r.delivered = r.rest[n:], r.delivered+int64(n)
	runtime.KeepAlive(r) // until here, since a decoder that is dropped frees the bytes
}
