package verify

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/sort/config"
	"github.com/blocksort/blocksort/internal/sort/device"
	"github.com/blocksort/blocksort/ocl"
	"github.com/blocksort/blocksort/sorting"
)

// Argsort compares the result of [sorting.Argsort] with that of [slices.SortStableFunc]. It runs where [Sort] does, and has
// the same errors.
func Argsort[K sorting.Key](keys []K, opts ...sorting.Option) error {
	opts, c, err := optionsToVerify(len(keys), opts)
	if err != nil {
		return err
	}
	got, err := sorting.Argsort(keys, opts...)
	if err != nil {
		return err
	}
	return compareOrders(got, stableOrder(len(keys), c, func(a, b int) int { return cmp.Compare(keys[a], keys[b]) }))
}

// TopK compares the result of [sorting.TopK] with that of [slices.SortStableFunc]. On a device that has room for all the
// keys, it then does the same for [sorting.TopKBuffer]. It runs where [Sort] does, and has the same errors.
func TopK[K sorting.Key](keys []K, k int, opts ...sorting.Option) error {
	opts, c, err := optionsToVerify(len(keys), opts)
	if err != nil {
		return err
	}
	order := stableOrder(len(keys), c, func(a, b int) int { return cmp.Compare(keys[a], keys[b]) })
	got, err := sorting.TopK(keys, k, opts...)
	if err != nil {
		return err
	}
	want := order[:min(k, len(keys))]
	if err := compareOrders(got, want); err != nil || c.Choice.Host {
		return err
	}
	return checkTopOfBuffer((*ocl.Device)(c.Choice.Devices[0]), keys, want, opts)
}

// checkTopOfBuffer uploads keys, and compares their top with want. A lack of room is no error, since sorting.TopK takes
// more keys than a buffer can.
func checkTopOfBuffer[K sorting.Key](d *ocl.Device, keys []K, want []int, opts []sorting.Option) error {
	var got []int
	buffer, err := ocl.Upload(d, keys)
	if err == nil {
		defer buffer.Close()
		got, err = sorting.TopKBuffer(buffer, len(want), opts...)
	}
	overOwnLimit := errors.Is(err, sorting.ErrOption) // sorting.TopK has accepted all the other options
	if overOwnLimit || errors.Is(err, gpu.ErrNoMemory) || errors.Is(err, device.ErrTooLong) {
		return nil
	}
	if err != nil {
		return err
	}
	if err := compareOrders(got, want); err != nil {
		return fmt.Errorf("%w, with the keys in a buffer", err)
	}
	return nil
}

// Strings compares the result of [sorting.ArgsortStrings], and that of [sorting.SortStrings] on a copy of keys, with that of
// [slices.SortStableFunc]. It runs where [Sort] does, and has the same errors.
func Strings[S ~string | ~[]byte](keys []S, opts ...sorting.Option) error {
	opts, c, err := optionsToVerify(len(keys), opts)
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
	want := stableOrder(len(keys), c, func(a, b int) int { return strings.Compare(texts[a], texts[b]) })
	if err := compareOrders(got, want); err != nil {
		return err
	}

	sorted := slices.Clone(keys)
	if err := sorting.SortStrings(sorted, opts...); err != nil {
		return err
	}
	for i, from := range want {
		if string(sorted[i]) != texts[from] {
			return fmt.Errorf("%w: sorted string %d should be the one from position %d", ErrMismatch, i, from)
		}
	}
	return nil
}

// Columns compares the result of [sorting.ArgsortColumns] with that of [slices.SortStableFunc] with compare. That function
// must compare the rows at two positions by all the columns, each in its own direction. Columns runs where [Sort] does, and
// has the same errors.
func Columns(columns []sorting.Column, compare func(a, b int) int, opts ...sorting.Option) error {
	if compare == nil {
		return fmt.Errorf("%w: the comparison is nil", sorting.ErrArgument)
	}
	opts, c, err := optionsToVerify(0, opts) // only segments need the length, and those are refused
	if err != nil {
		return err
	}
	got, err := sorting.ArgsortColumns(columns, opts...)
	if err != nil {
		return err
	}
	return compareOrders(got, stableOrder(len(got), c, compare))
}

// stableOrder returns the positions of n elements in the order that a stable sort with these settings must give.
func stableOrder(n int, c *config.Config, compare func(a, b int) int) []int {
	order := make([]int, n)
	for i := range order {
		order[i] = i
	}
	for start, end := range c.Segments.All(n) {
		slices.SortStableFunc(order[start:end], func(a, b int) int {
			if c.Descending {
				a, b = b, a
			}
			return compare(a, b)
		})
	}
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
