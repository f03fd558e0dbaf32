package multi

import (
	"cmp"
	"context"
	"fmt"
	"sort"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/sort/device"
	"github.com/blocksort/blocksort/internal/sort/host"
)

// A heterogeneousSort has devices sort chunks of the caller's slices into runs, which make up a second copy of the data
// on the host. The host then merges the runs into the slices. Only that merge writes to them, and it cannot fail.
type heterogeneousSort struct{ Plan }

const (
	// slotsPerDevice is how many chunks a device holds: while one is sorted or downloaded, the next is uploaded.
	slotsPerDevice = 2
	// chunksPerDevice is the fewest that keep the slots busy, and let a fast device take more than a slow one.
	chunksPerDevice = 4
	// leastChunkLen is the shortest chunk that a lack of memory may force. With shorter ones, most of the time would go
	// into starting commands.
	leastChunkLen = 1 << 10
)

// planHeterogeneous finds the fewest chunks that every device can hold, since each doubling adds a level to the merge.
func (j Job) planHeterogeneous() (Plan, error) {
	j.Strategy = Heterogeneous
	fits := func(chunks int) error {
		for _, d := range j.Devices {
			if _, err := (Plan{j, chunks}).layOut(d, slotsPerDevice); err != nil {
				return err
			}
		}
		return nil
	}
	takers := len(j.Devices)
	if j.Beside != nil {
		takers++
	}
	least := max(1, min(j.Len, chunksPerDevice*takers))
	most := max(least, gpu.DivideUp(j.Len, leastChunkLen))
	if err := fits(most); err != nil {
		return Plan{}, fmt.Errorf("even in its shortest chunks, the data does not fit: %w", err)
	}
	return Plan{j, least + sort.Search(most-least, func(more int) bool { return fits(least+more) == nil })}, nil
}

func (h heterogeneousSort) run(ctx context.Context, data Slices) error {
	// Go clears reused memory on the thread that allocates it, so the runs are allocated on all threads.
	runs := make([]host.Entries, h.Chunks)
	h.Workers.Each(h.Chunks, h.Len, func(chunk int) {
		if ctx.Err() == nil {
			runs[chunk] = h.hostLayout().Make(h.chunkLen(chunk))
		}
	})
	if err := ctx.Err(); err != nil {
		return err
	}

	if err := h.sortChunks(ctx, data.input(), runs); err != nil {
		return err
	}
	if h.Numbered {
		for _, run := range runs {
			if err := cmp.Or(ctx.Err(), h.checkPositions(run.Values)); err != nil {
				return err
			}
		}
	}
	return h.stepOn(ctx, Merge, nil, func() error {
		if h.cutsSegments() {
			h.joinSegments(data.output(), runs)
		} else {
			h.hostLayout().Merge(h.Workers, data.output(), runs)
		}
		return nil
	})
}

// A chunkSource hands each chunk of the input to the first slot that asks for one.
type chunkSource struct {
	input     host.Entries
	runs      []host.Entries // where each chunk goes once it is sorted
	taken     atomic.Int64
	exhausted func() // is called when a slot finds no chunk left
}

func (s *chunkSource) take() (chunk int, ok bool) {
	chunk = int(s.taken.Add(1)) - 1
	if chunk >= len(s.runs) {
		s.exhausted()
		return 0, false
	}
	return chunk, true
}

// sortChunks has the devices fill all the runs. A device that is still waiting for memory when no chunk is left takes no
// part.
func (h heterogeneousSort) sortChunks(ctx context.Context, input host.Entries, runs []host.Entries) error {
	devices, working := errgroup.WithContext(ctx)
	memoryWanted, stopWaiting := context.WithCancel(working)
	defer stopWaiting()
	chunks := &chunkSource{input: input, runs: runs, exhausted: stopWaiting}
	for _, d := range h.Devices {
		devices.Go(func() error {
			memory, err := h.allocate(memoryWanted, d, slotsPerDevice)
			switch err {
			case nil:
				defer memory.all.Release()
				return h.sortChunksOn(working, memory, chunks)
			case memoryWanted.Err(): // no chunk is left, or the sort has stopped for a reason that is reported elsewhere
				return nil
			}
			return err
		})
	}
	if h.Beside != nil {
		devices.Go(func() error { return h.sortChunksOnHost(working, chunks) })
	}
	return cmp.Or(devices.Wait(), ctx.Err())
}

// sortChunksOnHost copies chunks into their runs and sorts them there, until none is left.
func (h heterogeneousSort) sortChunksOnHost(ctx context.Context, chunks *chunkSource) error {
	for chunk, ok := chunks.take(); ok && ctx.Err() == nil; chunk, ok = chunks.take() {
		input, run := h.chunkOf(chunks.input, chunk), chunks.runs[chunk]
		copy(run.Keys, input.Keys)
		copy(run.Values, input.Values)
		if err := h.Beside(run); err != nil {
			return err
		}
	}
	return nil
}

// sortChunksOn has each slot of one device upload, sort and download chunks until none is left.
func (h heterogeneousSort) sortChunksOn(ctx context.Context, memory deviceMemory, chunks *chunkSource) error {
	slots, ctx := errgroup.WithContext(ctx)
	var usingScratch sync.Mutex // the slots share the scratch, so only one sorts at a time
	sortInSlot := func(slot device.Data, chunk int) error {
		usingScratch.Lock()
		defer usingScratch.Unlock()
		return h.step(ctx, Sort, slot.Keys.Device(), func() error { return h.sortChunk(chunk, slot, memory.scratch) })
	}
	for _, slot := range memory.slots {
		slots.Go(func() error {
			for chunk, ok := chunks.take(); ok; chunk, ok = chunks.take() {
				if err := h.upload(ctx, slot, h.chunkOf(chunks.input, chunk)); err != nil {
					return err
				}
				if err := sortInSlot(slot, chunk); err != nil {
					return err
				}
				if err := h.download(ctx, chunks.runs[chunk], slot); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return slots.Wait()
}
