package multi

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/blocksort/blocksort/internal/cl"
	"github.com/blocksort/blocksort/internal/gpu"
)

// A saboteur makes the driver fail for one device in one phase. It runs one step at a time, since a planted fault
// cannot tell devices apart.
type saboteur struct {
	victim *gpu.Device
	phase  Phase
	fails  func(call int64) bool // the victim's commands in that phase count from 1

	mu      sync.Mutex
	calls   atomic.Int64
	struck  atomic.Bool
	started chan struct{} // closed when the victim has a chunk, which faster devices might otherwise deny it
	start   sync.Once
}

func (s *saboteur) watch(step Step, run func() error) error {
	involved := slices.Contains(step.Devices, s.victim)
	if involved {
		s.start.Do(func() { close(s.started) })
	}
	<-s.started
	s.mu.Lock()
	defer s.mu.Unlock()
	if involved && step.Phase == s.phase {
		defer cl.PlantFaults(func(call string) bool {
			fails := strings.HasPrefix(call, "clEnqueue") && s.fails(s.calls.Add(1))
			s.struck.CompareAndSwap(false, fails)
			return fails
		})()
	}
	return run()
}

func sabotage(t *testing.T, strategy Strategy, on []*gpu.Device, s *saboteur) (*trial[uint16], error) {
	tr := newTrial(t, strategy, on, uniform(600))
	s.started, tr.Watch = make(chan struct{}), s.watch
	return tr, tr.plan(t).Sort(t.Context(), tr.slices())
}

func eachDeviceAndPhase(t *testing.T, test func(t *testing.T, strategy Strategy, on []*gpu.Device, victim int, phase Phase)) {
	eachStrategy(t, []int{3}, func(t *testing.T, strategy Strategy, on []*gpu.Device) {
		for victim := range on {
			for phase := range Phases {
				if strategy == P2P || phase != Merge { // the host's merge has no device
					test(t, strategy, on, victim, phase)
				}
			}
		}
	})
}

func TestADeviceIsLost(t *testing.T) {
	eachDeviceAndPhase(t, func(t *testing.T, strategy Strategy, on []*gpu.Device, victim int, phase Phase) {
		tr, err := sabotage(t, strategy, on, &saboteur{victim: on[victim], phase: phase, fails: func(int64) bool { return true }})
		lost := strategy == P2P && phase == Download
		if !errors.Is(err, gpu.ErrDevice) || errors.Is(err, ErrDataLost) != lost || !lost && !tr.holds(positions(tr.Len)) {
			t.Errorf("device %d, %v: changed data, or the error %v", victim, phase, err)
		}
	})
}

// One command fails, and each in turn. That is an error which leaves the slices untouched, except in the download over
// them, which is tried again.
func TestOneCommandFails(t *testing.T) {
	eachDeviceAndPhase(t, func(t *testing.T, strategy Strategy, on []*gpu.Device, victim int, phase Phase) {
		for failing := int64(1); ; failing++ {
			s := &saboteur{victim: on[victim], phase: phase, fails: func(call int64) bool { return call == failing }}
			tr, err := sabotage(t, strategy, on, s)
			right := errors.Is(err, gpu.ErrDevice) && !errors.Is(err, ErrDataLost) && tr.holds(positions(tr.Len))
			if !s.struck.Load() || strategy == P2P && phase == Download {
				right = err == nil && tr.holds(tr.stableOrder())
			}
			if !right || failing == 1 && !s.struck.Load() {
				t.Fatalf("device %d, %v, command %d, struck %t: wrong data, or the error %v", victim, phase, failing, s.struck.Load(), err)
			}
			if !s.struck.Load() {
				return
			}
		}
	})
}

func TestLastDownload(t *testing.T) {
	on, download := devices(t, 1), downloadInto
	defer func() { downloadInto = download }()
	for failures, want := range []error{nil, nil, nil, ErrDataLost} {
		t.Run(fmt.Sprint(failures, " failures"), func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			downloadInto = func(b *gpu.Buffer, ctx context.Context, dst []byte, offset int64) error {
				cancel()
				if failures--; failures >= 0 {
					clear(dst)
					return gpu.ErrDevice
				}
				return errors.Join(ctx.Err(), download(b, ctx, dst, offset))
			}
			tr := newTrial(t, P2P, on, uniform(100))
			if err := tr.plan(t).Sort(ctx, tr.slices()); !errors.Is(err, want) || err == nil && !tr.holds(tr.stableOrder()) {
				t.Errorf("error %v, want %v and otherwise sorted keys", err, want)
			}
		})
	}
}

