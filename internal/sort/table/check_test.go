package table

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/blocksort/blocksort/internal/workers"
)

func TestIsOrderFindsEverySwapAndRepeat(t *testing.T) {
	const n = 3 * batchLen
	random := rand.New(rand.NewPCG(1, 2))
	texts, numbers, rows := make([]string, n), make([]int8, n), make([]int, n)
	for i := range n {
		texts[i], numbers[i], rows[i] = strings.Repeat("\x00", random.IntN(2*codeBytes)), int8(random.IntN(4)-2), i
	}
	slices.SortStableFunc(rows, func(a, b int) int {
		return cmp.Or(cmp.Compare(texts[b], texts[a]), cmp.Compare(numbers[a], numbers[b]))
	})
	table, team := Table{n, []Field{Strings(texts), Numbers(numbers)}}, workers.NewTeam(t.Context(), 2)
	table.Fields[0].Descending = true
	if !table.IsOrder(team, rows) {
		t.Fatal("the right order is refused")
	}
	for i := 1; i < n; i++ {
		swapped, repeated := slices.Clone(rows), slices.Clone(rows)
		swapped[i-1], swapped[i], repeated[i] = rows[i], rows[i-1], rows[i-1]
		if table.IsOrder(team, swapped) || table.IsOrder(team, repeated) {
			t.Errorf("a mistake at %d is missed", i)
		}
	}
}
