package place

import (
	"errors"
	"math"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
)

// A timedRace is a race with a clock that the test moves.
type timedRace struct {
	race
	now time.Time
}

// runBatches runs so many batches at once, for a time.
func (r *timedRace) runBatches(count int, work int64, took time.Duration) {
	began := make([]time.Duration, count)
	for i := range began {
		began[i] = r.beginBatch(r.now)
	}
	r.now = r.now.Add(took)
	for _, clock := range began {
		r.endBatch(r.now, clock, work)
	}
}

func (r *timedRace) wantSpeedup(t *testing.T, when string, want float64) {
	t.Helper()
	const threads, assumed = 4, 100
	if got := r.speedup(r.now, threads, assumed); got != want && math.Abs(got/want-1) > 0.01 || math.IsInf(want, 1) && got != want {
		t.Errorf("%s the speedup is %v, want %v", when, got, want)
	}
}

func TestARaceComparesTheTimeSpentComputing(t *testing.T) {
	r := &timedRace{now: time.Unix(1000, 0)}
	r.runBatches(5, 0, time.Second)
	r.runBatches(1, 800, time.Second)
	r.wantSpeedup(t, "after one batch that counts", math.Inf(1))

	r.now = r.now.Add(5 * time.Second)
	r.runBatches(1, 800, time.Second)
	r.wantSpeedup(t, "with a pause between two batches", 2)
	r.runBatches(4, 400, time.Second)
	r.wantSpeedup(t, "with four batches at once", 4)
	r.runBatches(1, 400, time.Minute)
	r.wantSpeedup(t, "after one hiccup", 4)

	r.noteHost(10, 10*time.Millisecond)
	r.wantSpeedup(t, "once the host is measured", 0.4)
	for range 1000 {
		r.noteHost(20, 10*time.Millisecond)
	}
	r.wantSpeedup(t, "when the host has become faster", 0.2)
}

func TestASlowGPUGetsAnotherTry(t *testing.T) {
	r := &timedRace{now: time.Unix(1000, 0)}
	r.runBatches(2, 20, time.Second)
	r.now = r.now.Add(retrialFactor * time.Second)
	r.wantSpeedup(t, "at first", 0.1)
	r.now = r.now.Add(time.Second)
	r.wantSpeedup(t, "later", math.Inf(1))
}

func TestJobsFollowTheSpeedup(t *testing.T) {
	d := pretendGPU(t)
	for speedup, want := range map[float64]Verdict{0.1: OnlyHost, 0.5: Both, 2: Both, 5: OnlyGPU} {
		w := &Workload{}
		w.started = &start{device: d}
		w.PretendSpeedup(speedup)
		backlog := Backlog{Workload: w, Threads: 1}
		if got, _ := backlog.Update(1, 0); backlog.Verdict() != want || (got == nil) != (want == OnlyHost) {
			t.Errorf("at %v times the host's rate the verdict is %v, and the GPU %p", speedup, backlog.Verdict(), got)
		}
		if got, _ := w.GPUFor(1, 1); (got != nil) != (speedup > 1) {
			t.Errorf("at %v times the host's rate a job that cannot move got the GPU %p", speedup, got)
		}
	}
}

// probedGPU is pretendGPU for one that its probe has found to be as fast as so many threads.
func probedGPU(t *testing.T, threads float64) {
	d := pretendGPU(t)
	d.Info().GPU = true
	scanRates.Store(d, threads*scanRatePerThread)
}

func TestAJobThatCannotMoveIsNotTriedOnAGPUThatLooksMuchSlower(t *testing.T) {
	threads := runtime.GOMAXPROCS(0)
	for speedup, want := range map[float64]bool{0.2: false, 0.7: true, 5: true} {
		probedGPU(t, speedup*float64(threads))
		cold, warm := &Workload{HostRate: 1}, &Workload{HostRate: 1, Prepare: func(*gpu.Device) error { return nil }}
		warm.startBest()
		for _, w := range []*Workload{cold, warm} {
			if got, err := w.GPUFor(1, threads); (got != nil) != want || err != nil {
				t.Errorf("at an estimated %v times the host's rate, the job got the GPU %p and the error %v", speedup, got, err)
			}
		}
		if got, _ := (&Backlog{Workload: warm, Threads: threads}).Update(1, 0); got == nil {
			t.Errorf("at an estimated %v times the host's rate, a job that can move back may not try the GPU", speedup)
		}
	}
}

func TestAGPUThatKeepsFailingIsLeftOut(t *testing.T) {
	const jobs = 10
	for fault, want := range map[error]int{gpu.ErrDevice: leastBatches, errors.Join(gpu.ErrDevice, gpu.ErrNoMemory): jobs} {
		synctest.Test(t, func(t *testing.T) {
			probedGPU(t, 1e6)
			w, tries := &Workload{HostRate: 1}, 0
			onDevices := func([]*gpu.Device) error {
				tries++
				time.Sleep(time.Second)
				return fault
			}
			onHost := func() error {
				time.Sleep(time.Second)
				return nil
			}
			for range jobs {
				_ = Call{Context: t.Context()}.RunMeasured(w, 1000, 1, func(*gpu.Device) bool { return true }, onDevices, onHost)
			}
			if tries != want {
				t.Errorf("with the fault %q the GPU got %d of %d jobs, want %d", fault, tries, jobs, want)
			}
		})
	}
}

func TestTheProbeMeasuresARate(t *testing.T) {
	if rate, err := ScanRate(gputest.Device(t)); rate <= 0 || err != nil {
		t.Errorf("got %v, %v", rate, err)
	}
}
