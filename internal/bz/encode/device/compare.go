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

// Compare encodes data as a whole stream in one batch, and compares each stage's output with that of package reference.
// It returns the first stage that differs, or Stages if none does. The error is that of a stage that failed, unless an
// earlier one had differed already.
func (e *Engine) Compare(ctx context.Context, data []byte, level int) (agreed Stage, err error) {
	c := comparer{want: traceBlocks(data, level), agreed: Stages}
	span := &Span{Input: [][]byte{data}, Level: level, Last: true}
	err = e.encode(ctx, []*Span{span}, nil, func(b *batch) {
		c.queue, c.origins = b.queue, b.origins
		b.afterStage = c.check
	})
	// After an error of the queue's own, what was compared may not have been downloaded.
	if c.agreed < Stages && c.queue.Err() == nil {
		return c.agreed, nil
	}
	return c.agreed, err
}

// A tracedBlock is what each stage of package reference makes of one block.
type tracedBlock struct {
	end          cut
	text, column []byte
	crc, origin  uint32
	bits         format.BitString
}

func traceBlocks(data []byte, level int) (blocks []tracedBlock) {
	var end cut
	var size, overhang int
	for ; len(data) > 0; data = data[size:] {
		size, overhang = reference.NextCut(data, level, overhang)
		text, _ := reference.CollapseRuns(data[:size], math.MaxInt)
		column, origin := reference.BWT(text)
		header, symbols := reference.EncodeColumn(column, origin)
		header.CRC = format.UpdateCRC(0, data[:size])
		var w format.BitWriter
		header.Write(&w)
		reference.WriteSymbols(&w, &header, symbols)
		end = cut{offset: end.offset + uint32(size), position: end.position + uint32(len(text))}
		blocks = append(blocks, tracedBlock{
			end: end, text: text, column: column, crc: header.CRC, origin: uint32(origin), bits: format.BitString{Data: w.Bytes(), Bits: w.Len()},
		})
	}
	return blocks
}

// A comparer looks into the buffers of a batch that has one span.
type comparer struct {
	queue   *gpu.Queue
	origins *gpu.Buffer
	want    []tracedBlock
	agreed  Stage
}

// check compares the output of a stage that has just been enqueued, unless a stage has differed already.
func (c *comparer) check(stage Stage, r round, output *gpu.Buffer) {
	if c.agreed == Stages && !c.agrees(stage, r, output) {
		c.agreed = stage
	}
}

func (c *comparer) agrees(stage Stage, r round, output *gpu.Buffer) bool {
	if stage == Cuts {
		return slices.EqualFunc(c.want, fetch[cut](c, output, 0, len(c.want)),
			func(want tracedBlock, got cut) bool { return got == want.end })
	}
	if stage == Entropy {
		var w format.BitWriter
		for _, want := range c.want[r.first:r.end()] {
			w.CopyBits(want.bits.Data, 0, want.bits.Bits)
		}
		return c.holds(output, 0, w.Bytes())
	}
	for i, want := range c.want[r.first:r.end()] {
		var same bool
		switch stage {
		case ByteRuns:
			same = c.holds(output, i*r.stride, want.text)
		case CRC:
			same = fetch[uint32](c, output, i, 1)[0] == want.crc
		default:
			same = c.holds(output, i*r.stride, want.column) && fetch[uint32](c, c.origins, i, 1)[0] == want.origin
		}
		if !same {
			return false
		}
	}
	return true
}

// holds reports whether a buffer has these bytes at an offset.
func (c *comparer) holds(buffer *gpu.Buffer, offset int, want []byte) bool {
	return bytes.Equal(fetch[byte](c, buffer, offset, len(want)), want)
}

// fetch downloads n elements of a buffer, from the index `first` on. After an error, which the queue keeps, they are zero.
func fetch[T any](c *comparer, buffer *gpu.Buffer, first, n int) []T {
	elements := make([]T, n)
	_ = c.queue.Read(gpu.Bytes(elements), buffer, int64(first*gpu.SizeOf[T]()))
	return elements
}
