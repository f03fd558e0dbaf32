package probe

import (
	"errors"
	"io"

	"github.com/blocksort/blocksort/internal/bz/decode"
	"github.com/blocksort/blocksort/internal/bz/decode/host"
	"github.com/blocksort/blocksort/internal/bz/format"
)

// Decoding each candidate only as far as the next magic number takes time in proportion to the file. A block with a false
// magic number inside must be decoded further. But in a crafted file a million candidates could each run on for
// megabytes. So decoding that goes further and then fails is paid from an allowance, which grows with the bytes searched.
const (
	firstAllowance   = 2 * format.MaxCompressed // enough for the longest block, tried by doubling
	allowancePerByte = 4
	leastRetry       = 256 // bytes, within which the header of a chance candidate fails
)

// A Prober searches a file for blocks that pass their CRC, on the host and in one goroutine.
type Prober struct {
	*File
	Block host.Decoded // the last good one that Try decoded

	// Exhausted says that a candidate, which may have been good, was given up because the allowance had run out.
	Exhausted bool

	decoder   host.Decoder
	allowance int64
	tried     int64 // bytes given to the decoder so far, for tests
}

// NewProber returns a Prober that has read nothing yet.
func NewProber(source io.ReaderAt, config decode.Config) *Prober {
	return &Prober{File: NewFile(source, config), allowance: firstAllowance}
}

// Candidate returns the first block magic number that starts in the bits [from, before).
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
	if p.err == nil { // many candidates may be tried between two reads
		p.err = p.source.Context.Err()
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
		n = min(max(2*n, leastRetry), format.MaxCompressed)
		if wasted+int64(n) > p.allowance {
			p.Exhausted = true
			break
		}
	}
	p.Waste(wasted)
	return 0, false
}

// Waste takes so many bytes of useless decoding from the allowance.
func (p *Prober) Waste(bytes int64) {
	p.allowance -= bytes
	if p.allowance < 0 {
		p.Exhausted = true
	}
}
