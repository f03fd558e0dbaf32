package device

import (
	"sync/atomic"

	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/gpu"
)

// Overlap is how far a span's input should reach past its last candidate.
const Overlap = format.MaxOrdinaryCompressed

// A Span is a stretch of one client's input. Its candidates are the block magics that start within it.
type Span struct {
	Client   Client
	From, To int64 // in bits
	End      int64 // the offset of the byte before which the candidates must end
	Expected int64 // a guess at the bytes of output, which sizes the workspace
}

// Size returns how many bytes the span takes in a batch's input.
func (s Span) Size() int64 { return s.End - s.From/8 }

// A Client owns a span.
type Client interface {
	// CopyInput fills dst from the input. It is called from several goroutines.
	CopyInput(dst []byte, offset int64)
	// Room says how many more bytes of output are wanted now. The span stops at the block that uses them up.
	Room() int64
	// Deliver hands over the next candidates: all those that start before the bit `through`. The output of the good
	// ones is in one Output, which the client must Retain to keep.
	Deliver(blocks []Result, output *Output, through int64)
}

// A Verdict is what the device made of a candidate.
type Verdict uint32

// The verdicts, as the kernels number them.
const (
	Good       Verdict = iota
	Damaged            // or no block at all, but a false magic number
	LeftToHost         // perhaps valid, and left to the host
)

// A Result is a candidate. Only its Start and Verdict mean anything unless it is Good.
type Result struct {
	Start, End int64 // in bits
	Verdict    Verdict
	CRC        uint32
	Length     int // before byte runs are expanded
	Size       int // after
	Offset     int // in the Output
}

// An Output is decoded bytes on the device. Its buffer is parked: it may be taken back while its consumer is idle.
type Output struct {
	Buffer     *gpu.Buffer
	references atomic.Int32
}

// Retain keeps the output until a matching Release.
func (o *Output) Retain() { o.references.Add(1) }

// Release frees the output when nobody else has retained it.
func (o *Output) Release() {
	if o.references.Add(-1) == 0 {
		o.Buffer.Release()
	}
}
