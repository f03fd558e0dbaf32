package host

import (
	"context"
	"errors"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/blocksort/blocksort/internal/sort/input"
	"github.com/blocksort/blocksort/internal/workers"
)

func TestReversedKeysAreFlippedInPlace(t *testing.T) {
	for _, descending := range []bool{false, true} {
		keys, job := make([]int, 2*shortLen), Job{Workers: workers.NewTeam(t.Context(), 1), Descending: descending}
		allocations := testing.AllocsPerRun(1, func() {
			for i := range keys {
				keys[i] = i / 2
			}
			if !descending {
				slices.Reverse(keys)
			}
			if err := Sort(job, keys); err != nil || !InOrder(keys, descending) {
				t.Errorf("wrong order, or error %v", err)
			}
		})
		if allocations > 0 {
			t.Errorf("descending %t: %v allocations", descending, allocations)
		}
	}
}

// withOutliers draws keys that rise or fall, with some others inserted at random places.
func withOutliers(t *rapid.T, least, most int) []float64 {
	keys := slices.Sorted(slices.Values(append(input.Make[float64](input.Uniform, shortLen, 1), oddFloats...)))
	if rapid.Bool().Draw(t, "falling") {
		slices.Reverse(keys)
	}
	for _, outlier := range rapid.SliceOfN(rapid.SampledFrom(oddFloats), least, most).Draw(t, "outliers") {
		keys = slices.Insert(keys, rapid.OneOf(rapid.IntRange(0, len(keys)), rapid.Just(len(keys))).Draw(t, "at"), outlier)
	}
	return keys
}

func TestFewOutliersNeedNoRadixSort(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		job := Job{Workers: workers.NewTeam(t.Context(), 1), Descending: rapid.Bool().Draw(t, "descending")}
		keys := withOutliers(t, 0, mostContrarySteps)
		if !sortNearlySorted(job, slices.Clone(keys)) {
			t.Error("too many outliers")
		}
		wantStable(t, job, keys)
	})
}

func TestManyOutliersAreAllPutBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		job := Job{Workers: workers.NewTeam(t.Context(), 1), Descending: rapid.Bool().Draw(t, "descending")}
		wantStable(t, job, withOutliers(t, shortLen/keysPerOutlier/4, 2*shortLen/keysPerOutlier))
	})
}

func TestUnorderedKeysAreNotSearchedForOutliers(t *testing.T) {
	keys := input.Make[uint32](input.Uniform, shortLen, 1)
	got := slices.Clone(keys)
	if sortNearlySorted(Job{Workers: workers.NewTeam(t.Context(), 1)}, got) || !slices.Equal(got, keys) {
		t.Error("the keys were touched")
	}
}

func TestCancellationKeepsTheOutliers(t *testing.T) {
	keys := input.Make[uint32](input.Uniform, 4*keysPerOutlier*shortLen, 1)
	slices.Sort(keys[:len(keys)-shortLen])
	want := slices.Sorted(slices.Values(keys))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	err := Sort(Job{Workers: workers.NewTeam(ctx, 1)}, keys)
	if slices.Sort(keys); !errors.Is(err, context.Canceled) || !slices.Equal(keys, want) {
		t.Errorf("lost keys, or the error %v", err)
	}
}

func TestRotatedKeysAreTurnedBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		job := Job{Workers: workers.NewTeam(t.Context(), 1), Descending: rapid.Bool().Draw(t, "descending")}
		keys := withOutliers(t, 0, 0)
		by := rapid.IntRange(0, len(keys)).Draw(t, "by")
		keys = slices.Concat(keys[by:], keys[:by])
		if !sortNearlySorted(job, slices.Clone(keys)) {
			t.Error("they were left to a full sort")
		}
		wantStable(t, job, keys)

		// The second run now ends after the first one starts, or before if they fall.
		keys[0], keys[len(keys)-1] = keys[len(keys)-1], keys[0]
		wantStable(t, job, keys)
	})
}
