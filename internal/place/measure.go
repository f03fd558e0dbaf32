package place

import (
	"math"
	"time"

	"github.com/blocksort/blocksort/internal/gpu"
)

// LeastMeasuredPart keeps small batches from being measured. Only one that is at least 1/LeastMeasuredPart full shows
// what a device can do.
const LeastMeasuredPart = 4

// MeasureHost is called when so many threads start on some work. Call done when they have ended.
func (w *Workload) MeasureHost(threads int) (done func(work int64)) {
	start := time.Now()
	return func(work int64) { w.race.noteHost(work, time.Since(start)*time.Duration(threads)) }
}

// MeasureGPU is called when a batch starts on a device. Call done when it has ended, with a work of 0 if it has failed, or
// is too small to show what the device can do. Only the GPU that the Workload has picked is measured.
func (w *Workload) MeasureGPU(d *gpu.Device) (done func(work int64)) {
	if d != w.picked.Load() || !d.Info().GPU {
		return func(int64) {}
	}
	builds, began := d.Builds(), w.race.beginBatch(time.Now())
	return func(work int64) {
		if d.Builds() != builds {
			work = 0
		}
		w.race.endBatch(time.Now(), began, work)
	}
}

// speedup returns how many times as fast as so many threads the GPU has lately been.
func (w *Workload) speedup(threads int) float64 {
	if pretended := w.pretended.Load(); pretended != nil {
		return *pretended
	}
	if w.HostRate == 0 {
		return math.Inf(1)
	}
	return w.race.speedup(time.Now(), threads, w.HostRate)
}

// PretendSpeedup is for tests. From now on the GPU counts as so many times as fast as the host.
func (w *Workload) PretendSpeedup(speedup float64) { w.pretended.Store(&speedup) }

// GPUToShare returns the GPU if a job ends clearly sooner with so many threads working beside it than on either alone, and
// otherwise nil. Sharing costs each unit of work so much more of one thread's time.
func (w *Workload) GPUToShare(threads int, extra time.Duration) *gpu.Device {
	const clearly = 0.9
	speedup := w.speedup(threads)
	// The times are in units of the host's alone.
	alone, shared := 1/max(speedup, 1), 1/(1+speedup)+extra.Seconds()*w.race.hostRate(w.HostRate)
	if shared >= clearly*alone {
		return nil
	}
	return w.picked.Load()
}
