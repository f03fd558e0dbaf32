package host

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/blocksort/blocksort/internal/sort/input"
	"github.com/blocksort/blocksort/internal/workers"
)

// leaveOneThread holds the pool's other threads until the test ends.
func leaveOneThread(t *testing.T) {
	for range workers.Threads() - 1 {
		workers.TakeThread()
		t.Cleanup(workers.ReleaseThread)
	}
}

// wantOneAtATime makes so many calls at once, each allowed so many threads.
func wantOneAtATime(t *testing.T, calls, most int) {
	const tasks = 103
	var running, done atomic.Int64
	var callers sync.WaitGroup
	for range calls {
		callers.Go(func() {
			workers.NewTeam(t.Context(), most).Each(tasks, 10*workers.MinElements, func(int) {
				if running.Add(1) > 1 {
					t.Error("two tasks run at once")
				}
				runtime.Gosched()
				running.Add(-1)
				done.Add(1)
			})
		})
	}
	if callers.Wait(); int(done.Load()) != calls*tasks {
		t.Errorf("%d tasks ran, want %d", done.Load(), calls*tasks)
	}
}

func TestCallKeepsToItsThreads(t *testing.T) { wantOneAtATime(t, 1, 1) }

func TestCallsShareThePool(t *testing.T) {
	leaveOneThread(t)
	wantOneAtATime(t, 4, 2)
}

// Skewed keys are partitioned in parallel again and again, so a worker that waited for a second thread would hang.
func TestSortsFinishOnTheLastThread(t *testing.T) {
	leaveOneThread(t)
	keys := input.Make[float64](input.Uniform, 4*cachedLen, 1)
	want := slices.Sorted(slices.Values(keys))
	var callers sync.WaitGroup
	for range 3 {
		callers.Go(func() {
			got := slices.Clone(keys)
			if err := Sort(Job{Workers: workers.NewTeam(t.Context(), 2)}, got); err != nil || !slices.Equal(got, want) {
				t.Errorf("wrong order, or error %v", err)
			}
		})
	}
	callers.Wait()
}
