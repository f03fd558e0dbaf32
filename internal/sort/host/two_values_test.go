package host

import (
	"math"
	"slices"
	"testing"

	"github.com/blocksort/blocksort/internal/sort/key"
	"github.com/blocksort/blocksort/internal/workers"
)

func TestTwoValuesAreCounted(t *testing.T) {
	twoValues[uint8](t, 200, 3, 7)
	twoValues[int16](t, 5, -5, 0)
	twoValues[float32](t, 1, float32(math.NaN()), 2)
	twoValues[float64](t, -1, -2, 0)
}

func twoValues[K key.Key](t *testing.T, a, b, third K) {
	for i, n := range []int{shortLen, shortLen + 1, 2*workers.MinElements + 3, 2*workers.MinElements + 4} {
		job, keys := Job{Workers: workers.NewTeam(t.Context(), 2), Descending: i%2 == 1}, slices.Repeat([]K{a}, n)
		for at := 1; at < n; at += 2 + i {
			keys[at] = b
		}
		if got := slices.Clone(keys); !sortTwoValues(job, got) || !InOrder(got, job.Descending) {
			t.Errorf("%d of %T were not sorted by counting", n, a)
		}
		wantStable(t, job, keys)
		for _, at := range []int{2, n / 3, n - 1} {
			mixed := slices.Clone(keys)
			mixed[at] = third
			if got := slices.Clone(mixed); sortTwoValues(job, got) || slices.Compare(got, mixed) != 0 {
				t.Errorf("%d of %T were touched, with a third value at %d", n, a, at)
			}
		}
	}
}
