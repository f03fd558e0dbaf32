package host

import (
	"context"
	"errors"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/blocksort/blocksort/internal/sort/input"
	"github.com/blocksort/blocksort/internal/sort/key"
	"github.com/blocksort/blocksort/internal/workers"
)

func TestTop(t *testing.T) {
	for _, test := range []func(*rapid.T){top[uint8], top[int16], top[float32], top[int64], top[float64]} {
		rapid.Check(t, test)
	}
}

func top[K key.Key](t *rapid.T) {
	n := rapid.IntRange(0, 3000).Draw(t, "length")
	keys := input.Make[K](rapid.SampledFrom(input.Distributions).Draw(t, "distribution"), n, 1)
	if every := rapid.IntRange(0, 100).Draw(t, "odd floats"); every > 0 && key.OrderOf[K](false).Float {
		for i := 0; i < n; i += every {
			keys[i] = K(oddFloats[i/every%len(oddFloats)])
		}
	}
	job := Job{Workers: workers.NewTeam(t.Context(), 1), Descending: rapid.Bool().Draw(t, "descending")}
	wantTop(t, job, keys, rapid.IntRange(0, n).Draw(t, "k"))
}

// wantTop holds Top against a whole sort, which other tests hold against slices.SortStableFunc.
func wantTop[K key.Key](t rapid.TB, j Job, keys []K, k int) {
	want, _ := SortWithPositions(j, slices.Clone(keys))
	if got, err := Top(j, keys, k); err != nil || !slices.Equal(got, want[:k]) {
		t.Fatalf("the first %d of %d of %T are wrong, or error %v", k, len(keys), keys, err)
	}
}

func TestTopOnSeveralThreads(t *testing.T) {
	const n = 8*workers.MinElements + 3
	for i, d := range input.Distributions {
		job := Job{Workers: workers.NewTeam(t.Context(), 2), Descending: i%2 == 1}
		wantTop(t, job, input.Make[int32](d, n, 1), []int{1, 100, n / 9}[i%3])
	}
}

func TestCancellationEndsTop(t *testing.T) {
	keys := input.Make[int32](input.Uniform, 8*workers.MinElements, 1)
	for checks := range int64(10) {
		ctx := &countdown{Context: t.Context()}
		ctx.left.Store(checks)
		if _, err := Top(Job{Workers: workers.NewTeam(ctx, 2)}, keys, 100); !errors.Is(err, context.Canceled) {
			t.Errorf("after %d checks: the error %v", checks, err)
		}
	}
}
