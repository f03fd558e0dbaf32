// Package part decodes one of several shares of a file, with no index and no word from the others.
//
// The file's bytes are cut into equal shares. A start is a block that passes its CRC and whose chain holds for some way
// (start.go). That depends on the file and the number of shares alone, so all parts agree on it. A part runs from the
// first start in its share to the first start after its share, and is empty if its share has none.
//
// Following a start's chain to the end of its share before yielding a byte would mean decoding the share twice, or
// holding all its output, and the part before would have to read this share too. So the rest of that chain is checked
// as it is yielded, and a part ends well only if its start chains on to its share's end.
//
// Nothing rests on a start being real. Part 1 begins where the file does, so its chain is the true one, and it fails
// unless that chain arrives exactly at the next part's start. Then that one is true as well, and so on: the parts add
// up, or one of them fails. A real block that is not taken for a start, because damage or trailing data follows it,
// just falls to the part before, which then meets that damage as a plain Reader would.
//
// To cut at lines, every boundary moves on to just past the first newline that follows it.
package part

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"math/bits"

	"github.com/blocksort/blocksort/internal/bz/archive/scan"
	"github.com/blocksort/blocksort/internal/bz/decode"
	"github.com/blocksort/blocksort/internal/bz/format"
)

// A Part is share Number, from 1, of Count.
type Part struct {
	Number, Count int
	Lines         bool
}

// boundary returns the bit at which so many shares of a file end.
func (p Part) boundary(shares int, size int64) int64 {
	high, low := bits.Mul64(uint64(size), uint64(shares))
	end, _ := bits.Div64(high, low, uint64(p.Count))
	return 8 * int64(end)
}

// proof returns how many bits a start's chain must hold for. That work is done twice over, so it is a small part of a
// share. At the most it is longer than any block, in which a false chain would have to hide.
func (p Part) proof(size int64) int64 {
	const least, ofAShare = 64 << 10, 32
	return 8 * min(max(size/int64(p.Count)/ofAShare, least), format.MaxCompressed)
}

// A Decoder yields the bytes of a part, for one goroutine.
type Decoder struct {
	source io.ReaderAt
	size   int64
	part   Part
	config decode.Config

	pipeline *decode.Pipeline
	next     int64 // the bit at which the next part starts, or 0 if none does
	peeked   bool  // the pipeline's current block has been yielded
	skipping bool  // the line so far is an earlier part's
	beyond   bool  // the part's own blocks are done, but not its last line
	err      error
}

// New returns a Decoder of a part that exists. It reads nothing yet.
func New(source io.ReaderAt, size int64, part Part, config decode.Config) *Decoder {
	source = io.NewSectionReader(source, 0, size)
	return &Decoder{source: source, size: size, part: part, config: config, skipping: part.Lines && part.Number > 1}
}

// Next returns one or more bytes, which are good until the next call. Any error is the end, and io.EOF the good one.
func (d *Decoder) Next() ([]byte, error) {
	if d.pipeline == nil && d.err == nil {
		d.err = d.begin()
	}
	for d.err == nil {
		if d.peeked {
			d.pipeline.Commit()
		}
		block, err := d.pipeline.Peek(true)
		if d.peeked = err == nil; err != nil {
			d.err = d.ended(err)
		} else if data := d.trim(block.Data); len(data) > 0 {
			return data, nil
		}
	}
	d.Abort(d.err)
	return nil, d.err
}

// Abort ends the Decoder with an error, and waits for a pending read of the source.
func (d *Decoder) Abort(err error) {
	if d.err = err; d.pipeline != nil {
		d.pipeline.Close()
	}
}

// begin finds both ends of the part, and starts the pipeline on what lies between.
func (d *Decoder) begin() error {
	f := finder{scan.NewProber(d.config.Context, d.source), d.part.proof(d.size), map[int64]int64{}}
	shareEnd := d.part.boundary(d.part.Number, d.size)
	var from decode.Position
	if !f.IsHeader(0) { // let every part say what is wrong
		d.pipeline = scan.Decode(d.source, from, d.size, d.config)
		return f.Err()
	}
	if d.part.Number > 1 {
		start, ok, err := f.firstStart(d.part.boundary(d.part.Number-1, d.size), shareEnd)
		if !ok {
			return cmp.Or(err, io.EOF)
		}
		if from = scan.Inside(start); f.IsHeader(start - scan.HeaderBits) {
			from = decode.Position{Bit: start - scan.HeaderBits} // so that the stream's CRC is checked
		}
	}
	next, ok, err := f.firstStart(shareEnd, 8*d.size)
	if err != nil {
		return err
	}
	end := d.size
	if ok {
		d.next, end = next, (next+format.MagicBits+7)/8
	}
	d.pipeline = scan.Decode(d.source, from, end, d.config)
	d.pipeline.Eager()
	return nil
}

// trim returns what belongs to the part of a block's bytes.
func (d *Decoder) trim(data []byte) []byte {
	if !d.skipping && !d.beyond {
		return data
	}
	line, rest, found := bytes.Cut(data, []byte{'\n'})
	switch {
	case d.skipping:
		d.skipping = !found
		return rest
	case found:
		d.err = io.EOF
		return data[:len(line)+1]
	}
	return data
}

// ended returns what the end of the pipeline means for the part: nil if that goes on with another.
func (d *Decoder) ended(err error) error {
	at := d.pipeline.Stats().Position
	switch {
	case err == decode.ErrTrailingData && (d.beyond || d.next == 0 && d.config.IgnoreTrailing):
		return io.EOF
	case d.next == 0 || d.beyond || err != io.EOF && err != io.ErrUnexpectedEOF && err != decode.ErrTrailingData:
		return err
	case err == decode.ErrTrailingData:
		reason := fmt.Sprintf("data that is no stream starts here, and another part would start after it, at byte %d", d.next/8)
		return &decode.DamageError{Block: at.Blocks, Offset: at.Bit / 8, Reason: reason}
	case at.Bit != d.next || at.Level == 0:
		reason := fmt.Sprintf("the chain of blocks does not lead from here to the next part's start, at byte %d", d.next/8)
		return &decode.DamageError{Block: at.Blocks, Offset: at.Bit / 8, Reason: reason}
	case !d.part.Lines || d.skipping:
		return io.EOF
	}
	d.pipeline.Close()
	d.pipeline, d.beyond = scan.Decode(d.source, at, d.size, d.config), true
	return nil
}
