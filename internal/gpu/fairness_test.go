package gpu_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/blocksort/blocksort/internal/gpu"
)

// A call is an allocation on another goroutine.
type call struct {
	cancel  context.CancelFunc
	done    chan struct{}
	buffers gpu.Buffers
	err     error
}

// start calls AllocMore, and returns once that has returned or is waiting. It must be called in a synctest bubble.
func start(t *testing.T, a *gpu.Account, holding gpu.Buffers, size int64) *call {
	ctx, cancel := context.WithCancel(t.Context())
	c := &call{cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(c.done)
		c.buffers, c.err = a.AllocMore(ctx, holding, size)
	}()
	t.Cleanup(func() {
		<-c.done
		c.buffers.Release()
	})
	synctest.Wait()
	return c
}

var errStillWaiting = errors.New("the call is still waiting")

// expect fails the test unless the call's error matches want, once all goroutines have done what they can.
func (c *call) expect(t *testing.T, want error) {
	t.Helper()
	synctest.Wait()
	got := errStillWaiting
	select {
	case <-c.done:
		got = c.err
	default:
	}
	if !errors.Is(got, want) {
		t.Fatalf("got the error %v, want %v", got, want)
	}
}

// withHalfInUse runs a test in a bubble, on a device half of whose budget is in use.
func withHalfInUse(t *testing.T, test func(t *testing.T, d *gpu.Device, half gpu.Buffers)) {
	synctest.Test(t, func(t *testing.T) {
		d := smallDevice(t)
		test(t, d, alloc(t, d.Account(0), budget/2))
	})
}

func TestASmallCallQueuesBehindALargeOne(t *testing.T) {
	withHalfInUse(t, func(t *testing.T, d *gpu.Device, half gpu.Buffers) {
		large, small := start(t, d.Account(0), nil, budget), start(t, d.Account(0), nil, 1)
		large.expect(t, errStillWaiting)
		small.expect(t, errStillWaiting)
		half.Release()
		large.expect(t, nil)
		small.expect(t, errStillWaiting)
		large.buffers.Release()
		small.expect(t, nil)
	})
}

func TestACancelledCallHoldsNobodyUp(t *testing.T) {
	withHalfInUse(t, func(t *testing.T, d *gpu.Device, _ gpu.Buffers) {
		large, small := start(t, d.Account(0), nil, budget), start(t, d.Account(0), nil, 1)
		large.cancel()
		large.expect(t, context.Canceled)
		small.expect(t, nil)
	})
}

func TestAFullAccountHoldsUpOnlyItself(t *testing.T) {
	withHalfInUse(t, func(t *testing.T, d *gpu.Device, _ gpu.Buffers) {
		limited := d.Account(budget / 4)
		held := alloc(t, limited, budget/8)
		large, small := start(t, limited, nil, budget/4), start(t, limited, nil, 1)
		small.expect(t, errStillWaiting)
		start(t, d.Account(0), nil, budget/4).expect(t, nil)
		held.Release()
		large.expect(t, nil)
	})
}

func TestAHolderPassesTheCallThatWaitsForIt(t *testing.T) {
	withHalfInUse(t, func(t *testing.T, d *gpu.Device, half gpu.Buffers) {
		large := start(t, d.Account(0), nil, budget)
		start(t, d.Account(0), half, budget/2).expect(t, nil)
		large.expect(t, errStillWaiting)
	})
}

func TestHoldersDoNotWaitForEachOther(t *testing.T) {
	withHalfInUse(t, func(t *testing.T, d *gpu.Device, half gpu.Buffers) {
		otherHalf := alloc(t, d.Account(0), budget/2)
		first, second := start(t, d.Account(0), half, budget/2), start(t, d.Account(0), otherHalf, budget/2)
		second.expect(t, gpu.ErrNoMemory)
		otherHalf.Release()
		first.expect(t, nil)
	})
}

func TestAWaitingCallFollowsTheBudget(t *testing.T) {
	withHalfInUse(t, func(t *testing.T, d *gpu.Device, _ gpu.Buffers) {
		large, medium := start(t, d.Account(0), nil, budget), start(t, d.Account(0), nil, budget*3/4)
		d.SetBudget(budget - 1)
		large.expect(t, gpu.ErrNoMemory)
		medium.expect(t, errStillWaiting)
		d.SetBudget(2 * budget)
		medium.expect(t, nil)
	})
}

func TestNobodyWaitsForTheCallersBuffer(t *testing.T) {
	withHalfInUse(t, func(t *testing.T, d *gpu.Device, _ gpu.Buffers) {
		large, medium := start(t, d.Account(0), nil, budget), start(t, d.Account(0), nil, budget*3/4)
		kept, err := d.AllocForCaller(t.Context(), budget/4)
		if err != nil {
			t.Fatal(err)
		}
		defer kept.Release()
		large.expect(t, gpu.ErrNoMemory)
		medium.expect(t, errStillWaiting)
	})
}

func TestOnlyAnEvictableBufferIsEvictedAndNotAtOnce(t *testing.T) {
	withHalfInUse(t, func(t *testing.T, d *gpu.Device, half gpu.Buffers) {
		protected, evictable := half[0], alloc(t, d.Account(0), budget/2)[0]
		c := start(t, d.Account(0), nil, budget/4)
		protected.AllowEviction()
		evictable.AllowEviction()
		protected.PreventEviction()
		c.expect(t, errStillWaiting)
		<-c.done
		if c.err != nil || !protected.PreventEviction() || evictable.PreventEviction() {
			t.Errorf("the wrong buffer was evicted, or the error is %v", c.err)
		}
	})
}

func TestIdleMemoryGoesBackToTheDriver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := smallDevice(t)
		made := countCalls(t, "clCreateBuffer")
		// The clock is the bubble's, so these pauses take no time.
		for _, step := range []struct {
			pause time.Duration
			made  int32
		}{{0, 2}, {9 * time.Second, 2}, {9 * time.Second, 2}, {11 * time.Second, 4}} {
			<-time.After(step.pause)
			alloc(t, d.Account(0), 1000).Release()
			d.Staging(gpu.StagingSize).Release()
			if made.Load() != step.made {
				t.Fatalf("after a pause of %v, %d buffers have been made, want %d", step.pause, made.Load(), step.made)
			}
		}
	})
}
