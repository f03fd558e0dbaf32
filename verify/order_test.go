package verify

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
	"github.com/blocksort/blocksort/internal/sort/config"
	"github.com/blocksort/blocksort/internal/sort/input"
	"github.com/blocksort/blocksort/internal/sort/multi"
	"github.com/blocksort/blocksort/ocl"
	"github.com/blocksort/blocksort/sorting"
)

func ExampleArgsort() {
	// Leave out HostOnly to check the best GPU.
	fmt.Println(Argsort([]float32{2, -1, 2, 0}, sorting.HostOnly(), sorting.WithSegmentWidth(2)))
	// Output: <nil>
}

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
		Argsort(keys, opts...),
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

// skippingSortsAfter returns an option under which a device makes only so many sorts, and reports success for the rest.
func skippingSortsAfter(sorts int) sorting.Option {
	return config.Watching[sorting.Option](func(step multi.Step, run func() error) error {
		if step.Phase != multi.Sort {
			return run()
		}
		if sorts--; sorts < 0 {
			return nil
		}
		return run()
	})
}

// zeroingAfterUpload returns an option that clears a key once it has been uploaded. Whatever reads the keys later then
// disagrees with whatever read them earlier.
func zeroingAfterUpload(key *int32) sorting.Option {
	return config.Watching[sorting.Option](func(step multi.Step, run func() error) error {
		err := run()
		if step.Phase == multi.Upload {
			*key = 0
		}
		return err
	})
}

func TestWrongOrdersAreMismatches(t *testing.T) {
	onDevice := sorting.WithDevices((*ocl.Device)(gputest.Trusted(t)))
	keys, texts := []int32{2, 1, 2, 3}, []string{"b", "", "b", "c"}
	columns, compare := []sorting.Column{sorting.NumberColumn(keys)}, func(a, b int) int { return cmp.Compare(keys[a], keys[b]) }
	topKeys, argsortKeys := slices.Clone(keys), slices.Clone(keys)
	const unsorted = "element 0 comes from position 0, and should come from 1"
	for _, c := range []struct {
		call string
		err  error
		want string
	}{
		{"TopK", TopK(keys, 3, onDevice, skippingSortsAfter(0)), "0 positions, and should be 3"},
		{"ArgsortStrings", Strings(texts, onDevice, skippingSortsAfter(0)), unsorted},
		{"SortStrings", Strings(texts, onDevice, skippingSortsAfter(1)), "sorted string 0 should be the one from position 1"},
		{"ArgsortColumns", Columns(columns, compare, onDevice, skippingSortsAfter(0)), unsorted},
		{"TopKBuffer", TopK(topKeys, 3, onDevice, zeroingAfterUpload(&topKeys[0])), unsorted + ", with the keys in a buffer"},
		{"Argsort", Argsort(argsortKeys, onDevice, zeroingAfterUpload(&argsortKeys[0])), "from position 1, and should come from 0"},
	} {
		if !errors.Is(c.err, ErrMismatch) || !strings.Contains(c.err.Error(), c.want) {
			t.Errorf("%s: got the error %v, want a mismatch with %q", c.call, c.err, c.want)
		}
	}
}

func TestTopKTakesKeysThatFitNoBuffer(t *testing.T) {
	d, keys := gputest.Trusted(t), input.Make[int32](input.Uniform, 1<<16, 1)
	onDevice := sorting.WithDevices((*ocl.Device)(d))
	d.SetBudget(int64(len(gpu.Bytes(keys))) / 2)
	if err := errors.Join(TopK(keys, 3, onDevice), TopK(keys[:0], 3, onDevice), TopK(keys, 0, onDevice)); err != nil {
		t.Error(err)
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
