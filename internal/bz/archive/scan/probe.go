package scan

import (
	"context"
	"errors"
	"io"

	"github.com/blocksort/blocksort/internal/bz/decode/host"
	"github.com/blocksort/blocksort/internal/bz/format"
)

// Trying a candidate as far as the next magic number takes time in proportion to the file. Trying further is needed
// for a block with a false magic number inside, but a million candidates could each run on for megabytes. So such
// work, where it comes to nothing, is paid from an allowance that grows with the bytes searched.
const (
	firstAllowance   = 2 * format.MaxCompressed // enough for the longest block, tried by doubling
	allowancePerByte = 4
	leastRetry       = 256 // bytes, within which the header of a chance candidate fails
)

// A Prober searches a file for blocks that pass their CRC, on the host and in one goroutine.
type Prober struct {
	*File
	Block host.Decoded // the one that Try last passed, whose End is of no use

	// Starved says that a candidate was given up, not disproved, because the allowance had run out.
	Starved bool

	context   context.Context
	decoder   host.Decoder
	allowance int64
	tried     int64 // bytes offered to the decoder, which tests hold in proportion
}

// NewProber returns a Prober whose searches end early, as after a failed read, when ctx ends.
func NewProber(ctx context.Context, source io.ReaderAt) *Prober {
	return &Prober{File: NewFile(source), context: ctx, allowance: firstAllowance}
}

// Candidate returns the first block magic number that starts from one bit on and before another.
func (p *Prober) Candidate(from, before int64) (int64, bool) {
	for p.err == nil {
		bit, ok := p.nextMagic(from, before)
		if !ok {
			break
		}
		p.allowance += (bit + 1 - from) * allowancePerByte / 8
		if magic, _ := p.bits(bit, format.MagicBits); magic == format.BlockMagic {
			return bit, true
		}
		from = bit + 1
	}
	return 0, false
}

// Try decodes a candidate into p.Block, and returns the bit at which it ends if it is good.
func (p *Prober) Try(start int64) (end int64, ok bool) {
	if p.err == nil {
		p.err = p.context.Err()
	}
	n, wasted := format.MaxCompressed, int64(0)
	if next, ok := p.nextMagic(start+1, start+8*format.MaxCompressed); ok {
		n = int((next+7)/8 - start/8)
	}
	for first := true; p.err == nil; first = false {
		data := p.bytes(start/8, n)
		p.tried += int64(len(data))
		err := p.decoder.Decode(data, int(start%8), &p.Block)
		if err == nil {
			return start/8*8 + int64(p.Block.End), true
		}
		if !errors.Is(err, io.ErrUnexpectedEOF) {
			break
		}
		if !first {
			wasted += int64(len(data))
		}
		if len(data) < n || n >= format.MaxCompressed {
			break
		}
		if n = min(max(2*n, leastRetry), format.MaxCompressed); wasted+int64(n) > p.allowance {
			p.Starved = true
			break
		}
	}
	p.Waste(wasted)
	return 0, false
}

// Waste pays for so many bytes of work that came to nothing.
func (p *Prober) Waste(bytes int64) {
	if p.allowance -= bytes; p.allowance < 0 {
		p.Starved = true
	}
}
