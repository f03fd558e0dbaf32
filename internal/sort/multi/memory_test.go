package multi

import (
	"context"
	"errors"
	"runtime"
	"testing"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
	"github.com/blocksort/blocksort/internal/sort/device"
	"github.com/blocksort/blocksort/internal/sort/key"
	"github.com/blocksort/blocksort/internal/workers"
)

// These tests hold the bounds on memory that docs/sorting.md states.

// allocated returns how many bytes of Go's heap f allocates.
func allocated(f func()) int64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return int64(after.TotalAlloc - before.TotalAlloc)
}

func TestEachDeviceHoldsItsChunksAndTheScratchForOne(t *testing.T) {
	eachStrategy(t, []int{1, 2}, func(t *testing.T, strategy Strategy, on []*gpu.Device) {
		tr := newTrial(t, strategy, on, uniform(40_000))
		chunks, held := len(on), 1
		if strategy == Heterogeneous {
			chunks, held = 4*len(on), 2
		}
		chunk := tr.Job.Job
		chunk.Len /= chunks
		chunkPlan, err := chunk.Plan(on[0])
		if err != nil {
			t.Fatal(err)
		}
		need := int64(held*chunk.Len*(chunk.Order.Size+chunk.ValueSize)) + chunkPlan.Scratch.Total()

		tr.mustSort(t, "with no limit")
		for i, d := range on {
			if peak := d.Peak(); tr.plan(t).Chunks != chunks || peak < need || peak > need+need/16 {
				t.Errorf("with %d chunks, device %d held %d bytes, and needs %d", tr.plan(t).Chunks, i, peak, need)
			}
		}
	})
}

func TestHostMemory(t *testing.T) {
	// The slack is for the merge's buffers, which do not grow with the data, and for queues and launches.
	const n, dataBytes, slack = 6 << 20, 2 * (6 << 20), 3 << 20
	eachStrategy(t, []int{2}, func(t *testing.T, strategy Strategy, _ []*gpu.Device) {
		on := []*gpu.Device{gputest.Trusted(t), gputest.Trusted(t)} // any other would first sort a known input
		tr := newTrial(t, strategy, on, uniform(n))
		tr.ValueSize, tr.Watch = 0, skipSorting // sorting on a device takes no memory of the host's, only time
		for i := range tr.keys {
			tr.keys[i] = uint16(i / (n >> 16))
		}
		bound := map[Strategy]int64{P2P: slack, Heterogeneous: dataBytes + slack}[strategy]
		plan := tr.plan(t)
		var err error
		if got := allocated(func() { err = plan.Sort(t.Context(), tr.slices()) }); err != nil || got > bound {
			t.Errorf("it allocated %d bytes for %d of data, with the error %v", got, dataBytes, err)
		}
	})
}

// cancelledAfter is a context that ends once Err has been asked so many times. It is for one goroutine.
type cancelledAfter struct {
	context.Context
	cancel context.CancelFunc
	checks int
}

func (c *cancelledAfter) Err() error {
	if c.checks--; c.checks < 0 {
		c.cancel()
	}
	return c.Context.Err()
}

func TestCancellationStopsTheHostsPreparations(t *testing.T) {
	const n = 1 << 20
	for _, numbered := range []bool{false, true} {
		tr := newTrial(t, Heterogeneous, devices(t, 1), uniform(n))
		clear(tr.values)
		inner, cancel := context.WithCancel(t.Context())
		ctx := &cancelledAfter{inner, cancel, 2}
		tr.Numbered, tr.Workers = numbered, workers.NewTeam(ctx, 1)
		plan := tr.plan(t)
		var err error
		got := allocated(func() { err = plan.Sort(ctx, tr.slices()) })
		cancel()
		if dataBytes := int64(6 * n); err != context.Canceled || got > dataBytes/2 || tr.values[n-1] != 0 {
			t.Errorf("numbered %t: it allocated %d bytes, wrote the position %d, and returned %v", numbered, got, tr.values[n-1], err)
		}
	}
}

func TestChunkLengths(t *testing.T) {
	on := devices(t, 1)
	chunkLen := func(limit int64) (int, error) {
		job := device.Job{Algorithm: device.Radix, Len: 1 << 30, Order: key.OrderOf[uint64](false)}
		plan, err := Job{Job: job, Devices: on, MemoryLimit: limit}.Plan()
		if err != nil {
			return 0, err
		}
		return plan.chunkLen(0), nil
	}
	if got, err := chunkLen(8 << 20); got < 300_000 || got > 350_000 {
		t.Errorf("8 MiB gives chunks of %d, with the error %v", got, err)
	}
	_, err := chunkLen(1)
	short, ok := errors.AsType[*gpu.ShortageError](err)
	if !ok {
		t.Fatalf("one byte gives the error %v", err)
	}
	if got, err := chunkLen(short.Need); got != 1024 {
		t.Errorf("the least memory gives chunks of %d, with the error %v", got, err)
	}
}
