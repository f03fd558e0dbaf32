package selftest

import (
	"slices"
	"strings"
	"testing"

	"github.com/blocksort/blocksort/internal/cl"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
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
