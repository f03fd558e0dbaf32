package host

import (
	"context"
	"errors"
	"slices"
	"strings"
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

func TestAStaircaseOfStrings(t *testing.T) {
	for _, step := range []int{1, 7, 100} {
		rows, want := tabletest.Of(300, tabletest.Strings(tabletest.Staircase(300, step)))
		wantOrder(t, 1, rows, want)
	}
}

func TestACommonPrefixTakesNoRounds(t *testing.T) {
	const n, shared = 1000, 10_000
	keys := input.AwkwardStrings(n, 0, 1)
	for i := range keys {
		keys[i] = strings.Repeat("ab"[i%2:][:1], shared) + keys[i]
	}
	rows, want := tabletest.Of(n, tabletest.Strings(keys))
	load, loaded := rows.Fields[0].Load, 0
	rows.Fields[0].Load = func(codes []uint64, rows []int, depth int) {
		loaded += len(rows)
		load(codes, rows, depth)
	}
	if wantOrder(t, 1, rows, want); loaded > 8*n {
		t.Errorf("%d codes were loaded for %d rows", loaded, n)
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
