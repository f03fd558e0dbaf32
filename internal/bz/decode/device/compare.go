package device

import (
	"bytes"
	"context"
	"math"
	"slices"

	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/bz/reference"
	"github.com/blocksort/blocksort/internal/gpu"
)

// A Comparison is how one good block fared on the device, beside the plain stages in Go.
type Comparison struct {
	// Agreed is how many stages, from the first, gave the host's output. Below Stages, it is the one that did not.
	Agreed Stage
	// LeftToHost is set if the device left the block to the host, after the stages that agreed.
	LeftToHost bool
	// Output is what the device made of the block, if it got that far, whether or not the CRC passed.
	Output []byte
}

// Compare decodes the block that starts at a bit of data, and holds each stage's output against the host's. The error
// is the host's, if the block is not good, or the device's.
func (e *Engine) Compare(ctx context.Context, data []byte, bit int) (Comparison, error) {
	want, err := reference.Trace(data, bit)
	if err != nil {
		return Comparison{}, err
	}
	end := int64(min(gpu.DivideUp(want.End, 8), bit/8+Overlap))
	span := Span{Client: soleBlock(data), From: int64(bit), To: int64(bit) + 1, End: end}
	var result Comparison
	err = e.withBatch(ctx, span.Size(), 0, func(b *batch) error {
		c := comparer{batch: b, want: &want, result: &result}
		b.tap = c.check
		return b.decode([]Span{span})
	})
	return result, err
}

// soleBlock is a client that drops what is delivered.
type soleBlock []byte

func (data soleBlock) CopyInput(dst []byte, offset int64) { copy(dst, data[offset:]) }
func (soleBlock) Room() int64                             { return math.MaxInt64 }
func (soleBlock) Deliver([]Result, *Output, int64)        {}

type comparer struct {
	*batch
	want   *reference.Stages
	result *Comparison
}

func (c *comparer) check(stage Stage, output *gpu.Buffer) {
	got := fetch[blockState](c, c.states, 1)[0]
	if stage >= ByteRuns {
		c.result.Output = fetch[byte](c, output, int(got.size))
	}
	if stage != c.result.Agreed || c.result.LeftToHost {
		return
	}
	if stage > Scan && got.verdict == LeftToHost {
		c.result.LeftToHost = true
	} else if c.agrees(stage, got, output) {
		c.result.Agreed++
	}
}

func (c *comparer) agrees(stage Stage, got blockState, output *gpu.Buffer) bool {
	want, shift := c.want, int(c.spans[0].shift())
	if stage > Scan && got.verdict != Good {
		return false
	}
	switch stage {
	case Scan:
		found := fetch[uint32](c, output, 1)[0]
		return slices.Contains(fetch[uint32](c, output, 1+int(found))[1:], uint32(c.spans[0].From%8))
	case Header:
		return int(got.firstCode)+shift == want.Header.DataBit && c.headerAgrees(got, &want.Header)
	case Huffman:
		return int(got.end)+shift == want.End && slices.Equal(fetch[uint16](c, output, int(got.symbols)), want.Symbols)
	case MoveToFront:
		return int(got.length) == len(want.Column) && c.repeatsAgree(output)
	case ZeroRuns:
		return bytes.Equal(fetch[byte](c, output, len(want.Column)), want.Column)
	case Links:
		return slices.Equal(fetch[uint32](c, output, len(want.Column)), packedLinks(want.Column))
	case Walk:
		return bytes.Equal(fetch[byte](c, output, len(want.Text)), want.Text)
	default:
		return bytes.Equal(c.result.Output, want.Output) && (stage == ByteRuns || got.crc == want.CRC)
	}
}

func (c *comparer) headerAgrees(got blockState, want *format.Header) bool {
	lengths := fetch[[format.MaxAlphabet]byte](c, c.lengths, int(got.tables))
	return got.storedCRC == want.CRC && int(got.origin) == want.Origin &&
		bytes.Equal(fetch[byte](c, c.values, int(got.alphabet)-2), want.Alphabet) &&
		bytes.Equal(fetch[byte](c, c.selectors, int(got.selectors)), want.Selectors[:min(len(want.Selectors), maxSymbolGroups)]) &&
		slices.EqualFunc(lengths, want.Lengths, func(got [format.MaxAlphabet]byte, want []byte) bool {
			return bytes.Equal(got[:len(want)], want)
		})
}

// repeatsAgree reports whether the places, counts, lists and offsets of the move-to-front stage spell the column.
func (c *comparer) repeatsAgree(output *gpu.Buffer) bool {
	repeats := fetch[uint16](c, output, len(c.want.Symbols))
	lists := fetch[[byteValues]byte](c, c.lists, gpu.DivideUp(len(repeats), mtfChunk))
	offsets := fetch[uint32](c, c.chunkOffsets, len(lists))
	rest := c.want.Column
	for i, repeat := range repeats {
		value, count := lists[i/mtfChunk][repeat&0xFF], 1<<min(repeat>>8, 30)
		if i%mtfChunk == 0 && int(offsets[i/mtfChunk]) != len(c.want.Column)-len(rest) ||
			count > len(rest) || bytes.Count(rest[:count], []byte{value}) != count {
			return false
		}
		rest = rest[count:]
	}
	return len(rest) == 0
}

// packedLinks returns the links as the kernels store them: the row that a link leads to, above the 8 bits of its byte.
func packedLinks(column []byte) []uint32 {
	links := reference.LastToFirst(column)
	for row, value := range column {
		links[row] = links[row]<<8 | uint32(value)
	}
	return links
}

// fetch downloads a buffer's first n elements, or as many as it has. After an error, which the queue keeps, they
// are zero.
func fetch[T any](c *comparer, buffer *gpu.Buffer, n int) []T {
	elements := make([]T, max(min(n, int(buffer.Size())/gpu.SizeOf[T]()), 0))
	_ = c.queue.Read(gpu.Bytes(elements), buffer, 0)
	return elements
}
