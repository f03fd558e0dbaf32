package selftest

import (
	"bytes"
	"cmp"
	"time"

	"github.com/blocksort/blocksort/internal/sort/input"
	"github.com/blocksort/blocksort/sorting"
	"github.com/blocksort/blocksort/verify"
)

// orderCases check argsort, top-k, strings and columns.
func orderCases(seed uint64) []sortCase {
	const sharedBytes = 300
	distinct, few := input.Make[int32](input.Uniform, sortLength, seed), input.Make[int8](input.Uniform, sortLength, seed)
	strings := input.AwkwardStrings(sortLength, sharedBytes, seed)
	ids, times := make([][16]byte, sortLength), make([]time.Time, sortLength)
	for i, bits := range distinct {
		ids[i][bits&15] = byte(bits >> 30)
		times[i] = time.Unix(int64(bits>>8&3-1)<<35, int64(bits>>4&1)) // a thousand years apart, or a nanosecond
	}
	columns := []sorting.Column{
		sorting.StringColumn(strings), sorting.Bytes16Column(ids).Descending(), sorting.TimeColumn(times), sorting.NumberColumn(few),
	}
	compare := func(a, b int) int {
		return cmp.Or(
			cmp.Compare(strings[a], strings[b]), bytes.Compare(ids[b][:], ids[a][:]), times[a].Compare(times[b]), cmp.Compare(few[a], few[b]))
	}

	descending := []sorting.Option{sorting.Descending()}
	checkStrings := func(opts ...sorting.Option) error { return verify.Strings(strings, opts...) }
	const fewStrings = 1000 // so that a round counts, and does not sort
	return []sortCase{
		{"argsort", "with ties", func(opts ...sorting.Option) error { return verify.Argsort(masked(distinct, 0x0f0f0f), opts...) }, nil},
		{"argsort", "of floats", func(opts ...sorting.Option) error { return verify.Argsort(awkwardFloats(sortLength, seed), opts...) }, descending},
		{"top-k", "uniform", func(opts ...sorting.Option) error { return verify.TopK(distinct, 10, opts...) }, nil},
		{"top-k", "with ties", func(opts ...sorting.Option) error { return verify.TopK(few, 1000, opts...) }, descending},
		{"strings", "ascending", checkStrings, nil},
		{"strings", "descending", checkStrings, descending},
		{"strings", "few", func(opts ...sorting.Option) error { return verify.Strings(strings[:fewStrings], opts...) }, nil},
		{"columns", "of four types", func(opts ...sorting.Option) error { return verify.Columns(columns, compare, opts...) }, nil},
	}
}
