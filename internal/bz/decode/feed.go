package decode

import (
	"errors"
	"io"

	"github.com/blocksort/blocksort/internal/bz/decode/chain"
	"github.com/blocksort/blocksort/internal/bz/decode/host"
	"github.com/blocksort/blocksort/internal/bz/decode/input"
	"github.com/blocksort/blocksort/internal/bz/format"
)

// A feed is the consumer's end of the input: its view of the bytes, and its decision on when the source may be read.
//
// A program may read a little of a file to see what it holds, and then seek in it. So until the first block has been
// committed, the source is read only during the caller's own calls.
type feed struct {
	source *input.Source // keeps the source alive, since the Input has only a weak pointer to it
	input  *input.Input
	view   input.View
	start  int64 // the offset in the file of the source's first byte

	eager        bool // the consumer is in a call that goes on to the end
	anyCommitted bool // the consumer has committed at least one block
	readingAhead bool // the source may be read between the consumer's calls
	mayNotWait   bool // await returns errStarved where it would wait
}

func newFeed(reader io.Reader, config *Config, listener input.Listener) feed {
	source, start := &input.Source{Reader: reader}, config.From.Bit/8
	in := input.New(source, input.Config{Context: config.Context, Start: start, Serial: config.Serial, Listener: listener})
	return feed{source: source, input: in, view: input.View{Size: start}, start: start}
}

// mayStartReadingAhead reports whether reading ahead is allowed by now, has not begun, and would be of use.
func (f *feed) mayStartReadingAhead() bool {
	allowed := f.anyCommitted || f.eager && f.view.Size-f.start >= input.PageSize
	return allowed && !f.readingAhead && f.view.End == nil
}

// advance drops the input before an offset, and says how much the workers could use from there on.
func (f *feed) advance(offset, window int64, onDevice bool) {
	f.view = f.input.Advance(input.Demand{
		From: offset, ReadAhead: f.readingAhead, Window: window, ForDevice: onDevice, ToTheEnd: f.eager,
	})
}

// await returns once the input has reached a size, or its end. The error is the context's, or errStarved.
func (f *feed) await(size int64) (err error) {
	if f.mayNotWait && f.view.Size < size && f.view.End == nil {
		return errStarved
	}
	f.view, err = f.input.Await(size)
	return err
}

func (f *feed) free() { f.source, f.view = nil, input.View{} }

// decodeBlock decodes the block that starts at a bit, on the host and with no guess about its end. Each time that the
// block turns out to need more input, it starts again with twice as much. The error is final: it is a format.Damage, or
// says why there is no more input.
func (f *feed) decodeBlock(start int64) (*host.Decoded, error) {
	const firstTry = 4 << 10
	// The first earlyTries tries start as soon as another magic number has arrived, since the block may end there.
	// Later ones wait until the input has doubled, or a block full of false magic numbers would take quadratic time.
	const earlyTries = 64
	first := start / 8
	limit := first + format.MaxCompressed
	for end, tries := first+firstTry, 0; ; tries++ {
		end = min(end, f.view.Size)
		block, err := decodeOnHost(f.view.Excerpt(first, end), start, nil)
		if !errors.Is(err, io.ErrUnexpectedEOF) {
			return block, err
		}
		if end == limit {
			return nil, format.ErrCompressed
		}
		doubled := min(end+(end-first), limit)
		if tries < earlyTries {
			err = f.awaitMagic(end, doubled)
		} else {
			err = f.await(doubled)
		}
		if err != nil {
			return nil, err
		}
		if f.view.Size == end {
			return nil, chain.Truncated(&f.view)
		}
		end = doubled
	}
}

// awaitMagic is await, but also returns once a magic number starts at or after an offset. A block may end there, and a
// source such as a socket may have nothing more to give until that block has been delivered.
func (f *feed) awaitMagic(from, size int64) error {
	for f.view.Size < size && f.view.End == nil {
		if _, ok := f.view.NextMagic(from*8, f.view.Size*8); ok {
			return nil
		}
		from = max(from, f.view.Size-format.MagicBits/8)
		if err := f.await(f.view.Size + 1); err != nil {
			return err
		}
	}
	return nil
}
