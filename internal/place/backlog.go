package place

import "github.com/blocksort/blocksort/internal/gpu"

// A Backlog is the work that is left in one job that can move to the GPU part way. Such jobs share a device's batches,
// so the backlogs of all of a Workload's jobs count together. It is for one goroutine at a time.
type Backlog struct {
	Workload *Workload
	// Serial says that the job may start a goroutine only if there is a GPU.
	Serial bool
	// Threads is how many of the host's threads the job may use.
	Threads int

	total, waiting int64
}

// Update notes that the job has `total` work as far as is known, of which `done` has been done. It returns the GPU if
// the job should now be there, or the reason why that GPU failed to start. It does not wait for a start.
func (b *Backlog) Update(total, done int64) (*gpu.Device, error) {
	w, added := b.Workload, max(total-b.total, 0)
	b.total += added
	allWaiting := b.setWaiting(b.total - done)
	if last := w.lastStart(); last != nil {
		if b.Verdict() == OnlyHost {
			return nil, nil
		}
		return w.answer(last, allWaiting)
	}
	switch {
	case !w.add(added):
	case b.Serial && gpu.Best() == nil:
		w.Start(nil)
	default:
		go w.startBest()
	}
	return nil, nil
}

// Verdict says where the job gets done soonest, by what has been measured lately.
func (b *Backlog) Verdict() Verdict { return verdictFor(b.Workload.speedup(b.Threads)) }

// Withdraw takes the job's work out of the Workload, when the job ends or can no longer move.
func (b *Backlog) Withdraw() { b.setWaiting(0) }

// setWaiting returns the work that is waiting in all of the Workload's jobs.
func (b *Backlog) setWaiting(waiting int64) int64 {
	change := waiting - b.waiting
	b.waiting = waiting
	return b.Workload.waiting.Add(change)
}
