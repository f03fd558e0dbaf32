package host

import (
	"slices"
	"sync"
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
