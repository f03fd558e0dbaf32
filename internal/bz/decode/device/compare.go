package device

import (
	"bytes"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/bz/reference"
	"github.com/blocksort/blocksort/internal/gpu"
)

// A Comparison says how far the device agreed with package reference on one good block.
type Comparison struct {
	// Agreed is how many stages, from the first, gave the reference's output. If it is below Stages, it is thus also
	// the first stage that did not.
	Agreed Stage
	// LeftToHost is set if the device left the block to the host, after the stages that agreed.
	LeftToHost bool
	// Output is what the device made of the block, if it got that far, whether or not the CRC passed.
	Output []byte
}

// Compare decodes the block that starts at a bit of data, and compares each stage's output with the reference's. The
// error is the reference's if the block is not good, or else that of a call to the device. A wrong result is no error.
func (e *Engine) Compare(ctx context.Context, data []byte, bit int) (Comparison, error) {
	return e.compare(ctx, data, bit, nil)
}

// compare is Compare with a value for batch.afterRead.
func (e *Engine) compare(ctx context.Context, data []byte, bit int, afterRead func(Stage, []byte)) (Comparison, error) {
	want, err := reference.Trace(data, bit)
	if err != nil {
		return Comparison{}, err
	}
	end := int64(min(gpu.DivideUp(want.End, 8), bit/8+format.MaxOrdinaryCompressed))
	span := Span{Client: discardingClient(data), From: int64(bit), To: int64(bit) + 1, End: end}
	c := comparer{want: &want, start: bit}
	err = e.withBatch(ctx, span.Size(), 0, func(b *batch) error {
		c.batch = b
		b.afterStage = c.check
		b.afterRead = afterRead
		return newDecoding(b, []Span{span}).run()
	})
	if impossible, ok := errors.AsType[*impossibleError](err); ok {
		c.result.Agreed = min(c.result.Agreed, impossible.stage)
		return c.result, nil
	}
	return c.result, err
}

// A discardingClient supplies its bytes as the input, and drops what is delivered.
type discardingClient []byte

func (data discardingClient) CopyInput(dst []byte, offset int64) { copy(dst, data[offset:]) }
func (discardingClient) Room() int64                             { return math.MaxInt64 }
func (discardingClient) Deliver([]Result, *Output, int64)        {}

// A comparer looks into the buffers of a batch that has one block.
type comparer struct {
	batch  *batch
	want   *reference.Stages
	start  int // the block's first bit in the caller's data
	result Comparison
}

// toBatch turns a bit of the caller's data into a bit of the batch's input, which starts with the block's first byte.
func (c *comparer) toBatch(bit int) uint32 { return uint32(bit - c.start/8*8) }

// check compares the output of a stage that has just been enqueued, unless an earlier stage has differed.
func (c *comparer) check(stage Stage, output *gpu.Buffer) {
	got := fetch[blockState](c, c.batch.states, 1)[0]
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
	want := c.want
	if stage > Scan && got.verdict != Good { // the state is written only after the search for magic numbers
		return false
	}
	switch stage {
	case Scan:
		count := min(fetch[uint32](c, output, 1)[0], maxFound)
		return slices.Contains(fetch[uint32](c, output, 1+int(count))[1:], c.toBatch(c.start))
	case Header:
		return c.headerAgrees(got.header)
	case Huffman:
		return got.end == c.toBatch(want.End) && int(got.symbols) == len(want.Symbols) && slices.Equal(c.fetchInterleaved(output), want.Symbols)
	case MoveToFront:
		return int(got.length) == len(want.Column) && c.repeatsAgree(output)
	case ZeroRuns:
		return bytes.Equal(fetch[byte](c, output, len(want.Column)), want.Column)
	case Links:
		return slices.EqualFunc(fetch[uint32](c, output, len(want.Column)), rowLinks(want.Column), sameLink)
	case Walk:
		return bytes.Equal(fetch[byte](c, output, len(want.Text)), want.Text)
	case ByteRuns:
		return bytes.Equal(c.result.Output, want.Output)
	default:
		return bytes.Equal(c.result.Output, want.Output) && got.crc == want.CRC
	}
}

func (c *comparer) headerAgrees(got headerState) bool {
	want := &c.want.Header
	alphabet := fetch[byte](c, c.batch.alphabets, int(got.tableSymbols)-format.RunDigits)
	selectors := fetch[byte](c, c.batch.selectors, int(got.selectors))
	lengths := fetch[[format.MaxTableSymbols]byte](c, c.batch.codeLengths, int(got.tables))
	sameLengths := func(got [format.MaxTableSymbols]byte, want []byte) bool { return bytes.HasPrefix(got[:], want) }
	return got.storedCRC == want.CRC && int(got.origin) == want.Origin && got.firstCode == c.toBatch(want.DataBit) &&
		bytes.Equal(alphabet, want.Alphabet) &&
		bytes.Equal(selectors, want.Selectors[:min(len(want.Selectors), maxSymbolGroups)]) &&
		slices.EqualFunc(lengths, want.Lengths, sameLengths)
}

// repeatsAgree reports whether the Repeats, lists and offsets that mtf.cl has made stand for the last column.
func (c *comparer) repeatsAgree(output *gpu.Buffer) bool {
	const maxLogCopies = 30 // keeps a faulty device's number of copies from overflowing
	repeats := c.fetchInterleaved(output)
	lists := fetch[[byteValues]byte](c, c.batch.lists, gpu.DivideUp(len(repeats), mtfChunk))
	offsets := fetch[uint32](c, c.batch.chunkOffsets, len(lists))
	column, done := c.want.Column, 0
	for i, repeat := range repeats {
		chunk := i / mtfChunk
		if i%mtfChunk == 0 && int(offsets[chunk]) != done {
			return false
		}
		value := lists[chunk][repeat&0xFF]
		copies := 1 << min(repeat>>8, maxLogCopies)
		if copies > len(column)-done || bytes.Count(column[done:done+copies], []byte{value}) != copies {
			return false
		}
		done += copies
	}
	return done == len(column)
}

// rowLinks returns the links of a last column, packed as RowLink in links.cl says.
func rowLinks(column []byte) []uint32 {
	links := reference.LastToFirst(column)
	for row, value := range column {
		links[row] = links[row]<<8 | uint32(value)
	}
	return links
}

// sameLink ignores the flag for a splitter. A wrong one shows in the next stage.
func sameLink(got, want uint32) bool {
	const linkToSplitter = 1 << 31
	return got&^linkToSplitter == want
}

// fetchInterleaved downloads the block's symbols or its Repeats, and puts them in order.
func (c *comparer) fetchInterleaved(buffer *gpu.Buffer) []uint16 {
	ordered := make([]uint16, len(c.want.Symbols))
	stored := fetch[uint16](c, buffer, symbolStride(blockState{symbols: uint32(len(ordered))}))
	for i := range ordered {
		ordered[i] = stored[interleaved(i)]
	}
	return ordered
}

// fetch downloads a buffer's first n elements. Since n may come from a faulty device, it is clamped to what the buffer
// has. After an error, which the queue keeps, the elements are zero.
func fetch[T any](c *comparer, buffer *gpu.Buffer, n int) []T {
	elements := make([]T, max(min(n, int(buffer.Size())/gpu.SizeOf[T]()), 0))
	_ = c.batch.queue.Read(gpu.Bytes(elements), buffer, 0)
	return elements
}
