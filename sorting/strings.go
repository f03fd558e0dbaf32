package sorting

import (
	"github.com/blocksort/blocksort/internal/sort/host"
	"github.com/blocksort/blocksort/internal/sort/table"
)

// SortStrings sorts strings or byte slices by their bytes, as [slices.Sort] orders strings. It is stable, and moves only the
// elements of keys, never their bytes. After an error keys are as they were.
//
// Segments, an algorithm and a strategy are an [ErrOption].
func SortStrings[S ~string | ~[]byte](keys []S, opts ...Option) error {
	c, err := newPlainCall("strings", len(keys), opts)
	if err != nil {
		return err
	}
	field := table.Strings(keys)
	// Strings that are in order need no sort. As with numbers, a device that was named sorts them all the same.
	if choice, err := c.Choice.OrEnvironment(); err == nil && len(choice.Devices) == 0 && field.Texts.InOrder(c.Descending) {
		return nil
	}
	order, err := c.sortTable(table.Table{Len: len(keys), Fields: []table.Field{field}})
	if err == nil {
		host.Permute(c.workers(), keys, order)
	}
	return err
}

// ArgsortStrings returns the positions of keys in the order of [SortStrings], and leaves keys as they are.
func ArgsortStrings[S ~string | ~[]byte](keys []S, opts ...Option) ([]int, error) {
	c, err := newPlainCall("strings", len(keys), opts)
	if err != nil {
		return nil, err
	}
	return c.sortTable(table.Table{Len: len(keys), Fields: []table.Field{table.Strings(keys)}})
}
