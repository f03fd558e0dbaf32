package device

import (
	"context"

	"github.com/blocksort/blocksort/internal/bz/blockwise"
	"github.com/blocksort/blocksort/internal/bz/encode/device/entropy"
	"github.com/blocksort/blocksort/internal/gpu"
)

// MTF is move-to-front coding, starting from the list 0, 1, ... 255.
func (e *Engine) MTF(ctx context.Context, blocks []blockwise.Block) error {
	return e.transform(ctx, blocks, func(b *batch, r round) error {
		uploaded := entropy.Batch{Lengths: r.lengths, Stride: r.stride, Columns: b.texts, Scratch: b.scratch}
		return entropy.MoveToFront(b.queue, uploaded, b.columns)
	})
}

// BWT turns texts into last columns, and sets each block's Origin.
func (e *Engine) BWT(ctx context.Context, blocks []blockwise.Block) error {
	return e.transform(ctx, blocks, func(b *batch, r round) error {
		if err := b.sortRotations(r); err != nil {
			return err
		}
		origins := make([]uint32, r.count())
		err := b.queue.ReadPinned(gpu.Bytes(origins), b.origins, 0)
		for i, origin := range origins {
			blocks[r.first+i].Origin = int(origin)
		}
		return err
	})
}

// transform cuts the blocks into rounds. For each it uploads their Src to the buffer `texts`, calls enqueue, and downloads
// their Dst from the buffer `columns`.
func (e *Engine) transform(ctx context.Context, blocks []blockwise.Block, enqueue func(*batch, round) error) error {
	lengths := make([]uint32, len(blocks))
	var footprints int64
	for i, block := range blocks {
		lengths[i] = uint32(len(block.Src))
		footprints += footprint(len(block.Src))
	}
	return e.withBatch(ctx, shape{blocks: longBlocksFor(footprints)}, func(b *batch) error {
		return b.inRounds(lengths, func(r round) error {
			var sources, results layout
			for i, block := range blocks[r.first:r.end()] {
				sources = append(sources, placedBytes{offset: int64(i * r.stride), bytes: block.Src})
				results = append(results, placedBytes{offset: int64(i * r.stride), bytes: block.Dst})
			}
			if err := sources.upload(b, b.texts); err != nil {
				return err
			}
			if err := enqueue(b, r); err != nil {
				return err
			}
			return results.download(b, b.columns)
		})
	})
}
