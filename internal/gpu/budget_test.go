package gpu_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/blocksort/blocksort/internal/cl"
	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
)

const budget = 1 << 20

func smallDevice(t *testing.T) *gpu.Device {
	d := gputest.Twin(t)
	d.SetBudget(budget)
	return d
}

func alloc(t *testing.T, a *gpu.Account, sizes ...int64) gpu.Buffers {
	t.Helper()
	buffers, err := a.Alloc(t.Context(), sizes...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(buffers.Release)
	return buffers
}

// countCalls counts the calls of one OpenCL function, until the test ends.
func countCalls(t *testing.T, function string) *atomic.Int32 {
	var calls atomic.Int32
	t.Cleanup(cl.PlantFaults(func(call string) bool {
		if call == function {
			calls.Add(1)
		}
		return false
	}))
	return &calls
}

func TestASecondCallAllocatesAndBuildsNothing(t *testing.T) {
	d := smallDevice(t)
	call := func() {
		alloc(t, d.Account(budget), 1000, 5000).Release()
		d.Staging(gpu.StagingSize).Release()
		_, err := d.Program(gpu.Source{Text: "kernel void nothing(void) {}"})
		if err := errors.Join(err, d.Queue().Close()); err != nil {
			t.Fatal(err)
		}
	}
	call()
	defer cl.PlantFaults(func(call string) bool {
		t.Errorf("the second time made a call of %s", call)
		return false
	})()
	call()
}

func TestWhatCouldNeverFitFailsAtOnce(t *testing.T) {
	d := smallDevice(t)
	kept, err := d.AllocForCaller(t.Context(), budget/2)
	if err != nil {
		t.Fatal(err)
	}
	defer kept.Release()
	for limit, size := range map[int64]int64{0: budget/2 + 1, 1000: 1001, 1 << 60: d.Info().MaxBuffer + 1} {
		if _, err := d.Account(limit).Alloc(t.Context(), size); !errors.Is(err, gpu.ErrNoMemory) || !errors.Is(err, gpu.ErrDevice) {
			t.Errorf("%d bytes under a limit of %d: %v", size, limit, err)
		}
	}
}

func TestARefusalByTheDriverLeaksNothing(t *testing.T) {
	d := smallDevice(t)
	alloc(t, d.Account(0), 1000).Release()
	var calls int
	undo := cl.PlantFaults(func(string) bool {
		calls++
		return calls == 2
	})
	_, err := d.Account(0).Alloc(t.Context(), 1000, 2000, 3000, 4000)
	undo()
	if !errors.Is(err, gpu.ErrDevice) || d.Usage().Bytes != 0 {
		t.Errorf("got the error %v, and %+v", err, d.Usage())
	}
	// The pool must not hold a buffer that has no memory.
	q := d.Queue()
	for _, buffer := range alloc(t, d.Account(0), 1000, 2000, 3000, 4000) {
		q.Fill(buffer, 0, 4, 0)
	}
	if err := q.Close(); err != nil {
		t.Error(err)
	}
}

func TestAnEndedContextStopsAllocUntilOnlyFromWaiting(t *testing.T) {
	account := smallDevice(t).Account(0)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := account.Alloc(ended, 1); err != context.Canceled {
		t.Errorf("Alloc gave %v", err)
	}
	all, err := account.AllocUntil(ended, budget)
	defer all.Release()
	if _, full := account.AllocUntil(ended, 1); err != nil || full != context.Canceled {
		t.Errorf("got %v with memory free, and %v with none", err, full)
	}
}

func TestLimitsHoldForPooledMemoryToo(t *testing.T) {
	for limit, most := range map[int64]int64{0: budget, budget / 3: budget / 3} {
		d := smallDevice(t)
		account := d.Account(limit)
		var running sync.WaitGroup
		for seed := range uint64(8) {
			running.Go(func() {
				random := rand.New(rand.NewPCG(seed, 0))
				for range 100 {
					buffers, err := account.Alloc(t.Context(), random.Int64N(budget/6), random.Int64N(budget/6))
					if err != nil {
						t.Error(err)
					}
					buffers.Release()
				}
			})
		}
		running.Wait()
		if d.Peak() > most {
			t.Errorf("the peak was %d, over %d", d.Peak(), most)
		}
	}
}