func TestCancellationInEachPhase(t *testing.T) {
	eachStrategy(t, []int{3}, func(t *testing.T, strategy Strategy, on []*gpu.Device) {
		for phase := range Phases {
			ctx, cancel := context.WithCancel(t.Context())
			tr := newTrial(t, strategy, on, uniform(600))
			tr.Watch = func(step Step, run func() error) error {
				if step.Phase == phase {
					cancel()
				}
				return run()
			}
			err := tr.plan(t).Sort(ctx, tr.slices())
			cancel()
			want, wantErr := positions(tr.Len), context.Canceled
			if writing := map[Strategy]Phase{P2P: Download, Heterogeneous: Merge}; phase == writing[strategy] {
				want, wantErr = tr.stableOrder(), nil
			}
			if err != wantErr || !tr.holds(want) {
				t.Errorf("%v: wrong data, or the error %v", phase, err)
			}
		}
	})
}

// Calls that each need all of two devices, and name them in opposite orders, take turns.
func TestCallsDoNotWaitOnEachOther(t *testing.T) {
	on := devices(t, 2)
	for _, d := range on {
		defer d.SetBudget(d.Budget())
		d.SetBudget(64 << 10)
	}
	var calls sync.WaitGroup
	for i := range 16 {
		tr := newTrial(t, P2P, []*gpu.Device{on[i%2], on[1-i%2]}, uniform(8000))
		plan := tr.plan(t)
		calls.Go(func() {
			if err := plan.Sort(t.Context(), tr.slices()); err != nil || !tr.holds(tr.stableOrder()) {
				t.Errorf("a wrong result, or the error %v", err)
			}
		})
	}
	calls.Wait()
}

// Cancelling in the first step of each phase lets the steps that have started end, and starts no other.
func TestNoStepStartsAfterCancellation(t *testing.T) {
	eachStrategy(t, []int{1, 3}, func(t *testing.T, strategy Strategy, on []*gpu.Device) {
		for _, phase := range []Phase{Upload, Sort} {
			ctx, cancel := context.WithCancel(t.Context())
			tr := newTrial(t, strategy, on, uniform(600))
			var later atomic.Int32
			var first sync.Once
			tr.Watch = func(step Step, run func() error) error {
				err := run()
				// No step of a later phase can come between the end of this one and its cancellation.
				if step.Phase == phase {
					first.Do(cancel)
				} else if step.Phase > phase {
					later.Add(1)
				}
				return err
			}
			err := tr.plan(t).Sort(ctx, tr.slices())
			cancel()
			if err != context.Canceled || later.Load() > 0 {
				t.Errorf("cancelled in the %v: %d steps of later phases ran, and the error is %v", phase, later.Load(), err)
			}
		}
	})
}

func TestAWatchsPanicOrGoexitReachesTheCaller(t *testing.T) {
	const panicValue = "the watch's own panic"
	eachStrategy(t, []int{2}, func(t *testing.T, strategy Strategy, on []*gpu.Device) {
		for phase := range Phases {
			for want, leave := range map[any]func(){panicValue: func() { panic(panicValue) }, nil: runtime.Goexit} {
				tr := newTrial(t, strategy, on, uniform(600))
				tr.Watch = func(step Step, run func() error) error {
					if step.Phase == phase {
						leave()
					}
					return run()
				}
				plan, recovered := tr.plan(t), make(chan any)
				go func() {
					defer func() { recovered <- recover() }()
					t.Errorf("%v: Sort returned %v", phase, plan.Sort(t.Context(), tr.slices()))
				}()
				if got := <-recovered; got != want || !tr.holds(positions(tr.Len)) {
					t.Errorf("%v: changed data, or recovered %v and not %v", phase, got, want)
				}
			}
		}
	})
}

// skipSorting is a Watch under which every device reports success without having sorted.
func skipSorting(step Step, run func() error) error {
	if step.Phase == Sort {
		return nil
	}
	return run()
}

func TestMergesOfUnsortedChunksEnd(t *testing.T) {
	eachStrategy(t, []int{5}, func(t *testing.T, strategy Strategy, on []*gpu.Device) {
		for _, n := range []int{7, 1000, 150_000} {
			if strategy == P2P && n > 1000 {
				continue // only the host's merge takes other paths for long input
			}
			tr := newTrial(t, strategy, on, uniform(n))
			tr.Watch = skipSorting
			if err := tr.plan(t).Sort(t.Context(), tr.slices()); err != nil {
				t.Errorf("%d keys: %v", n, err)
			}
		}
	})
}

// The caller indexes its values with the positions.
func TestAPositionOutOfRangeIsADeviceError(t *testing.T) {
	eachStrategy(t, []int{2}, func(t *testing.T, strategy Strategy, on []*gpu.Device) {
		tr := newTrial(t, strategy, on, uniform(600))
		tr.Numbered = true
		var spoil sync.Once
		tr.Watch = func(_ Step, run func() error) error {
			spoil.Do(func() { tr.values[123] = 600 }) // before any upload, so a device hands it back
			return run()
		}
		err := tr.plan(t).Sort(t.Context(), tr.slices())
		if !errors.Is(err, gpu.ErrDevice) || errors.Is(err, ErrDataLost) || !slices.Equal(tr.keys, tr.before) {
			t.Errorf("changed keys, or the error %v", err)
		}
	})
}
