package place

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/blocksort/blocksort/internal/gpu"
)

var errFault, errFatal = errors.New("fault"), errors.New("fatal")

// pretendGPU makes a device that is never opened the best GPU.
func pretendGPU(t *testing.T) *gpu.Device {
	d, best := new(gpu.Device), gpu.Best
	t.Cleanup(func() { gpu.Best = best })
	gpu.Best = func() *gpu.Device { return d }
	return d
}

func TestRun(t *testing.T) {
	d := new(gpu.Device)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for name, c := range map[string]struct {
		ctx                   context.Context
		choice                gpu.Choice
		picked                *gpu.Device
		startErr, fault, want error
		steps                 []string
	}{
		"the host is named":         {choice: gpu.Choice{Host: true}, picked: d, steps: []string{"host"}},
		"a named device fails":      {choice: gpu.Choice{Devices: []*gpu.Device{d}}, fault: errFault, want: errFault, steps: []string{"device"}},
		"no GPU is picked":          {steps: []string{"host"}},
		"the GPU works":             {picked: d, steps: []string{"device"}},
		"the GPU fails":             {picked: d, fault: errFault, steps: []string{"device", "fault", "host"}},
		"the GPU did not start":     {startErr: errFault, steps: []string{"fault", "host"}},
		"the GPU loses the data":    {picked: d, fault: errFatal, want: errFatal, steps: []string{"device"}},
		"the GPU's job is canceled": {ctx: cancelled, picked: d, fault: context.Canceled, want: context.Canceled, steps: []string{"device"}},
	} {
		var steps []string
		step := func(name string, err error) error {
			steps = append(steps, name)
			return err
		}
		call := Call{Context: t.Context(), Choice: c.choice, Fatal: errFatal, OnFallback: func(err error) { _ = step(err.Error(), nil) }}
		if c.ctx != nil {
			call.Context = c.ctx
		}
		err := call.Run(
			func() (*gpu.Device, error) { return c.picked, c.startErr },
			func([]*gpu.Device) error { return step("device", c.fault) },
			func() error { return step("host", nil) })
		if err != c.want || !slices.Equal(steps, c.steps) {
			t.Errorf("%s: the steps were %v, and the error %v", name, steps, err)
		}
	}
}

// counted returns a Workload, and how often it has prepared a GPU.
func counted(err error) (*Workload, *atomic.Int64) {
	starts := new(atomic.Int64)
	return &Workload{StartCost: 1000, StartAt: 100, UseAt: 10, HalfLife: time.Second, Prepare: func(*gpu.Device) error {
		starts.Add(1)
		return err
	}}, starts
}

func wantPlace(t *testing.T, w *Workload, work int64, threads int, want *gpu.Device, wantErr error) {
	t.Helper()
	if got, err := w.GPUFor(work, threads); got != want || err != wantErr {
		t.Errorf("%d units on %d threads: on the GPU %v, error %v", work, threads, got != nil, err)
	}
	synctest.Wait()
}

func TestShortJobsAddUpToAStart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := pretendGPU(t)
		w, starts := counted(nil)
		wantPlace(t, w, 2000, 2, d, nil)  // long enough to wait
		wantPlace(t, w, 999, 1, nil, nil) // may start no goroutine
		for range 20 {                    // too far apart to add up
			wantPlace(t, w, 60, 2, nil, nil)
			time.Sleep(2 * time.Second)
		}
		if starts.Load() != 0 {
			t.Fatal("the GPU was started too soon")
		}
		wantPlace(t, w, 60, 2, nil, nil)
		wantPlace(t, w, 60, 2, nil, nil)
		wantPlace(t, w, 10, 1, d, nil)
		wantPlace(t, w, 9, 2, nil, nil)
		if starts.Load() != 1 {
			t.Errorf("the GPU was started %d times", starts.Load())
		}
	})
}

func TestAFailedStartIsTriedAgainLater(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pretendGPU(t)
		w, starts := counted(errFault)
		for attempt := range int64(2) {
			wantPlace(t, w, 100, 2, nil, nil)
			wantPlace(t, w, 100, 2, nil, errFault)
			if starts.Load() != attempt+1 {
				t.Errorf("%d starts in %d minutes", starts.Load(), attempt)
			}
			time.Sleep(retryAfter)
		}
	})
}

func TestBacklogsCountTogether(t *testing.T) {
	d := pretendGPU(t)
	w, _ := counted(nil)
	w.Start(d)
	first, second := Backlog{Workload: w}, Backlog{Workload: w}
	onGPU := func(b *Backlog, total, done int64) bool {
		got, _ := b.Update(total, done)
		return got != nil
	}
	if onGPU(&first, 50, 44) || !onGPU(&second, 6, 0) {
		t.Error("6 units must stay on the host, and 12 move")
	}
	first.Withdraw()
	if onGPU(&second, 6, 0) {
		t.Error("a job that was withdrawn still counts")
	}
}
