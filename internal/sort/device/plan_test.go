package device

import (
	"errors"
	"testing"

	"github.com/blocksort/blocksort/internal/gpu/gputest"
	"github.com/blocksort/blocksort/internal/sort/input"
	"github.com/blocksort/blocksort/internal/sort/key"
)

// tied returns keys with many ties, which show whether a sort is stable.
func tied(n int) []uint32 {
	return mapped(input.Make[uint32](input.Uniform, n, 4), func(_ int, k uint32) uint32 { return k % 97 })
}

func TestValueSizes(t *testing.T) {
	d := gputest.Device(t)
	sizes := []int{3, 16, 24}
	if gputest.Full() {
		sizes = append(sizes, 1, 2, 8, 12, 17)
	}
	for _, size := range sizes {
		check(t, d, Job{ValueSize: size}, tied(3*testTuning(d).SurveyFrom/2), "tied", Auto, Radix, Bitonic)
	}
}

func TestBucketSortAdapts(t *testing.T) {
	d := gputest.Device(t)
	for _, distribution := range input.Distributions {
		want, ok := map[string]string{"sorted": "find_descent", "reversed": "reverse_keys", "nearly-sorted": "scatter_slices"}[distribution.Name]
		if !ok {
			continue
		}
		keys := input.Make[uint32](distribution, 4*testTuning(d).SurveyFrom, 1)
		got := launches(d, func() { check(t, d, Job{Algorithm: Bucket}, keys, distribution.Name) })
		if got[want] != 1 || got["scatter_slices"] > 0 && want != "scatter_slices" {
			t.Errorf("%s input ran %v", distribution.Name, got)
		}
	}
	for _, distribution := range input.Distributions {
		want, ok := map[string]bool{"uniform": false, "nearly-sorted": true}[distribution.Name]
		if codes := sample(input.Make[uint64](distribution, 4096, 1)); ok && codes.nearlySorted() != want {
			t.Errorf("%s input counts as nearly sorted: %t", distribution.Name, !want)
		}
	}
}

func TestTooLong(t *testing.T) {
	d := gputest.Device(t)
	tooLong := MaxLen
	if tooLong++; tooLong < 0 {
		t.Skip("an int cannot say so")
	}
	for algorithm, name := range algorithms {
		job := Job{Algorithm: algorithm, Len: tooLong, Order: key.OrderOf[uint8](false)}
		if _, err := job.Plan(d); errors.Is(err, ErrTooLong) != (algorithm != Bitonic) {
			t.Errorf("%s: error %v", name, err)
		}
	}
}
