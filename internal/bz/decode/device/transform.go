package device

import (
	"context"
	"slices"

	"github.com/blocksort/blocksort/internal/gpu"
)

// A Transform is one block's part in a call of InverseMTF or InverseBWT.
type Transform struct {
	Dst, Src []byte // of one length, from 1 to format.MaxLength
	Origin   int    // a row of Src, for InverseBWT
}

// InverseMTF undoes move-to-front coding, from the list 0, 1, ... 255.
func (e *Engine) InverseMTF(ctx context.Context, blocks []Transform) error {
	identity := make([]byte, byteValues)
	for i := range identity {
		identity[i] = byte(i)
	}
	return e.transform(ctx, blocks, func(b *batch, r round, blocks []Transform) error {
		b.queue.Write(b.values, int64(r.first)*byteValues, slices.Repeat(identity, r.count))
		err := b.uploadRows(b.symbols(), blocks, r.stride*2, func(row, indices []byte) {
			for i, index := range indices {
				symbol := uint16(index) + 1
				row[2*i], row[2*i+1] = byte(symbol), byte(symbol>>8)
			}
		})
		if err == nil {
			b.inverseMTF(r, false)
			b.expandZeros(r, r)
		}
		return err
	})
}

// InverseBWT turns last columns into texts.
func (e *Engine) InverseBWT(ctx context.Context, columns []Transform) error {
	return e.transform(ctx, columns, func(b *batch, r round, columns []Transform) error {
		err := b.uploadRows(b.text, columns, r.stride, func(row, column []byte) { copy(row, column) })
		if err == nil {
			b.inverseBWT(r)
		}
		return err
	})
}

// transform has stages make the text of each round of blocks, and downloads that.
func (e *Engine) transform(ctx context.Context, blocks []Transform, stages func(*batch, round, []Transform) error) error {
	states, size := make([]blockState, len(blocks)), int64(0)
	for i, block := range blocks {
		states[i] = blockState{origin: uint32(block.Origin), symbols: uint32(len(block.Src)), length: uint32(len(block.Src))}
		size += int64(textStride(states[i]))
	}
	return e.withBatch(ctx, 0, size, func(b *batch) error {
		for b.blocks = range slices.Chunk(states, blocksFor(b.capacity)) {
			all := round{count: len(b.blocks)}
			b.writeStates(all)
			err := b.inRounds(all, textStride, func(r round) error {
				own := blocks[r.first : r.first+r.count]
				if err := stages(b, r, own); err != nil {
					return err
				}
				return b.downloadRows(own, r.stride)
			})
			if err != nil {
				return err
			}
			blocks = blocks[all.count:]
		}
		return nil
	})
}

// inStaging calls move for as many blocks at a time as fit in pinned memory, `stride` bytes apart.
func (b *batch) inStaging(blocks []Transform, stride int, move func(rows []byte, offset int64, blocks []Transform)) error {
	fit := min(gpu.StagingSize/stride, len(blocks))
	staging := b.engine.device.Staging(fit * stride)
	defer staging.Release()
	offset := int64(0)
	for some := range slices.Chunk(blocks, fit) {
		if err := b.ctx.Err(); err != nil {
			return err
		}
		move(staging.Bytes[:len(some)*stride], offset, some)
		offset += int64(fit * stride)
	}
	return b.queue.Finish()
}

func (b *batch) uploadRows(buffer *gpu.Buffer, blocks []Transform, stride int, fill func(row, block []byte)) error {
	return b.inStaging(blocks, stride, func(rows []byte, offset int64, blocks []Transform) {
		for i, block := range blocks {
			fill(rows[i*stride:], block.Src)
		}
		b.queue.Write(buffer, offset, rows)
	})
}

func (b *batch) downloadRows(blocks []Transform, stride int) error {
	return b.inStaging(blocks, stride, func(rows []byte, offset int64, blocks []Transform) {
		if b.queue.Read(rows, b.text, offset) == nil {
			for i, block := range blocks {
				copy(block.Dst, rows[i*stride:])
			}
		}
	})
}
