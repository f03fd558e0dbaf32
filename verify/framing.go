package verify

import (
	"context"
	"io"
	"math/bits"
	"sync"

	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/caller"
)

// The grammar is stated here a second time, on purpose: sharing it would hide a mistake in the decoder's.
const (
	blockMagic = 0x3141_5926_5359
	endMagic   = 0x1772_4538_5090
	magicBits  = 48
	crcBits    = 32
)

// An item is what comes next in the input, past any headers and ends of streams.
type item int

const (
	itemUnknown item = iota // more input is needed
	itemBlock
	itemEnd
	itemTrailingData
	itemDamage // of any kind, truncation included
)

func (i item) String() string {
	return [...]string{"nothing yet", "a block", "its end", "trailing data", "damage"}[i]
}

// A framing is an independent parser of everything around the blocks: headers, magic numbers and the ends of streams.
// The decoder reads the source through it, and it keeps a copy of those bytes. It cannot find a block's end itself. It
// takes the decoder's, which dsnet then checks.
type framing struct {
	source       io.Reader
	singleStream bool

	mu        sync.Mutex // the decoder reads ahead on a goroutine of its own
	input     streamCopy
	sourceErr error

	bit       int64 // how far it has parsed
	next      item
	level     byte // the digit in the current stream's header, or 0 between streams
	streamCRC uint32
}

// Read reads the source for the decoder. It parses at once, so that empty streams are dropped from the copy: the decoder
// returns no block for them, and there may be gigabytes.
func (f *framing) Read(p []byte) (int, error) {
	n, err := caller.Read(f.source, p)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.input.append(p[:n])
	f.sourceErr = err
	f.advance()
	return n, err
}

// advance parses until it is clear what comes next, or the input runs out.
func (f *framing) advance() {
	for from := int64(-1); f.next == itemUnknown && f.bit > from; f.input.dropBefore(f.bit / 8) {
		from = f.bit
		if f.level == 0 {
			f.next = f.readHeader()
		} else {
			f.next = f.readMagic()
		}
	}
}

func (f *framing) readHeader() item {
	header, first := f.input.copy(f.bit/8, f.bit/8+4), f.bit == 0
	fits := true
	for i, b := range header {
		fits = fits && b >= "BZh1"[i] && b <= "BZh9"[i]
	}
	switch {
	case !first && (f.singleStream || len(header) == 0 && f.sourceErr == io.EOF):
		return itemEnd
	case !first && !fits:
		return itemTrailingData
	case !fits:
		return itemDamage
	case len(header) < 4:
		return f.outOfInput()
	}
	f.level, f.streamCRC, f.bit = header[3], 0, f.bit+32
	return itemUnknown
}

func (f *framing) readMagic() item {
	magic, ok := f.input.number(f.bit, magicBits)
	switch {
	case !ok:
		return f.outOfInput()
	case magic == blockMagic:
		return itemBlock
	case magic != endMagic:
		return itemDamage
	}
	crc, ok := f.input.number(f.bit+magicBits, crcBits)
	switch {
	case !ok:
		return f.outOfInput()
	case uint32(crc) != f.streamCRC:
		return itemDamage
	}
	f.level, f.bit = 0, (f.bit+magicBits+crcBits+7)&^7
	return itemUnknown
}

func (f *framing) outOfInput() item {
	if f.sourceErr != nil {
		return itemDamage
	}
	return itemUnknown
}

// take moves past the block between two bits, and returns it. It fails unless the next item is a block that starts there.
func (f *framing) take(start, end int64) (excerpt, bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.next != itemBlock || start != f.bit || end <= start+magicBits+crcBits || end > f.input.end*8 {
		return excerpt{}, false
	}
	block := f.upTo(end)
	f.streamCRC = bits.RotateLeft32(f.streamCRC, 1) ^ block.storedCRC
	f.bit, f.next = end, itemUnknown
	f.advance()
	return block, true
}

func (f *framing) upTo(end int64) excerpt {
	crc, _ := f.input.number(f.bit+magicBits, crcBits)
	return excerpt{f.input.copy(f.bit/8, (end+7)/8), f.bit, end, f.level, uint32(crc)}
}

// rest returns the input that has not been parsed, up to the size of the largest block.
func (f *framing) rest() excerpt {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.upTo(8 * min(f.input.end, f.bit/8+format.MaxCompressed))
}

// readOn reads more of the source once the decoder has been closed, and returns the next item. It reads until that is
// known and, inside a stream, until the copy has enough input for the largest block.
func (f *framing) readOn(ctx context.Context) (item, error) {
	return caller.Await(ctx, func() (item, error) {
		buffer := make([]byte, chunkSize)
		for ctx.Err() == nil && f.wantsMore() {
			_, _ = f.Read(buffer) // which keeps the bytes, and any error
		}
		return f.next, ctx.Err()
	})
}

func (f *framing) wantsMore() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.sourceErr == nil && (f.next == itemUnknown || f.level != 0 && f.input.end < f.bit/8+format.MaxCompressed)
}
