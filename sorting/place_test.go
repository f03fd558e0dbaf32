package sorting

import (
	"errors"
	"math"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/blocksort/blocksort/internal/cl"
	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
	"github.com/blocksort/blocksort/internal/sort/config"
	"github.com/blocksort/blocksort/internal/sort/multi"
	"github.com/blocksort/blocksort/ocl"
)

// offer makes d the GPU that the library picks by itself, from low thresholds on.
func offer(t *testing.T, d *gpu.Device) {
	t.Setenv(gpu.EnvDevice, "")
	best, warm, cold := gpu.Best, warmFrom, coldFrom
	t.Cleanup(func() {
		gpu.Best, warmFrom, coldFrom = best, warm, cold
		workloads.Clear()
	})
	gpu.Best, warmFrom, coldFrom = func() *gpu.Device { return d }, 1000, 10_000
}

// usesDevice sorts the keys, and reports whether d had any part in it.
func usesDevice(t *testing.T, d *gpu.Device, keys []id, opts ...Option) bool {
	t.Helper()
	want := slices.Sorted(slices.Values(keys))
	stop := d.Profile()
	err := Sort(keys, opts...)
	used := len(stop()) > 0
	if err != nil || !slices.Equal(keys, want) {
		t.Fatalf("wrong keys, or error %v", err)
	}
	return used
}

func TestAutomaticChoice(t *testing.T) {
	d := gputest.Device(t)
	offer(t, d)
	for _, c := range []struct {
		name string
		keys []id
		opts []Option
		want bool
	}{
		{"short", tied(warmFrom - 1), nil, false},
		{"too short to start a GPU for", tied(coldFrom - 1), nil, false},
		{"long", tied(coldFrom), nil, true},
		{"long and sorted", slices.Sorted(slices.Values(tied(coldFrom))), nil, false},
		{"long, on the host", tied(coldFrom), []Option{HostOnly()}, false},
		{"too long for the device", tied(coldFrom), []Option{WithDeviceMemoryLimit(1000)}, false},
		{"long, in segments", tied(coldFrom), []Option{WithSegments([]int{0, 0, coldFrom})}, true},
		{"a named algorithm", tied(2), []Option{WithAlgorithm(Bitonic)}, true},
	} {
		if got := usesDevice(t, d, c.keys, append(c.opts, WithConcurrency(1))...); got != c.want {
			t.Errorf("%s: the device was used: %t", c.name, got)
		}
	}
}

// A device would get the gaps too.
func TestRangesThatCoverLittleStayOnTheHost(t *testing.T) {
	d := gputest.Device(t)
	offer(t, d)
	for covered, want := range map[int]bool{coldFrom / 8: false, coldFrom / 2: true} {
		keys := slices.Sorted(slices.Values(tied(coldFrom)))
		slices.Reverse(keys[:covered])
		if got := usesDevice(t, d, keys, WithSegmentRanges([]Range{{0, covered}}), WithConcurrency(1)); got != want {
			t.Errorf("%d of %d keys: the device was used: %t", covered, len(keys), got)
		}
	}
}

func TestRepeatedCallsWarmTheGPU(t *testing.T) {
	d := gputest.Device(t)
	offer(t, d)
	calls := 1
	for deadline := time.Now().Add(5 * time.Minute); !usesDevice(t, d, tied(warmFrom), WithConcurrency(2)); calls++ {
		if time.Now().After(deadline) {
			t.Fatal("the device is never used")
		}
		runtime.Gosched() // the GPU starts on another goroutine
	}
	if calls <= coldFrom/warmFrom {
		t.Errorf("call %d went to the device already", calls)
	}
}

// Whichever call of the driver fails, a named device leaves the slices as they were, and one that the library chose
// leaves the work to the host.
func TestFailureAtEachCall(t *testing.T) {
	d := gputest.Device(t)
	offer(t, d)
	before := tied(coldFrom)
	order, positions := stableOrder(before), stableOrder(make([]id, len(before)))
	for failing := int64(0); ; failing++ {
		struck := false
		for _, named := range []bool{true, false} {
			keys, values := slices.Clone(before), inOrder(positions, func(i int) int32 { return int32(i) })
			opts := []Option{WithConcurrency(1)}
			if named {
				opts = append(opts, WithDevices((*ocl.Device)(d)))
			}
			var calls atomic.Int64
			mend := cl.PlantFaults(func(call string) bool { return strings.HasPrefix(call, "clEnqueue") && calls.Add(1) == failing+1 })
			err := SortPairs(keys, values, opts...)
			mend()
			struck = struck || calls.Load() > failing

			want := order
			if err != nil {
				want = positions
			}
			paired := slices.EqualFunc(values, want, func(v int32, from int) bool { return int(v) == from }) &&
				slices.Equal(keys, inOrder(want, func(i int) id { return before[i] }))
			if !paired || err != nil && (!named || !errors.Is(err, ocl.ErrDevice)) {
				t.Fatalf("call %d fails, device named %t: data right %t, error %v", failing, named, paired, err)
			}
		}
		if !struck {
			if failing < 5 {
				t.Errorf("only %d calls could fail", failing)
			}
			return
		}
	}
}

func TestOnFallbackGivesTheReason(t *testing.T) {
	d := gputest.Device(t)
	offer(t, d)
	var reasons []error
	opts := []Option{WithConcurrency(1), OnFallback(func(reason error) { reasons = append(reasons, reason) })}
	if !usesDevice(t, d, tied(coldFrom), opts...) || len(reasons) > 0 {
		t.Fatalf("a sound device was not used, or gave %v", reasons)
	}
	defer cl.PlantFaults(func(call string) bool { return call == "clEnqueueNDRangeKernel" })()
	usesDevice(t, d, tied(coldFrom), opts...)
	if len(reasons) != 1 || !errors.Is(reasons[0], ocl.ErrDevice) {
		t.Errorf("got %v", reasons)
	}
}

func TestEnvironmentNamesTheDevice(t *testing.T) {
	d := gputest.Device(t)
	t.Setenv(gpu.EnvDevice, gputest.Number(d))
	if !usesDevice(t, d, tied(10)) || usesDevice(t, d, tied(10), HostOnly()) {
		t.Error("the variable must name the device, and an option override it")
	}
	t.Setenv(gpu.EnvDevice, "nonsense")
	if err := Sort(tied(10)); err == nil {
		t.Error("a bad variable is no error")
	}
}

func TestTheChoiceFollowsTheMeasuredRates(t *testing.T) {
	d := gputest.Device(t)
	offer(t, d)
	keys := tied(coldFrom)
	want := stableOrder(keys)
	c, err := newCall(len(keys), nil)
	must(t, err)
	w := workloadOf(numbered(keyJob[id](c)))
	w.Start(d)
	for speedup, place := range map[float64]string{100: "GPU", 1: "both", 0.01: "host"} {
		w.PretendSpeedup(speedup)
		w.MeasureHost(math.MaxInt32)(0) // a host so slow that merging costs nothing beside its sort
		got := "host"
		var first sync.Once
		watching := config.Watching[Option](func(step multi.Step, run func() error) error {
			first.Do(func() { got = map[bool]string{false: "GPU", true: "both"}[step.Plan.Beside != nil] })
			return run()
		})
		order, err := Argsort(keys, WithConcurrency(1), watching)
		if got != place || err != nil || !slices.Equal(order, want) {
			t.Errorf("with a GPU %v times as fast, the sort ran on %s, want %s; error %v", speedup, got, place, err)
		}
	}
}
