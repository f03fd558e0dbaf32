package sorting

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"testing"

	"github.com/blocksort/blocksort/internal/cl"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
)

// eachExit runs call on a goroutine of its own twice: with an exit that panics, and with one that calls runtime.Goexit.
// Either must end that same goroutine's call, and the panic must arrive unchanged.
func eachExit(t *testing.T, call func(exit func())) {
	bug := errors.New("a bug in the caller's function")
	for want, exit := range map[error]func(){bug: func() { panic(bug) }, nil: runtime.Goexit} {
		recovered := make(chan any)
		go func() {
			defer func() { recovered <- recover() }()
			call(exit)
			t.Error("the call returned")
		}()
		if got := <-recovered; got != any(want) {
			t.Errorf("recovered %v, want %v", got, want)
		}
	}
}

func TestAKeyFunctionThatDoesNotReturn(t *testing.T) {
	before := tied(100_000)
	for _, where := range []Option{HostOnly(), WithDevices(testDevice(t))} {
		items := slices.Clone(before)
		eachExit(t, func(exit func()) {
			calls := 0
			_ = SortBy(items, func(item id) id {
				calls++
				if calls == len(items) {
					exit()
				}
				return item
			}, where)
		})
		if !slices.Equal(items, before) {
			t.Error("the items have changed")
		}
	}
}

func TestAFallbackReportThatDoesNotReturn(t *testing.T) {
	offer(t, gputest.Device(t))
	defer cl.PlantFaults(func(call string) bool { return call == "clEnqueueNDRangeKernel" })()
	before := tied(coldFrom)
	keys := slices.Clone(before)
	eachExit(t, func(exit func()) { _ = Sort(keys, WithConcurrency(1), OnFallback(func(error) { exit() })) })
	if !slices.Equal(keys, before) {
		t.Error("the keys have changed")
	}
}

func TestCancellationEndsTheCallsOfAKeyFunction(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	items, calls := tied(100_000), 0
	err := SortBy(items, func(item id) id {
		cancel()
		calls++
		return item
	}, WithContext(ctx), HostOnly())
	if err != context.Canceled || calls > len(items)/10 {
		t.Errorf("got the error %v after %d calls", err, calls)
	}
}

func TestAComparisonMayDivideByZero(t *testing.T) {
	gputest.InOwnProcess(t, func() {
		before := [][2]int32{{4, 4}, {5, 0}, {8, 4}, {9, 3}}
		items := slices.Clone(before)
		must(t, SortStructs(items, `typedef struct { int sum, count; } Item;
			bool less(Item a, Item b) { return a.sum / a.count > b.sum / b.count; }`, WithDevices(testDevice(t))))
		slices.SortFunc(items, func(a, b [2]int32) int { return int(a[0] - b[0]) })
		if !slices.Equal(items, before) {
			t.Errorf("items were lost: %v", items)
		}
	})
}
