package place

import (
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/blocksort/blocksort/internal/gpu"
)

// retryAfter is how long a GPU that failed to start is left alone. A card that was busy may be free by then.
const retryAfter = time.Minute

// A Workload is all the jobs of one kind in the process that leave their placement to the library. Starting a GPU and
// building kernels takes from a third of a second to several, so the Workload adds up the work that it sees, and starts
// the GPU in the background once that is enough. Amounts of work are in a unit of the Workload's own, such as bytes.
//
// It is safe for concurrent use. Its exported fields must not change after the first use.
type Workload struct {
	// Prepare makes a GPU ready for these jobs.
	Prepare func(*gpu.Device) error
	// StartCost is how much work one thread of the host does in the time that Prepare may take.
	StartCost int64
	// StartAt is the recent work at which the GPU is started in the background.
	StartAt int64
	// HalfLife is the time after which work counts half as much toward StartAt. With 0 it counts fully for ever.
	HalfLife time.Duration
	// UseAt is the least work for which a GPU that is ready beats the host.
	UseAt int64
	// HostRate is an estimate of the work that one thread does in a second, until that has been measured. With 0 the
	// measurements are ignored, and a GPU always wins.
	HostRate float64

	race      race
	picked    atomic.Pointer[gpu.Device] // the GPU that is in the race
	pretended atomic.Pointer[float64]    // by PretendSpeedup

	waiting atomic.Int64 // the sum over all Backlogs

	mu       sync.Mutex
	recent   float64   // work, as it counted at the time `updated`
	updated  time.Time // when work was last added
	starting bool
	started  *start // nil until a start has ended
}

// A start is the outcome of an attempt to start the GPU.
type start struct {
	device *gpu.Device // nil if there is no GPU, or if it failed
	err    error
	ended  time.Time
}

// GPUFor returns the GPU for a job that cannot move once it has begun, or nil for the host. The job would keep so many
// of the host's threads busy. The error is the reason why the GPU that it would have returned failed to start.
//
// A job that is limited to one thread must start no goroutine, so it does not count toward StartAt.
func (w *Workload) GPUFor(work int64, threads int) (*gpu.Device, error) {
	speedup := w.speedup(threads)
	if speedup < 1 {
		return nil, nil
	}
	d, err := w.readyOrWorthStarting(work, threads)
	// Such a job would have to sit out a slow GPU's trial, so until that has been measured, its probe decides.
	if math.IsInf(speedup, 1) && likelySpeedup(d, threads) < 1 {
		return nil, nil
	}
	return d, err
}

// readyOrWorthStarting is GPUFor with no regard to the GPU's speed.
func (w *Workload) readyOrWorthStarting(work int64, threads int) (*gpu.Device, error) {
	if last := w.lastStart(); last != nil {
		return w.answer(last, work)
	}
	if work >= w.StartCost*int64(threads) { // the job is long enough to wait for the start
		d, err := promisingGPU()
		w.picked.Store(d)
		return d, err
	}
	if threads > 1 && w.add(work) {
		go w.startBest()
	}
	return nil, nil
}

// Start prepares a device, or notes that there is none, and makes that the Workload's answer from now on.
func (w *Workload) Start(d *gpu.Device) { w.start(d, nil) }

func (w *Workload) startBest() { w.start(promisingGPU()) }

func (w *Workload) start(d *gpu.Device, err error) {
	if d != nil {
		err = w.Prepare(d)
	}
	if err != nil {
		d = nil
	}
	w.picked.Store(d)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.starting, w.started = false, &start{device: d, err: err, ended: time.Now()}
}

// lastStart returns the outcome of starting the GPU, or nil if there is none that still counts.
func (w *Workload) lastStart() *start {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.started != nil && w.started.err != nil && time.Since(w.started.ended) >= retryAfter {
		w.started = nil
	}
	return w.started
}

func (w *Workload) answer(last *start, work int64) (*gpu.Device, error) {
	if work < w.UseAt {
		return nil, nil
	}
	return last.device, last.err
}

// add counts new work. If it returns true, the caller must start the GPU.
func (w *Workload) add(work int64) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.starting || w.started != nil {
		return false
	}
	now := time.Now()
	if w.HalfLife > 0 {
		w.recent *= math.Exp2(-float64(now.Sub(w.updated)) / float64(w.HalfLife))
	}
	w.recent += float64(work)
	w.updated = now
	w.starting = w.recent >= float64(w.StartAt)
	return w.starting
}
