package workers

import (
	"context"
	"sync"
	"sync/atomic"
)

// MinElements is the fewest elements that are worth a thread of their own.
const MinElements = 1 << 15

// A Team runs the parallel loops of one call, on a limited number of the shared threads.
type Team struct {
	ctx     context.Context
	threads int
}

// NewTeam allows a call so many threads at once, its own included.
func NewTeam(ctx context.Context, threads int) *Team {
	return &Team{ctx, min(threads, Threads())}
}

// Threads returns how many threads the Team may use at once.
func (t *Team) Threads() int { return t.threads }

// Err returns the error of the call's context. The loops do not look at it: a loop's body that can stop early does.
func (t *Team) Err() error { return t.ctx.Err() }

// Each calls do for every number below count. Together those calls handle so many elements, which decides how many
// threads they get. The caller's goroutine works too.
//
// A thread is released after about MinElements elements, so that other calls get their turn. As do may hold a thread,
// it must only compute: it must not wait, run the user's code, or use a Team itself.
func (t *Team) Each(count, elements int, do func(i int)) {
	run := func(first, end int) {
		for i := first; i < end; i++ {
			do(i)
		}
	}
	turns := min(count, elements/MinElements)
	if turns == 0 {
		run(0, count)
		return
	}

	perTurn := count / turns
	var started atomic.Int64
	next := func() int { return int(started.Add(1)-1) * perTurn }
	work := func() {
		for first := next(); first < count; first = next() {
			TakeThread()
			run(first, min(first+perTurn, count))
			ReleaseThread()
		}
	}
	var others sync.WaitGroup
	for range min(turns, t.threads) - 1 {
		others.Go(work)
	}
	work()
	others.Wait()
}

// Chunks returns into how many chunks EachChunk cuts n elements.
func (t *Team) Chunks(n int) int { return max(1, min(t.threads, n/MinElements)) }

// EachChunk cuts n elements into one chunk for each thread, and calls do on each, under the rules of Each.
func (t *Team) EachChunk(n int, do func(chunk, start, end int)) {
	chunks := t.Chunks(n)
	size := (n + chunks - 1) / chunks
	t.Each(chunks, n, func(chunk int) { do(chunk, min(chunk*size, n), min((chunk+1)*size, n)) })
}
