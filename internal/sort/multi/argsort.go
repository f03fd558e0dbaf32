package multi

import (
	"context"
	"os"
	"sync"
	"sync/atomic"

	"github.com/blocksort/blocksort/internal/caller"
	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/sort/device"
)

// Argsort returns the positions of the keys in sorted order, and only reads the keys. The job must be Numbered.
func (p Plan) Argsort(ctx context.Context, keys []byte) ([]int, error) {
	if p.Strategy == P2P && p.Chunks == 1 {
		order, err := p2pSort{p}.argsortOnOneDevice(ctx, keys)
		return order, caller.Surface(err)
	}
	positions := make([]uint32, p.Len)
	if err := p.Sort(ctx, Slices{Keys: keys, Values: gpu.Bytes(positions), OnlyValues: true}); err != nil {
		return nil, err
	}
	order := make([]int, p.Len)
	p.Workers.EachChunk(p.Len, func(_, start, end int) { device.WidenPositions(order[start:end], gpu.Bytes(positions[start:end])) })
	return order, nil
}

// argsortOnOneDevice spends most of its time on the host's memory, and not on the sort. So it makes the result's memory
// while the device works, and writes to it straight from the staging buffers.
func (p p2pSort) argsortOnOneDevice(ctx context.Context, keys []byte) ([]int, error) {
	shards, err := p.allocateShards(ctx)
	if err != nil {
		return nil, err
	}
	defer shards.release()

	var order []int
	var making sync.WaitGroup
	making.Go(func() { order = p.makeTouched() })
	err = p.uploadAndSort(ctx, shards, Slices{Keys: keys})
	making.Wait()
	if err != nil {
		return nil, err
	}

	var greatest atomic.Uint32
	err = p.step(ctx, Download, shards[0].device(), func() error {
		size := int64(p.Len) * positionSize
		return shards[0].Values.DownloadTo(ctx, 0, size, gpu.UsualSpread, func(piece []byte, at int64) {
			if most := device.WidenPositions(order[at/positionSize:], piece); int64(most) >= int64(p.Len) {
				greatest.Store(most)
			}
		})
	})
	if err != nil {
		return nil, err
	}
	return order, p.checkPosition(greatest.Load())
}

// makeTouched returns an uncleared int for each key. It writes to each page, so that the download meets no page faults.
func (p Plan) makeTouched() []int {
	order, perPage := gpu.UnclearedInts(p.Len), os.Getpagesize()/gpu.SizeOf[int]()
	p.Workers.EachChunk(p.Len, func(_, start, end int) {
		for i := start; i < end; i += perPage {
			order[i] = 0
		}
	})
	return order
}
