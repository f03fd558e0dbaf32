package place

import (
	"math"
	"slices"
	"sync"
	"time"
)

// A Verdict says where work gets done soonest.
type Verdict int

// The verdicts.
const (
	OnlyGPU Verdict = iota
	Both
	OnlyHost
)

const (
	// The host works beside a GPU that is less than so many times as fast. Beside a faster one it would add little, and
	// take the threads that feed the GPU.
	gpuAloneFrom = 3.0
	// A GPU is left out below this fraction of the host's rate. Results are needed in order, so the host would spend
	// more time waiting for such a GPU than it saves.
	hostAloneBelow = 0.25

	// A GPU's rate is the best of its last few batches, so that one hiccup decides nothing.
	leastBatches, mostBatches = 2, 4
	// What a GPU's batches have shown is forgotten after this many times as long as they took, so that a GPU that was left
	// out gets another try, at little cost. It may have been busy, or the data may have been of a kind that it is bad at.
	retrialFactor  = 20
	leastRetention = time.Second
	// hostHorizon is about how much of the host's latest computing its rate is taken from.
	hostHorizon = time.Second
)

// A race compares how fast the host and the GPU do one Workload's work. It counts only the time in which they compute, so a
// slow source or consumer changes nothing. It is safe for concurrent use, and reads no clock.
type race struct {
	mu sync.Mutex

	hostWork, hostSeconds float64 // of one thread, with older tasks counting less

	// Batches that overlap share the GPU. gpuClock is the time that one batch has had of it: it advances at the rate of
	// 1/running.
	running  int
	gpuClock time.Duration
	ticked   time.Time
	batches  []measurement // the latest
	lastEnd  time.Time
}

type measurement struct {
	work int64
	took time.Duration
}

func (m measurement) rate() float64 { return float64(m.work) / max(m.took, time.Microsecond).Seconds() }

func (r *race) noteHost(work int64, threadTime time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	kept := max(1-threadTime.Seconds()/hostHorizon.Seconds(), 0)
	r.hostWork = r.hostWork*kept + float64(work)
	r.hostSeconds = r.hostSeconds*kept + threadTime.Seconds()
}

// beginBatch returns the GPU's clock, for endBatch.
func (r *race) beginBatch(now time.Time) time.Duration {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.tick(now)
	r.running++
	return r.gpuClock
}

// endBatch measures a batch, unless its work is 0.
func (r *race) endBatch(now time.Time, began time.Duration, work int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.tick(now)
	r.running--
	if work > 0 {
		r.batches = append(r.batches, measurement{work, r.gpuClock - began})
		r.batches = slices.Delete(r.batches, 0, max(len(r.batches)-mostBatches, 0))
		r.lastEnd = now
	}
}

func (r *race) tick(now time.Time) {
	if r.running > 0 {
		r.gpuClock += now.Sub(r.ticked) / time.Duration(r.running)
	} else if now.Sub(r.lastEnd) > r.retention() {
		r.batches = nil
	}
	r.ticked = now
}

// retention returns how long the batches count after the last has ended.
func (r *race) retention() (longest time.Duration) {
	for _, batch := range r.batches {
		longest += retrialFactor * batch.took
	}
	return max(longest, leastRetention)
}

// speedup returns the GPU's rate over that of so many threads, which is infinite until the GPU has been measured.
func (r *race) speedup(now time.Time, threads int, assumed float64) float64 {
	hostRate, gpuRate := r.hostRate(assumed), 0.0
	r.mu.Lock()
	defer r.mu.Unlock()
	r.tick(now)
	if len(r.batches) < leastBatches {
		return math.Inf(1)
	}
	for _, batch := range r.batches {
		gpuRate = max(gpuRate, batch.rate())
	}
	return gpuRate / (hostRate * float64(threads))
}

// hostRate returns the work that one thread does in a second, or `assumed` until that has been measured.
func (r *race) hostRate(assumed float64) float64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.hostSeconds > 0 {
		return r.hostWork / r.hostSeconds
	}
	return assumed
}

func verdictFor(speedup float64) Verdict {
	switch {
	case speedup < hostAloneBelow:
		return OnlyHost
	case speedup < gpuAloneFrom:
		return Both
	}
	return OnlyGPU
}
