package verify

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
	"github.com/blocksort/blocksort/internal/sort/config"
	"github.com/blocksort/blocksort/internal/sort/multi"
	"github.com/blocksort/blocksort/ocl"
	"github.com/blocksort/blocksort/sorting"
)

func ExampleTopK() {
	// Leave out HostOnly to check the best GPU.
	fmt.Println(TopK([]float32{2, -1, 2, 0}, 3, sorting.HostOnly()))
	// Output: <nil>
}

func ExampleStrings() {
	// Leave out HostOnly to check the best GPU.
	fmt.Println(Strings([]string{"pear", "", "pea"}, sorting.HostOnly()))
	// Output: <nil>
}

func ExampleColumns() {
	names, ages := []string{"b", "a", "b"}, []int{30, 20, 40}
	columns := []sorting.Column{sorting.StringColumn(names), sorting.NumberColumn(ages).Descending()}
	compare := func(a, b int) int { return cmp.Or(cmp.Compare(names[a], names[b]), cmp.Compare(ages[b], ages[a])) }

	// Leave out HostOnly to check the best GPU.
	fmt.Println(Columns(columns, compare, sorting.HostOnly()))
	// Output: <nil>
}

func checkOrders(opts ...sorting.Option) []error {
	keys := []int32{2, 1, 2, 3}
	compare := func(a, b int) int { return cmp.Compare(keys[a], keys[b]) }
	return []error{
		TopK(keys, 3, opts...),
		Strings([]string{"b", "", "b", "c"}, opts...),
		Columns([]sorting.Column{sorting.NumberColumn(keys)}, compare, opts...),
	}
}

func TestOrdersPass(t *testing.T) {
	for _, where := range []sorting.Option{sorting.HostOnly(), sorting.WithDevices((*ocl.Device)(gputest.Device(t)))} {
		if err := errors.Join(append(checkOrders(where), checkOrders(where, sorting.Descending())...)...); err != nil {
			t.Error(err)
		}
	}
}

func TestOrdersOfADeviceThatDoesNotSortAreMismatches(t *testing.T) {
	skipSorting := config.Watching[sorting.Option](func(step multi.Step, run func() error) error {
		if step.Phase == multi.Sort {
			return nil
		}
		return run()
	})
	for i, err := range checkOrders(sorting.WithDevices((*ocl.Device)(gputest.Trusted(t))), skipSorting) {
		if !errors.Is(err, ErrMismatch) || i > 0 && !strings.Contains(err.Error(), "element 0 comes from position 0, and should come from 1") {
			t.Errorf("call %d: got the error %v", i, err)
		}
	}
}

func TestOrdersNeverCheckTheHostQuietly(t *testing.T) {
	t.Setenv(gpu.EnvDevice, "")
	defer func(best func() *gpu.Device) { gpu.Best = best }(gpu.Best)
	gpu.Best = func() *gpu.Device { return nil }
	for i, err := range checkOrders() {
		if !errors.Is(err, ocl.ErrDevice) {
			t.Errorf("call %d: got the error %v", i, err)
		}
	}
}
