package sorting

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
	"github.com/blocksort/blocksort/internal/sort/device"
	"github.com/blocksort/blocksort/internal/sort/input"
	"github.com/blocksort/blocksort/ocl"
)

// overhead allows for what does not grow with the data, such as counters.
const overhead = 96 << 10

// bytesAllocated returns how much work allocates in all, which is at least its peak.
func bytesAllocated(work func()) int {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return int(after.TotalAlloc - before.TotalAlloc)
}

// The bounds are those of docs/sorting.md.
func TestHostMemoryStaysInItsBounds(t *testing.T) {
	const (
		n       = 1 << 18
		intSize = 8
	)
	replacing := func(by func(i int) float32) []float32 {
		keys := input.Make[float32](input.Uniform, n, 1)
		for i := range keys {
			if i%5 != 0 {
				keys[i] = by(i)
			}
		}
		return keys
	}
	inputs := map[string][]float32{
		"ordinary":       input.Make[float32](input.Uniform, n, 1),
		"zeros":          replacing(func(int) float32 { return 0 }),
		"signed zeros":   replacing(func(i int) float32 { return math.Float32frombits(uint32(i) << 31) }),
		"different NaNs": replacing(func(i int) float32 { return math.Float32frombits(uint32(i)<<31 | 0x7fc00000 | uint32(i)) }),
	}

	small, large := make([]uint32, n), make([][3]uint64, n)
	calls := []struct {
		name     string
		perEntry int // bytes
		sort     func(keys []float32, opts ...Option) error
	}{
		{"Sort", 4, Sort[float32]},
		{"SortPairs", 4 + 4, func(keys []float32, opts ...Option) error { return SortPairs(keys, small, opts...) }},
		{"SortPairs of large values", 4 + 24 + 2*intSize, func(keys []float32, opts ...Option) error { return SortPairs(keys, large, opts...) }},
		{"SortBy", 4 + 4 + 4, func(keys []float32, opts ...Option) error {
			return SortBy(keys, func(k float32) float32 { return k }, opts...)
		}},
		{"Argsort", 4 + 4 + 2*intSize, func(keys []float32, opts ...Option) error {
			_, err := Argsort(keys, opts...)
			return err
		}},
	}
	variants := map[string]Option{"ascending": {}, "descending": Descending(), "segments": WithSegments([]int{0, 7, n / 3, n})}
	if testing.Short() {
		variants = map[string]Option{"ascending": {}}
	}
	for inputName, original := range inputs {
		for _, call := range calls {
			for variantName, variant := range variants {
				keys := slices.Clone(original)
				got := bytesAllocated(func() { must(t, call.sort(keys, HostOnly(), WithConcurrency(2), variant)) })
				if got > call.perEntry*n+overhead {
					t.Errorf("%s, %s, %s: %.2f bytes for each entry, want %d", call.name, inputName, variantName, float64(got)/n, call.perEntry)
				}
			}
		}
	}
}

// A sample finds these keys in order. The search for outliers then gives up, and the radix sort takes over.
func TestAFailedSearchForOutliersCostsASixteenth(t *testing.T) {
	const n = 1 << 20
	keys := make([]uint32, n)
	for i := range keys {
		keys[i] = uint32(i ^ 1)
	}
	got := bytesAllocated(func() { must(t, Sort(keys, HostOnly(), WithConcurrency(1))) })
	if want := 4*n + 4*n/16 + overhead; got > want || !slices.IsSorted(keys) {
		t.Errorf("%d bytes were allocated, want at most %d; or the keys are not sorted", got, want)
	}
}

// Together these sorts need several times the budget, and the longest needs most of it.
func TestConcurrentSortsShareTheBudget(t *testing.T) {
	const budget = 2 << 20
	d := (*ocl.Device)(gputest.Twin(t))
	must(t, d.SetMemoryBudget(budget))
	open, err := ocl.NewBuffer[byte](d, budget/8)
	must(t, err)
	defer open.Close()

	lengths := []int{20_000, 40_000, 60_000, 80_000, 100_000, 180_000}
	errs := make([]error, len(lengths))
	var sorts sync.WaitGroup
	for i, n := range lengths {
		sorts.Go(func() {
			keys := input.Make[uint32](input.Uniform, n, 1)
			errs[i] = Sort(keys, WithDevices(d))
			if errs[i] == nil && !slices.IsSorted(keys) {
				errs[i] = fmt.Errorf("%d keys are not sorted", n)
			}
		})
	}
	sorts.Wait()
	must(t, errors.Join(errs...))
	if peak := (*gpu.Device)(d).Peak(); peak > budget {
		t.Errorf("the peak was %d bytes, over the budget of %d", peak, budget)
	}
}

// The sample sort needs more scratch than the radix sort. Input that leaves room only for the latter still gets it.
func TestWhatFitsTheRadixSortIsSortedWhole(t *testing.T) {
	d := testDevice(t)
	n := device.SampledFrom((*gpu.Device)(d))
	keys := make([]uint64, n)
	for i := range keys {
		keys[i] = uint64(i) * 0x9e3779b97f4a7c15 >> (i % 32)
	}
	c, err := newCall(n, []Option{WithAlgorithm(Radix)})
	must(t, err)
	radix, err := keyJob[uint64](c).Plan((*gpu.Device)(d))
	must(t, err)

	c, err = newCall(n, []Option{WithDeviceMemoryLimit(int64(8*n) + radix.Scratch.Total() + 64)}) // no values still take a buffer
	must(t, err)
	if plan, err := c.multiJob([]*gpu.Device{(*gpu.Device)(d)}, keyJob[uint64](c)).Plan(); err != nil || plan.Chunks != 1 {
		t.Errorf("a slice gets %d chunks, or the error %v", plan.Chunks, err)
	}

	buffer := upload(t, d, keys)
	stop := (*gpu.Device)(d).Profile()
	must(t, SortBuffer(buffer, WithDeviceMemoryLimit(radix.Scratch.Total())))
	swept := slices.ContainsFunc(stop(), func(timing gpu.Timing) bool { return timing.Name == "sweep" })
	if !swept || !slices.IsSorted(download(t, buffer)) {
		t.Errorf("the buffer is not sorted, or not by the radix sort")
	}
}
