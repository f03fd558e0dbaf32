package device

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/blocksort/blocksort/internal/bz/blockwise"
	"github.com/blocksort/blocksort/internal/bz/reference"
	"github.com/blocksort/blocksort/internal/gpu"
)

// InverseMTF undoes move-to-front coding, starting from the list 0, 1, ... 255.
func (e *Engine) InverseMTF(ctx context.Context, blocks []blockwise.Block) error {
	return e.transform(ctx, blocks, func(b *batch, r round, blocks []blockwise.Block) error {
		b.queue.Write(b.alphabets, int64(r.first)*byteValues, slices.Repeat(reference.FirstBytes(byteValues), r.count))
		if err := uploadSources(b, b.symbols(), blocks, r.stride*symbolBytes, indicesToSymbols); err != nil {
			return err
		}
		b.inverseMTF(r, withoutZeroRuns)
		b.expandZeros(r, r)
		return nil
	})
}

// indicesToSymbols writes each move-to-front index as the symbol that stands for it.
func indicesToSymbols(symbols, indices []byte) {
	for i, index := range indices {
		binary.LittleEndian.PutUint16(symbols[interleaved(i)*symbolBytes:], uint16(index)+1)
	}
}

// InverseBWT turns last columns into texts.
func (e *Engine) InverseBWT(ctx context.Context, columns []blockwise.Block) error {
	return e.transform(ctx, columns, func(b *batch, r round, columns []blockwise.Block) error {
		if err := uploadSources(b, b.text, columns, r.stride, func(dst, column []byte) { copy(dst, column) }); err != nil {
			return err
		}
		b.inverseBWT(r)
		return nil
	})
}

// transform cuts the blocks into rounds. For each it calls enqueue, which must leave the round's results in the buffer
// `text`, and then downloads those.
//
// InverseMTF uses a round's stride for symbols too. That works because a tile of links is as long as a set of
// interleaved chunks.
func (e *Engine) transform(ctx context.Context, blocks []blockwise.Block, enqueue func(*batch, round, []blockwise.Block) error) error {
	states := make([]blockState, len(blocks))
	var size int64
	for i, block := range blocks {
		length := uint32(len(block.Src))
		states[i] = blockState{header: headerState{origin: uint32(block.Origin)}, symbols: length, length: length}
		size += int64(textStride(states[i]))
	}
	return e.withBatch(ctx, 0, size, func(b *batch) error {
		for fitting := range slices.Chunk(states, blocksFor(b.capacity)) {
			b.blocks = fitting
			all := round{count: len(b.blocks)}
			b.writeStates(all)
			err := b.inRounds(all, b.fitWorkspace(textStride), func(r round) error {
				if err := enqueue(b, r, blocks[r.first:r.end()]); err != nil {
					return err
				}
				return downloadResults(b, blocks[r.first:r.end()], r.stride)
			})
			if err != nil {
				return err
			}
			blocks = blocks[all.count:]
		}
		return nil
	})
}

// uploadSources puts each block's Src into the buffer, `stride` bytes apart, in the form that convert gives it.
func uploadSources(b *batch, buffer *gpu.Buffer, blocks []blockwise.Block, stride int, convert func(dst, src []byte)) error {
	return throughStaging(b, blocks, stride, func(staged []byte, offset int64, blocks []blockwise.Block) {
		for i, block := range blocks {
			convert(staged[i*stride:], block.Src)
		}
		b.queue.Write(buffer, offset, staged)
	})
}

// downloadResults fills each block's Dst from the buffer `text`, where they lie `stride` bytes apart.
func downloadResults(b *batch, blocks []blockwise.Block, stride int) error {
	return throughStaging(b, blocks, stride, func(staged []byte, offset int64, blocks []blockwise.Block) {
		if b.queue.Read(staged, b.text, offset) != nil {
			return // the queue keeps the error
		}
		for i, block := range blocks {
			copy(block.Dst, staged[i*stride:])
		}
	})
}

// throughStaging calls transfer for as many blocks at a time as fit a staging buffer, `stride` bytes apart. It passes
// the staging buffer, and the offset on the device of the first of those blocks.
func throughStaging(b *batch, blocks []blockwise.Block, stride int, transfer func(staged []byte, offset int64, blocks []blockwise.Block)) error {
	fit := min(gpu.StagingSize/stride, len(blocks))
	staging := b.engine.device.Staging(fit * stride)
	defer staging.Release()
	var offset int64
	for some := range slices.Chunk(blocks, fit) {
		if err := b.ctx.Err(); err != nil {
			return err
		}
		transfer(staging.Bytes[:len(some)*stride], offset, some)
		offset += int64(fit * stride)
	}
	return b.queue.Finish()
}
