package workers

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
)

// wantOneAtATime makes so many calls at once, each allowed so many threads.
func wantOneAtATime(t *testing.T, calls, most int) {
	const tasks = 103
	var running, done atomic.Int64
	var callers sync.WaitGroup
	for range calls {
		callers.Go(func() {
			NewTeam(t.Context(), most).Each(tasks, 10*MinElements, func(int) {
				if running.Add(1) > 1 {
					t.Error("two tasks run at once")
				}
				runtime.Gosched()
				running.Add(-1)
				done.Add(1)
			})
		})
	}
	callers.Wait()
	if int(done.Load()) != calls*tasks {
		t.Errorf("%d tasks ran, want %d", done.Load(), calls*tasks)
	}
}

func TestCallKeepsToItsThreads(t *testing.T) { wantOneAtATime(t, 1, 1) }

func TestCallsShareTheThreads(t *testing.T) {
	for range Threads() - 1 {
		TakeThread()
		defer ReleaseThread()
	}
	wantOneAtATime(t, 4, 2)
}
