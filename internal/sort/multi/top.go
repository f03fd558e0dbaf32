package multi

import (
	"cmp"
	"context"

	"github.com/blocksort/blocksort/internal/caller"
	"github.com/blocksort/blocksort/internal/sort/device"
	"github.com/blocksort/blocksort/internal/sort/host"
)

// leastTopChunk is the length below which a chunk is not worth its launches.
const leastTopChunk = 1 << 10

// TopOfChunks cuts the job's keys into chunks that fit its first device. For each chunk it returns the positions, among
// all keys, of the first k of a stable sort. k is at least 1.
func (j Job) TopOfChunks(ctx context.Context, keys []byte, k int) (tops [][]int, err error) {
	p, err := j.planTop(k)
	for chunk := 0; chunk < p.Chunks && err == nil; chunk++ {
		var top []int
		top, err = p.topOfChunk(ctx, keys, chunk, k)
		for i := range top {
			top[i] += p.chunkStart(chunk)
		}
		tops = append(tops, top)
	}
	return tops, caller.Surface(err)
}

// planTop doubles the number of chunks until one fits.
func (j Job) planTop(k int) (Plan, error) {
	j.Strategy = P2P
	for p := (Plan{j, 1}); ; p.Chunks *= 2 {
		fits := func(chunk int) error {
			_, sizes, err := p.layOutTop(chunk, k)
			if err != nil {
				return err
			}
			return p.Devices[0].Account(p.MemoryLimit).Fits(sizes...)
		}
		if err := cmp.Or(fits(0), fits(p.Chunks-1)); err == nil || p.chunkLen(0) <= leastTopChunk {
			return p, err
		}
		p.Strategy = Heterogeneous
	}
}

// layOutTop returns a chunk's plan, and the sizes of its keys and of the plan's buffers.
func (p Plan) layOutTop(chunk, k int) (device.TopPlan, []int64, error) {
	n := p.chunkLen(chunk)
	plan, err := device.TopJob{Len: n, K: min(k, n), Order: p.Order, Checks: p.Checks, Tuning: p.Tuning}.Plan(p.Devices[0])
	return plan, append([]int64{int64(n) * int64(p.Order.Size)}, plan.Sizes()...), err
}

func (p Plan) topOfChunk(ctx context.Context, keys []byte, chunk, k int) (top []int, err error) {
	d := p.Devices[0]
	plan, sizes, err := p.layOutTop(chunk, k)
	if err != nil {
		return nil, err
	}
	buffers, err := d.Account(p.MemoryLimit).Alloc(ctx, sizes...)
	if err != nil {
		return nil, err
	}
	defer buffers.Release()
	keys = p.chunkOf(host.Entries{Keys: keys}, chunk).Keys
	if err := p.step(ctx, Upload, d, func() error { return buffers[0].Upload(ctx, 0, keys) }); err != nil {
		return nil, err
	}
	err = p.step(ctx, Sort, d, func() (err error) {
		top, err = plan.Run(buffers[0], buffers[1:])
		return err
	})
	return top, err
}
