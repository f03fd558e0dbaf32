package verify

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/blocksort/blocksort/internal/sort/config"
	"github.com/blocksort/blocksort/ocl"
	"github.com/blocksort/blocksort/sorting"
)

// TopK compares the result of [sorting.TopK] with that of [slices.SortStableFunc]. Its place and its errors are those of [Sort].
func TopK[K sorting.Key](keys []K, k int, opts ...sorting.Option) error {
	opts, descending, err := optionsToVerify(len(keys), opts)
	if err != nil {
		return err
	}
	got, err := sorting.TopK(keys, k, opts...)
	if err != nil {
		return err
	}
	want := stableOrder(len(keys), descending, func(a, b int) int { return cmp.Compare(keys[a], keys[b]) })
	return compareOrders(got, want[:min(k, len(keys))])
}

// Strings is [TopK] for [sorting.ArgsortStrings], whose order [sorting.SortStrings] has too.
func Strings[S ~string | ~[]byte](keys []S, opts ...sorting.Option) error {
	opts, descending, err := optionsToVerify(len(keys), opts)
	if err != nil {
		return err
	}
	got, err := sorting.ArgsortStrings(keys, opts...)
	if err != nil {
		return err
	}
	texts := make([]string, len(keys))
	for i, key := range keys {
		texts[i] = string(key)
	}
	return compareOrders(got, stableOrder(len(keys), descending, func(a, b int) int { return strings.Compare(texts[a], texts[b]) }))
}

// Columns is [TopK] for [sorting.ArgsortColumns]. The reference sorts with compare, which must compare the
// rows at two positions by all the columns, each in its own direction.
func Columns(columns []sorting.Column, compare func(a, b int) int, opts ...sorting.Option) error {
	if compare == nil {
		return fmt.Errorf("%w: the comparison is nil", sorting.ErrArgument)
	}
	opts, descending, err := optionsToVerify(0, opts) // only segments need the length, and those are refused
	if err != nil {
		return err
	}
	got, err := sorting.ArgsortColumns(columns, opts...)
	if err != nil {
		return err
	}
	return compareOrders(got, stableOrder(len(got), descending, compare))
}

// optionsToVerify adds the place that is to be verified to the options, and says whether they ask for a descending order.
func optionsToVerify(length int, opts []sorting.Option) (placed []sorting.Option, descending bool, err error) {
	c, err := config.New(length, opts)
	if err != nil {
		return nil, false, err
	}
	choice, err := placeToVerify(c.Choice)
	if len(choice.Devices) == 1 { // which the options may not have named
		opts = append(slices.Clone(opts), sorting.WithDevices((*ocl.Device)(choice.Devices[0])))
	}
	return opts, c.Descending, err
}

func stableOrder(n int, descending bool, compare func(a, b int) int) []int {
	order := make([]int, n)
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int {
		if descending {
			a, b = b, a
		}
		return compare(a, b)
	})
	return order
}

func compareOrders(got, want []int) error {
	if len(got) != len(want) {
		return fmt.Errorf("%w: there are %d positions, and should be %d", ErrMismatch, len(got), len(want))
	}
	for i := range got {
		if got[i] != want[i] {
			return fmt.Errorf("%w: element %d comes from position %d, and should come from %d", ErrMismatch, i, got[i], want[i])
		}
	}
	return nil
}
