package selftest

import (
	"bytes"
	"cmp"

	"github.com/blocksort/blocksort/internal/sort/input"
	"github.com/blocksort/blocksort/sorting"
	"github.com/blocksort/blocksort/verify"
)

// orderCases check top-k, strings and columns.
func orderCases(seed uint64) []sortCase {
	const sharedBytes = 300
	distinct, few := input.Make[int32](input.Uniform, sortLength, seed), input.Make[int8](input.Uniform, sortLength, seed)
	strings := input.AwkwardStrings(sortLength, sharedBytes, seed)
	ids := make([][16]byte, sortLength)
	for i, bits := range distinct {
		ids[i][bits&15] = byte(bits >> 30)
	}
	columns := []sorting.Column{sorting.StringColumn(strings), sorting.Bytes16Column(ids).Descending(), sorting.NumberColumn(few)}
	compare := func(a, b int) int {
		return cmp.Or(cmp.Compare(strings[a], strings[b]), bytes.Compare(ids[b][:], ids[a][:]), cmp.Compare(few[a], few[b]))
	}

	descending := []sorting.Option{sorting.Descending()}
	checkStrings := func(opts ...sorting.Option) error { return verify.Strings(strings, opts...) }
	const fewStrings = 1000 // so that a round counts, and does not sort
	return []sortCase{
		{"top-k", "uniform", func(opts ...sorting.Option) error { return verify.TopK(distinct, 10, opts...) }, nil},
		{"top-k", "with ties", func(opts ...sorting.Option) error { return verify.TopK(few, 1000, opts...) }, descending},
		{"strings", "ascending", checkStrings, nil},
		{"strings", "descending", checkStrings, descending},
		{"strings", "few", func(opts ...sorting.Option) error { return verify.Strings(strings[:fewStrings], opts...) }, nil},
		{"columns", "of three types", func(opts ...sorting.Option) error { return verify.Columns(columns, compare, opts...) }, nil},
	}
}
