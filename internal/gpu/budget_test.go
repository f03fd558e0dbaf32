package gpu_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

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
	users, err := d.Keep(t.Context(), budget/2)
	if err != nil {
		t.Fatal(err)
	}
	defer users.Release()
	for limit, size := range map[int64]int64{0: budget/2 + 1, 1000: 1001, 1 << 60: d.Info().MaxBuffer + 1} {
		if _, err := d.Account(limit).Alloc(t.Context(), size); !errors.Is(err, gpu.ErrNoMemory) || !errors.Is(err, gpu.ErrDevice) {
			t.Errorf("%d bytes under a limit of %d: %v", size, limit, err)
		}
	}
}

func TestACallWaitsForMemory(t *testing.T) {
	d := smallDevice(t)
	held := alloc(t, d.Account(0), budget)
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if _, err := d.Account(0).Alloc(ctx, 1); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v while the budget was full", err)
	}
	time.AfterFunc(10*time.Millisecond, held.Release)
	alloc(t, d.Account(0), budget/2)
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

func TestOnlyAParkedBufferIsTakenBack(t *testing.T) {
	d := smallDevice(t)
	halves := alloc(t, d.Account(0), budget/2, budget/2)
	halves[0].AllowEviction()
	halves[1].AllowEviction()
	halves[0].PreventEviction()
	alloc(t, d.Account(0), budget/4)
	if !halves[0].PreventEviction() || halves[1].PreventEviction() {
		t.Error("the wrong buffer was taken back")
	}
}

func TestHoldersDoNotWaitForEachOther(t *testing.T) {
	d := smallDevice(t)
	var running sync.WaitGroup
	var refused atomic.Int32
	for _, held := range []gpu.Buffers{alloc(t, d.Account(0), budget/2), alloc(t, d.Account(0), budget/2)} {
		running.Go(func() {
			defer held.Release()
			more, err := d.Account(0).AllocMore(t.Context(), held, budget/2)
			if more.Release(); errors.Is(err, gpu.ErrNoMemory) {
				refused.Add(1)
			}
		})
	}
	if running.Wait(); refused.Load() != 1 {
		t.Errorf("%d of the two were refused", refused.Load())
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
					if buffers.Release(); err != nil {
						t.Error(err)
					}
				}
			})
		}
		if running.Wait(); d.Peak() > most {
			t.Errorf("the peak was %d, over %d", d.Peak(), most)
		}
	}
}
