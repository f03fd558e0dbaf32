package verify

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
	"github.com/blocksort/blocksort/internal/sort/config"
	"github.com/blocksort/blocksort/internal/sort/segment"
	"github.com/blocksort/blocksort/ocl"
	"github.com/blocksort/blocksort/sorting"
)

func ExampleSort() {
	// Leave out HostOnly to check the best GPU.
	fmt.Println(Sort([]float32{2, -1, 2, 0}, sorting.HostOnly(), sorting.Descending()))
	// Output: <nil>
}

func TestSortReferenceKeepsGapsInPlace(t *testing.T) {
	reference := newSortReference([]int{9, 8, 7, 6, 5, 4}, &config.Config{Segments: segment.Ranges([]int{2, 4})})
	if err := reference.checkKeys([]int{9, 8, 6, 7, 5, 4}); err != nil {
		t.Error(err)
	}
	for _, moved := range [][]int{{8, 9, 6, 7, 5, 4}, {9, 8, 6, 7, 4, 5}} {
		if reference.checkKeys(moved) == nil {
			t.Errorf("%v passes", moved)
		}
	}
}

func TestSortPasses(t *testing.T) {
	keys := []float64{0, math.NaN(), math.Copysign(0, -1), 3, -math.NaN(), 3, -7}
	for _, where := range []sorting.Option{sorting.HostOnly(), sorting.WithDevices((*ocl.Device)(gputest.Device(t)))} {
		if err := errors.Join(Sort(keys, where), Sort(keys, where, sorting.Descending(), sorting.WithSegments([]int{0, 4, 4, 7}))); err != nil {
			t.Error(err)
		}
	}
}

func TestSortNeverChecksTheHostQuietly(t *testing.T) {
	t.Setenv(gpu.EnvDevice, "")
	defer func(best func() *gpu.Device) { gpu.Best = best }(gpu.Best)
	gpu.Best = func() *gpu.Device { return nil }
	if err := Sort([]int{2, 1}); err == nil || errors.Is(err, ErrMismatch) {
		t.Errorf("got the error %v", err)
	}
}

func TestSortReferenceNamesEachFault(t *testing.T) {
	minusZero := math.Copysign(0, -1)
	reference := newSortReference([]float64{5, 0, minusZero, 5, 5}, &config.Config{Segments: segment.Offsets([]int{0, 4, 5})})
	right := []float64{0, minusZero, 5, 5, 5}
	for _, c := range []struct {
		keys      []float64
		positions []uint32
		want      string
	}{
		{right, []uint32{1, 2, 0, 3, 4}, "<nil>"},
		{[]float64{0, 5, minusZero, 5, 5}, []uint32{1, 0, 2, 3, 4}, "wrong order"},
		{[]float64{0, 0, 5, 5, 5}, []uint32{1, 2, 0, 3, 4}, "other bits"},
		{right, []uint32{2, 1, 0, 3, 4}, "another's value"},
		{right, []uint32{1, 2, 0, 4, 3}, "another's value"},
		{right, []uint32{1, 2, 3, 0, 4}, "not stable"},
		{right, []uint32{1, 2, 0, 0, 4}, "not stable"},
	} {
		if got := fmt.Sprint(cmp.Or(reference.checkKeys(c.keys), reference.checkPositions(c.keys, c.positions))); !strings.Contains(got, c.want) {
			t.Errorf("%v with %v: got %q, want %q", c.keys, c.positions, got, c.want)
		}
	}
}
