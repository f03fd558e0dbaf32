package device

import (
	"sync/atomic"

	"github.com/blocksort/blocksort/internal/gpu"
)

// MaxFalseMagics is how many magic numbers a block may have inside it and still be decoded on the device. Decoding a
// candidate stops at the next magic number after those, which keeps the work on false candidates in proportion to the
// size of the input.
const MaxFalseMagics = 7

// A Span is a range of one client's input. Its candidates are the blocks' magic numbers that start within it.
type Span struct {
	Client   Client
	From, To int64 // in bits; candidates start at or after From, and before To
	End      int64 // in bytes; the input is given up to here, and a candidate that needs more is left to the host
	Expected int64 // a guess at the bytes of output, from which the workspace is sized
}

// Size returns how many bytes the span takes in a batch's input.
func (s Span) Size() int64 { return s.End - s.From/8 }

// A Client supplies a span's input and takes its results.
type Client interface {
	// CopyInput fills dst from the input. Several goroutines may call it at once.
	CopyInput(dst []byte, offset int64)
	// Room says how many more bytes of output the client wants now. The block that uses them up is still delivered,
	// and the span stops after it.
	Room() int64
	// Deliver hands over the next candidates, which are all the remaining ones that start before the bit `through`.
	// The bytes of the good ones are in output, which the client must Retain to keep. If there are no
	// candidates, output is nil.
	Deliver(blocks []Result, output *Output, through int64)
}

// A Verdict is what the device made of a candidate.
type Verdict uint32

// The verdicts, as the kernels number them.
const (
	Good       Verdict = iota // it decoded, and its CRC is right
	Damaged                   // or no block at all, but a magic number that occurs by chance
	LeftToHost                // it may be valid, but is of a rare kind that the kernels do not decode
)

// A Result describes one candidate. Unless its Verdict is Good, Start is the only other field that is set.
type Result struct {
	Start, End int64 // in bits of the client's input
	Verdict    Verdict
	CRC        uint32
	Length     int // in bytes, before byte runs are expanded
	Size       int // in bytes, after they are
	Offset     int // of the block's bytes in the Output
}

// An Output is decoded bytes on the device. Its buffer can be evicted while nobody is reading it, so each use must
// stand between the buffer's PreventEviction and AllowEviction.
type Output struct {
	Buffer     *gpu.Buffer
	references atomic.Int32
}

// Retain keeps the output until a matching Release.
func (o *Output) Retain() { o.references.Add(1) }

// Release undoes one Retain. The last one frees the buffer.
func (o *Output) Release() {
	if o.references.Add(-1) == 0 {
		o.Buffer.Release()
	}
}
