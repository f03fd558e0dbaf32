package verify

import (
	"context"
	"io"
	"math/bits"
	"sync"

	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/caller"
)

// The grammar is stated here a second time, on purpose: a mistake in the decoder's must not be repeated by its judge.
const (
	blockMagic = 0x3141_5926_5359
	endMagic   = 0x1772_4538_5090
	magicBits  = 48
	crcBits    = 32
)

// A sight is what comes next in the input, past any headers and ends of streams.
type sight int

const (
	tooEarly sight = iota // more input will tell
	aBlock
	theEnd
	trailingData
	damage // of any kind, truncation included
)

func (s sight) String() string {
	return [...]string{"nothing yet", "a block", "its end", "trailing data", "damage"}[s]
}

// A framing stands between the source and the decoder. It keeps a copy of what the decoder reads, and follows the
// headers and the ends of streams in it. Where a block ends it must be told; dsnet then checks that.
type framing struct {
	source       io.Reader
	singleStream bool

	mu        sync.Mutex // the decoder reads ahead on a goroutine of its own
	tape      tape
	sourceErr error

	bit       int64
	next      sight
	level     byte // the open stream's digit, or 0 between streams
	streamCRC uint32
}

// Read passes over empty streams as they arrive. The decoder says nothing of them, and there may be gigabytes.
func (f *framing) Read(p []byte) (int, error) {
	n, err := caller.Read(f.source, p)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.tape.append(p[:n])
	f.sourceErr = err
	f.advance()
	return n, err
}

// advance goes on until it is clear what comes next, or the input runs out.
func (f *framing) advance() {
	for from := int64(-1); f.next == tooEarly && f.bit > from; f.tape.dropBefore(f.bit / 8) {
		if from = f.bit; f.level == 0 {
			f.next = f.readHeader()
		} else {
			f.next = f.readMagic()
		}
	}
}

func (f *framing) readHeader() sight {
	header, first := f.tape.copy(f.bit/8, f.bit/8+4), f.bit == 0
	fits := true
	for i, b := range header {
		fits = fits && b >= "BZh1"[i] && b <= "BZh9"[i]
	}
	switch {
	case !first && (f.singleStream || len(header) == 0 && f.sourceErr == io.EOF):
		return theEnd
	case !first && !fits:
		return trailingData
	case !fits:
		return damage
	case len(header) < 4:
		return f.cutShort()
	}
	f.level, f.streamCRC, f.bit = header[3], 0, f.bit+32
	return tooEarly
}

func (f *framing) readMagic() sight {
	magic, ok := f.tape.number(f.bit, magicBits)
	switch {
	case !ok:
		return f.cutShort()
	case magic == blockMagic:
		return aBlock
	case magic != endMagic:
		return damage
	}
	crc, ok := f.tape.number(f.bit+magicBits, crcBits)
	switch {
	case !ok:
		return f.cutShort()
	case uint32(crc) != f.streamCRC:
		return damage
	}
	f.level, f.bit = 0, (f.bit+magicBits+crcBits+7)&^7
	return tooEarly
}

func (f *framing) cutShort() sight {
	if f.sourceErr != nil {
		return damage
	}
	return tooEarly
}

// take moves past the block between two bits, and returns it. It fails unless a block is due exactly there.
func (f *framing) take(start, end int64) (excerpt, bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.next != aBlock || start != f.bit || end <= start+magicBits+crcBits || end > f.tape.end*8 {
		return excerpt{}, false
	}
	block := f.upTo(end)
	f.streamCRC = bits.RotateLeft32(f.streamCRC, 1) ^ block.storedCRC
	f.bit, f.next = end, tooEarly
	f.advance()
	return block, true
}

func (f *framing) upTo(end int64) excerpt {
	crc, _ := f.tape.number(f.bit+magicBits, crcBits)
	return excerpt{f.tape.copy(f.bit/8, (end+7)/8), f.bit, end, f.level, uint32(crc)}
}

// rest returns the input from the framing's place on, as far as a block may reach.
func (f *framing) rest() excerpt {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.upTo(8 * min(f.tape.end, f.bit/8+format.MaxCompressed))
}

// readOn is for when the decoder has been closed. It reads until it is clear what comes next, and inside a stream
// until a whole block must be there.
func (f *framing) readOn(ctx context.Context) (sight, error) {
	return caller.Await(ctx, func() (sight, error) {
		buffer := make([]byte, pieceSize)
		for ctx.Err() == nil && f.wantsMore() {
			_, _ = f.Read(buffer) // which keeps the bytes, and any error
		}
		return f.next, ctx.Err()
	})
}

func (f *framing) wantsMore() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.sourceErr == nil && (f.next == tooEarly || f.level != 0 && f.tape.end < f.bit/8+format.MaxCompressed)
}
