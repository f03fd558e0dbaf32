package host

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"github.com/blocksort/blocksort/internal/gpu/gputest"
	"github.com/blocksort/blocksort/internal/sort/input"
	"github.com/blocksort/blocksort/internal/sort/table"
	"github.com/blocksort/blocksort/internal/sort/table/tabletest"
	"github.com/blocksort/blocksort/internal/workers"
)

func wantOrder(t rapid.TB, threads int, rows table.Table, want []int) {
	t.Helper()
	if got, err := SortTable(workers.NewTeam(context.Background(), threads), rows, nil); err != nil || !slices.Equal(got, want) {
		t.Fatalf("%d rows of %d fields: wrong order, or error %v", rows.Len, len(rows.Fields), err)
	}
}

func TestShortTables(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.OneOf(rapid.IntRange(0, 600), rapid.Just(2*cachedRows)).Draw(t, "rows")
		shared := rapid.SampledFrom([]int{0, 5, 7, 8, 14, 100, 10_000}).Draw(t, "shared")
		rows, want := tabletest.Random(n, shared, rapid.Uint64().Draw(t, "seed"))
		wantOrder(t, 1, rows, want)
	})
}

// These have ties that are too long for one thread.
func TestLongTables(t *testing.T) {
	const n = 5 * workers.MinElements
	seeds := 5
	if gputest.Full() {
		seeds = 100
	}
	for seed := range seeds {
		rows, want := tabletest.Random(n, 20, uint64(seed))
		wantOrder(t, 1+seed%3, rows, want)
	}
	keys := input.AwkwardStrings(n, 3, 1)
	for i := range keys[1:] {
		keys[i] = strings.Repeat("shared", 30+oneIf(i%2 == 0)) + keys[i]
	}
	rows, want := tabletest.Of(n, tabletest.Strings(keys).Descending())
	wantOrder(t, 2, rows, want)
}

// countLoads counts the codes that are loaded from a table's first field.
func countLoads(rows table.Table) *atomic.Int64 {
	load, loaded := rows.Fields[0].Load, new(atomic.Int64)
	rows.Fields[0].Load = func(codes []uint64, rows []int, depth int) {
		loaded.Add(int64(len(rows)))
		load(codes, rows, depth)
	}
	return loaded
}

// nearCopies returns copies of a text, each with one byte changed or with its end cut off.
func nearCopies(n, length int) []string {
	random, text := rand.New(rand.NewPCG(1, 0)), strings.Repeat("\x00b", length/2)
	copies := make([]string, 2*length)
	for i := range copies {
		at := random.IntN(length)
		copies[i] = text[:at] + []string{"", "a" + text[at+1:], "c" + text[at+1:]}[random.IntN(3)]
	}
	keys := make([]string, n)
	for i := range keys {
		keys[i] = copies[random.IntN(len(copies))]
	}
	return keys
}

// Rounds that read only the next few bytes would load each of these strings a hundred times or more.
func TestStringsThatDifferOneByOneTakeFewRounds(t *testing.T) {
	const mostLoadsPerRow = 30
	for name, keys := range map[string][]string{
		"short steps":                  tabletest.Staircase(2000, 1),
		"long steps":                   tabletest.Staircase(300, 100),
		"steps beyond the pivot's end": tabletest.Staircase(60, longestPivot/16),
		"near copies":                  nearCopies(1000, 2000),
		"a long tie of near copies":    nearCopies(3*workers.MinElements, 1400),
	} {
		t.Run(name, func(t *testing.T) {
			n, parities := len(keys), make([]int8, len(keys))
			for i := range parities {
				parities[i] = int8(i % 2)
			}
			for _, column := range []tabletest.Column{tabletest.Strings(keys), tabletest.Strings(keys).Descending()} {
				rows, want := tabletest.Of(n, column, tabletest.Numbers(parities))
				loaded := countLoads(rows)
				if wantOrder(t, 2, rows, want); loaded.Load() > int64(mostLoadsPerRow*n) {
					t.Errorf("%d codes were loaded for %d rows", loaded.Load(), n)
				}
			}
		})
	}
}

func TestACommonPrefixTakesNoRounds(t *testing.T) {
	const n, shared = 1000, 10_000
	keys := input.AwkwardStrings(n, 0, 1)
	for i := range keys {
		keys[i] = strings.Repeat("ab"[i%2:][:1], shared) + keys[i]
	}
	rows, want := tabletest.Of(n, tabletest.Strings(keys))
	loaded := countLoads(rows)
	if wantOrder(t, 1, rows, want); loaded.Load() > 8*n {
		t.Errorf("%d codes were loaded for %d rows", loaded.Load(), n)
	}
}

func TestCancellationEndsATableSort(t *testing.T) {
	rows, _ := tabletest.Of(4*workers.MinElements, tabletest.Strings(input.AwkwardStrings(4*workers.MinElements, 20, 1)))
	for checks := range int64(6) {
		ctx := &countdown{Context: t.Context()}
		ctx.left.Store(4 * checks)
		if order, err := SortTable(workers.NewTeam(ctx, 2), rows, nil); order != nil || !errors.Is(err, context.Canceled) {
			t.Errorf("after %d checks: %d rows, and the error %v", 4*checks, len(order), err)
		}
	}
}
