package selftest

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/blocksort/blocksort/internal/cl"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
	"github.com/blocksort/blocksort/internal/sort/config"
	"github.com/blocksort/blocksort/internal/sort/multi"
	"github.com/blocksort/blocksort/ocl"
	"github.com/blocksort/blocksort/sorting"
	"github.com/blocksort/blocksort/verify"
)

func TestAKernelSharesTheFailureOfItsCases(t *testing.T) {
	d := gputest.Device(t)
	defer cl.PlantFaults(func(call string) bool { return call == "clEnqueueReadBuffer" })()
	results := sorts(t.Context(), d, 1)
	i := slices.IndexFunc(results, func(r Result) bool { return r.Name == "sweep" })
	if i < 0 || results[i].Outcome != Failed || !strings.HasPrefix(results[i].Error, "radix, uniform: ") {
		t.Errorf("got %+v", results)
	}
}

func TestWrongOrdersFailTheirCases(t *testing.T) {
	d := gputest.Device(t)
	onDevice := sorting.WithDevices((*ocl.Device)(d))
	skipSorting := config.Watching[sorting.Option](func(step multi.Step, run func() error) error {
		if step.Phase == multi.Sort {
			return nil
		}
		return run()
	})
	const seed = 9 // no other test uses it, so no buffer of the pool holds a right result
	for _, c := range orderCases(seed) {
		// The library itself finds positions that are impossible, and under an untrusted driver any that are wrong.
		if err := c.run(onDevice, skipSorting); !errors.Is(err, verify.ErrMismatch) && !errors.Is(err, ocl.ErrDevice) {
			t.Errorf("%s, %s: got the error %v", c.way, c.name, err)
		}
	}
	for _, c := range bufferCases(d, seed) {
		if err := c.run(onDevice, sorting.Descending()); !errors.Is(err, errNotStableOrder) {
			t.Errorf("%s, %s, in the wrong direction: got the error %v", c.way, c.name, err)
		}
	}
}
