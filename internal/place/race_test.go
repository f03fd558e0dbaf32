package place

import (
	"math"
	"testing"
	"time"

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

func TestTheProbeMeasuresARate(t *testing.T) {
	if rate, err := ScanRate(gputest.Device(t)); rate <= 0 || err != nil {
		t.Errorf("got %v, %v", rate, err)
	}
}
