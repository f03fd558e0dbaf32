// Package part decodes one of several parts of a file. It needs no index, and parts do not talk to each other.
//
// The file's bytes are cut into equal ranges, one for each part. A start is a block that passes its CRC and is followed by
// an unbroken chain of some length (start.go). Whether a block is a start depends only on the file and the number of
// parts, so all parts agree on it. A part runs from the first start in its range to the first start after its range. It
// is empty if its range has no start.
//
// A start could still be false: a crafted file can hide a chain inside a block. The result is right all the same, by
// induction. Part 1 begins at the start of the file, so its chain is the real one, and it fails unless that chain arrives
// exactly at the next part's start. If it does arrive, that start is real too, and so on. So either the parts add up to
// the file's output, or one of them fails. A real block that is not taken for a start, because damage or trailing data
// follows it, belongs to the part before, which then meets that damage as a plain Reader would.
//
// The chain from a start to the end of its range is checked while the part is delivered, not before. Checking it first
// would mean decoding the part twice, or holding all its output.
//
// To cut at lines or other records, every boundary moves on to the start of a record (trim.go).
package part

import (
	"cmp"
	"io"
	"math/bits"

	"github.com/blocksort/blocksort/internal/bz/archive/probe"
	"github.com/blocksort/blocksort/internal/bz/decode"
	"github.com/blocksort/blocksort/internal/bz/decode/chain"
	"github.com/blocksort/blocksort/internal/bz/format"
)

// A Part is part Number, from 1, of Count.
type Part struct {
	Number, Count int
	Delimiter     string // of the records that must stay whole, or empty
}

// boundary returns the bit at which the ranges of so many parts end.
func (p Part) boundary(parts int, size int64) int64 {
	high, low := bits.Mul64(uint64(size), uint64(parts))
	end, _ := bits.Div64(high, low, uint64(p.Count))
	return 8 * int64(end)
}

// proofBits returns how long the unbroken chain after a start must be. Two parts decode that stretch only to check it, so
// it is a small fraction of a part. It need never be longer than the longest block, since a false chain lies inside one.
func (p Part) proofBits(size int64) int64 {
	const least, ofAPart = 64 << 10, 32
	return 8 * min(max(size/int64(p.Count)/ofAPart, least), format.MaxCompressed)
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
	trimmer  trimmer
	err      error
}

// New returns a Decoder of a part that exists. It reads nothing yet.
func New(source io.ReaderAt, size int64, part Part, config decode.Config) *Decoder {
	source = io.NewSectionReader(source, 0, size)
	return &Decoder{source: source, size: size, part: part, config: config, trimmer: newTrimmer(part)}
}

// Next returns one or more bytes, which are valid until the next call. Any error is the end, and io.EOF the good one.
func (d *Decoder) Next() ([]byte, error) {
	if d.pipeline == nil && d.err == nil {
		d.err = d.begin()
	}
	for d.err == nil {
		if d.peeked {
			d.pipeline.Commit()
		}
		block, err := d.pipeline.Peek(true)
		d.peeked = err == nil
		if err != nil {
			d.err = d.ended(err)
			continue
		}
		data, isLast := d.trimmer.trim(block.Data)
		if isLast {
			d.err = io.EOF
		}
		if len(data) > 0 {
			return data, nil
		}
	}
	d.Abort(d.err)
	return nil, d.err
}

// Keep makes the bytes that Next has just returned valid until release is called.
func (d *Decoder) Keep() (release func()) { return d.pipeline.Keep() }

// Err returns the error with which the Decoder has ended, or nil.
func (d *Decoder) Err() error { return d.err }

// Abort ends the Decoder with an error, and waits for a pending read of the source.
func (d *Decoder) Abort(err error) {
	d.err = err
	if d.pipeline != nil {
		d.pipeline.Close()
	}
}

// begin finds both ends of the part, and starts the pipeline on what lies between.
func (d *Decoder) begin() error {
	f := finder{probe.NewProber(d.source, d.config), d.part.proofBits(d.size), map[int64]int64{}}
	rangeEnd := d.part.boundary(d.part.Number, d.size)
	var from chain.Position
	if !f.IsHeader(0) { // the file is not bzip2, and every part should say so
		d.pipeline = probe.Decode(d.source, from, d.size, d.config)
		return f.Err()
	}
	if d.part.Number > 1 {
		start, ok, err := f.firstStart(d.part.boundary(d.part.Number-1, d.size), rangeEnd)
		if !ok {
			return cmp.Or(err, io.EOF)
		}
		from = probe.Inside(start)
		if f.IsHeader(start - probe.HeaderBits) {
			from = chain.Position{Bit: start - probe.HeaderBits} // so that the stream's CRC is checked
		}
	}
	next, ok, err := f.firstStart(rangeEnd, 8*d.size)
	if err != nil {
		return err
	}
	end := d.size
	if ok {
		d.next, end = next, (next+format.MagicBits+7)/8
	}
	d.pipeline = probe.Decode(d.source, from, end, d.config)
	d.pipeline.Eager()
	return nil
}

// ended returns what the pipeline's end means for the part. That is nil if the part goes on with another pipeline.
func (d *Decoder) ended(err error) error {
	at, isLast := d.pipeline.Stats().Position, d.next == 0
	beyond := d.trimmer.isBeyond()
	ranOut := err == io.EOF || err == io.ErrUnexpectedEOF // as it must, if it was cut off at the next part's start
	switch {
	case err == chain.ErrTrailingData && (beyond || isLast && d.config.IgnoreTrailing):
		return io.EOF
	case isLast || beyond:
		return err
	case err == chain.ErrTrailingData:
		return at.Damage("data that is no stream starts here, and another part would start after it, at byte %d", d.next/8)
	case !ranOut:
		return err
	case at.Bit != d.next || at.Level == 0:
		return at.Damage("the chain of blocks does not lead from here to the next part's start, at byte %d", d.next/8)
	case !d.trimmer.goBeyond():
		return io.EOF
	}
	d.pipeline.Close()
	d.pipeline = probe.Decode(d.source, at, d.size, d.config)
	return nil
}
