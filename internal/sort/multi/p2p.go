package multi

import (
	"context"
	"fmt"
	"sort"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/sort/device"
	"github.com/blocksort/blocksort/internal/sort/host"
)

// A p2pSort has each device sort one chunk, called its shard. The devices then merge their shards by exchanging
// elements, so that no shard changes its length.
//
// To merge two sorted rows of shards, L and R, find the largest p such that L's last p keys are all strictly greater
// than R's first p, and exchange those. Now no key of L is greater than any of R. No key has passed an equal one, so the
// sort is stable. Each row now consists of two runs, the old keys and the new ones. If those meet inside a shard, its
// device sorts it again, so that every shard is in order. Then each row is merged again from the start: first pairs of
// shards, then pairs of pairs, and so on. It is not enough to merge only where the two runs meet, since in a row of
// three or more shards that can leave keys in the wrong one.
//
// Every merge leads only to merges of shorter rows, so the sort ends whatever the devices return.
type p2pSort struct{ Plan }

// A shard is a chunk on its device.
type shard struct {
	device.Data
	memory deviceMemory
	chunk  int
	len    int
}

func (s shard) device() *gpu.Device { return s.Keys.Device() }

// A row is consecutive shards that count as one array.
type row []shard

func (r row) len() (n int) {
	for _, s := range r {
		n += s.len
	}
	return n
}

// find returns the shard that holds the row's i-th element, and the element's position in that shard.
func (r row) find(i int) (shard, int) {
	for i >= r[0].len {
		i -= r[0].len
		r = r[1:]
	}
	return r[0], i
}

// each calls do for all shards at once, and returns the first error.
func (r row) each(ctx context.Context, do func(context.Context, shard) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, s := range r {
		group.Go(func() error { return do(ctx, s) })
	}
	return group.Wait()
}

func (r row) release() {
	for _, s := range r {
		s.memory.all.Release()
	}
}

func (j Job) planP2P() (Plan, error) {
	j.Strategy = P2P
	p := Plan{j, max(1, min(len(j.Devices), j.Len))}
	for _, d := range p.Devices[:p.Chunks] {
		if _, err := p.layOut(d, 1); err != nil {
			return p, fmt.Errorf("the P2P strategy puts %d elements on each device: %w", p.chunkLen(0), err)
		}
	}
	return p, nil
}

func (p p2pSort) run(ctx context.Context, data Slices) error {
	shards, err := p.allocateShards(ctx)
	if err != nil {
		return err
	}
	defer shards.release()
	if err := p.uploadAndSort(ctx, shards, data); err != nil {
		return err
	}
	if err := p.mergeEach(ctx, shards); err != nil {
		return err
	}
	return p.deliver(ctx, shards, data.output())
}

func (p p2pSort) uploadAndSort(ctx context.Context, shards row, data Slices) error {
	return shards.each(ctx, func(ctx context.Context, s shard) error {
		if err := p.upload(ctx, s.Data, p.chunkOf(data.input(), s.chunk)); err != nil {
			return err
		}
		return p.sortShard(ctx, Sort, s)
	})
}

// allocating lets only one call at a time take memory on several devices. Otherwise two calls could each hold one
// device's memory, and wait for the other's.
var allocating = semaphore.NewWeighted(1)

func (p p2pSort) allocateShards(ctx context.Context) (row, error) {
	if p.Chunks > 1 {
		if err := allocating.Acquire(ctx, 1); err != nil {
			return nil, err
		}
		defer allocating.Release(1)
	}
	var shards row
	for chunk, d := range p.Devices[:p.Chunks] {
		memory, err := p.allocate(ctx, d, 1)
		if err != nil {
			shards.release()
			return nil, err
		}
		shards = append(shards, shard{Data: memory.slots[0], memory: memory, chunk: chunk, len: p.chunkLen(chunk)})
	}
	return shards, nil
}

func (p p2pSort) sortShard(ctx context.Context, phase Phase, s shard) error {
	return p.step(ctx, phase, s.device(), func() error { return p.sortChunk(s.chunk, s.Data, s.memory.scratch) })
}

