package verify

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/blocksort/blocksort/sorting"
)

// TopK compares the result of [sorting.TopK] with that of [slices.SortStableFunc]. It runs where [Sort] does, and has the
// same errors.
func TopK[K sorting.Key](keys []K, k int, opts ...sorting.Option) error {
	opts, c, err := optionsToVerify(len(keys), opts)
	if err != nil {
		return err
	}
	got, err := sorting.TopK(keys, k, opts...)
	if err != nil {
		return err
	}
	want := stableOrder(len(keys), c.Descending, func(a, b int) int { return cmp.Compare(keys[a], keys[b]) })
	return compareOrders(got, want[:min(k, len(keys))])
}

// Strings compares the result of [sorting.ArgsortStrings] with that of [slices.SortStableFunc], and so checks the order that
// [sorting.SortStrings] finds. It runs where [Sort] does, and has the same errors.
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
	return compareOrders(got, stableOrder(len(keys), c.Descending, func(a, b int) int { return strings.Compare(texts[a], texts[b]) }))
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
	return compareOrders(got, stableOrder(len(got), c.Descending, compare))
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
