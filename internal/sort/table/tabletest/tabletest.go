// Package tabletest makes tables for tests, together with the order that slices.SortStableFunc gives their rows.
package tabletest

import (
	"bytes"
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/blocksort/blocksort/internal/sort/input"
	"github.com/blocksort/blocksort/internal/sort/key"
	"github.com/blocksort/blocksort/internal/sort/table"
)

// A Column is the fields of a column, and the plain comparison of two of its rows.
type Column struct {
	Fields  []table.Field
	Compare func(a, b int) int
}

// Strings returns a column of strings.
func Strings(keys []string) Column {
	return Column{[]table.Field{table.Strings(keys)}, func(a, b int) int { return strings.Compare(keys[a], keys[b]) }}
}

// Descending returns the column in the other direction.
func (c Column) Descending() Column {
	fields := slices.Clone(c.Fields)
	for i := range fields {
		fields[i].Descending = true
	}
	return Column{fields, func(a, b int) int { return c.Compare(b, a) }}
}

// Of returns a table of n rows, and the order of its rows.
func Of(n int, columns ...Column) (t table.Table, order []int) {
	t.Len, order = n, make([]int, n)
	for _, column := range columns {
		t.Fields = append(t.Fields, column.Fields...)
	}
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int {
		for _, column := range columns {
			if c := column.Compare(a, b); c != 0 {
				return c
			}
		}
		return 0
	})
	return t, order
}

// Random is Of for one to four columns of random types and directions. Their strings share up to so many bytes.
func Random(n, shared int, seed uint64) (table.Table, []int) {
	r := rand.New(rand.NewPCG(seed, 0))
	columns := make([]Column, 1+r.IntN(4))
	for i := range columns {
		columns[i] = randomColumn(r, n, shared)
		if r.IntN(2) == 0 {
			columns[i] = columns[i].Descending()
		}
	}
	return Of(n, columns...)
}

func randomColumn(r *rand.Rand, n, shared int) Column {
	switch r.IntN(9) {
	case 0:
		return Numbers(tied(r, n, func() int8 { return int8(edgy(r)) }))
	case 1:
		return Numbers(tied(r, n, func() uint64 { return edgy(r) }))
	case 2:
		return Numbers(tied(r, n, func() int64 { return int64(edgy(r)) >> r.IntN(64) }))
	case 3:
		return Numbers(tied(r, n, func() float32 { return math.Float32frombits(uint32(edgy(r)>>32) | r.Uint32N(2)) }))
	case 4:
		keys := tied(r, n, func() (id [16]byte) {
			id[r.IntN(16)], id[r.IntN(16)] = byte(edgy(r)), byte(edgy(r))
			return id
		})
		return Column{table.Bytes16(keys), func(a, b int) int { return bytes.Compare(keys[a][:], keys[b][:]) }}
	case 5:
		zones := []*time.Location{time.UTC, time.FixedZone("east", 3600)}
		keys := tied(r, n, func() time.Time { return time.Unix(int64(edgy(r)), r.Int64N(3)*499_999_999).In(zones[r.IntN(2)]) })
		return Column{table.Times(keys), func(a, b int) int { return keys[a].Compare(keys[b]) }}
	case 6:
		keys := input.AwkwardStrings(n, r.IntN(30), r.Uint64())
		return Strings(tied(r, n, func() string { return keys[r.IntN(n)] }))
	}
	return Strings(input.AwkwardStrings(n, shared, r.Uint64()))
}

// Numbers returns a column of numbers.
func Numbers[K key.Key](keys []K) Column {
	return Column{[]table.Field{table.Numbers(keys)}, func(a, b int) int { return cmp.Compare(keys[a], keys[b]) }}
}

// tied returns n keys that have one value, a few, or many.
func tied[K any](r *rand.Rand, n int, draw func() K) []K {
	keys := make([]K, n)
	values := []int{1, 2, 5, 1 + n/10, n}[r.IntN(5)]
	for i := range keys {
		if i < values {
			keys[i] = draw()
		} else {
			keys[i] = keys[r.IntN(values)]
		}
	}
	return keys
}

// edgy draws bits that are often near the ends of a type's range, or differ from others only at the bottom.
func edgy(r *rand.Rand) uint64 {
	edges := []uint64{0, 1 << 63, 0x7f800000 << 32, 0xff800000 << 32, 0x80, r.Uint64()}
	return edges[r.IntN(len(edges))] + r.Uint64N(5) - 2
}

// Staircase returns strings of which one parts from the rest at every `step` bytes, in a random order.
func Staircase(n, step int) []string {
	keys, longest := make([]string, n), strings.Repeat("a", n*step)
	for i, steps := range rand.New(rand.NewPCG(1, 0)).Perm(n) {
		keys[i] = longest[:steps*step]
	}
	return keys
}