// mergeEach takes rows whose shards are sorted, and makes each row sorted as a whole. It works on all rows at once.
func (p p2pSort) mergeEach(ctx context.Context, rows ...row) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, r := range rows {
		if len(r) < 2 {
			continue
		}
		left, right := r[:len(r)/2], r[len(r)/2:]
		group.Go(func() error {
			if err := p.mergeEach(ctx, left, right); err != nil {
				return err
			}
			return p.merge(ctx, left, right)
		})
	}
	return group.Wait()
}

// merge makes one sorted row of two.
func (p p2pSort) merge(ctx context.Context, left, right row) error {
	count, err := p.countToExchange(ctx, left, right)
	if err != nil || count == 0 {
		return err
	}
	if err := p.exchange(ctx, left, right, count); err != nil {
		return err
	}
	var mixed row // the shards that now hold both old keys and new ones
	if s, at := left.find(left.len() - count); at > 0 {
		mixed = append(mixed, s)
	}
	if s, at := right.find(count - 1); at < s.len-1 {
		mixed = append(mixed, s)
	}
	if err := mixed.each(ctx, func(ctx context.Context, s shard) error { return p.sortShard(ctx, Merge, s) }); err != nil {
		return err
	}
	return p.mergeEach(ctx, left, right)
}

// countToExchange finds how many keys two sorted rows must exchange, by a binary search that downloads single keys.
func (p p2pSort) countToExchange(ctx context.Context, left, right row) (count int, err error) {
	key := p.hostLayout().Make(1).Keys
	// After an error this downloads nothing more, and the search runs out on the last key.
	codeAt := func(r row, i int) uint64 {
		if err == nil {
			s, at := r.find(i)
			err = p.step(ctx, Merge, s.device(), func() error { return s.Keys.Download(ctx, key, int64(at)*int64(len(key))) })
		}
		return p.hostLayout().FirstCode(key)
	}
	last := left.len() - 1
	count = sort.Search(min(left.len(), right.len()), func(i int) bool { return codeAt(left, last-i) <= codeAt(right, i) })
	return count, err
}

// exchange swaps the last count elements of one row with the first count of another. It makes one step for each pair of
// shards that this involves, and runs them all at once.
func (p p2pSort) exchange(ctx context.Context, left, right row, count int) error {
	group, ctx := errgroup.WithContext(ctx)
	for done := 0; done < count; {
		a, atA := left.find(left.len() - count + done)
		b, atB := right.find(done)
		n := min(a.len-atA, b.len-atB, count-done)
		done += n
		swap := func(ofA, ofB *gpu.Buffer, size int64) error {
			return gpu.Swap(ctx, ofA, int64(atA)*size, ofB, int64(atB)*size, int64(n)*size)
		}
		group.Go(func() error {
			return p.stepOn(ctx, Merge, []*gpu.Device{a.device(), b.device()}, func() error {
				if err := swap(a.Keys, b.Keys, int64(p.Order.Size)); err != nil {
					return err
				}
				return swap(a.Values, b.Values, int64(p.ValueSize))
			})
		})
	}
	return group.Wait()
}

// deliver downloads the result. Once any device has begun to overwrite the caller's slices, all must finish.
func (p p2pSort) deliver(ctx context.Context, shards row, output host.Entries) error {
	// Positions overwrite nothing of the caller's. They come first, so that an error in them still leaves the keys whole.
	if p.Numbered {
		positions := host.Entries{Values: output.Values}
		err := shards.each(ctx, func(ctx context.Context, s shard) error {
			return p.download(ctx, p.chunkOf(positions, s.chunk), s.Data)
		})
		if err != nil {
			return err
		}
		if err := p.checkPositions(positions.Values); err != nil {
			return err
		}
		output.Values = nil
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return shards.each(ctx, func(ctx context.Context, s shard) error {
		return p.overwrite(ctx, p.chunkOf(output, s.chunk), s.Data)
	})
}
