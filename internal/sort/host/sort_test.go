package host

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
	"github.com/blocksort/blocksort/internal/sort/host/quick"
	"github.com/blocksort/blocksort/internal/sort/input"
	"github.com/blocksort/blocksort/internal/sort/key"
	"github.com/blocksort/blocksort/internal/workers"
)

// wantStable holds a sort of keys with their positions against slices.SortStableFunc.
func wantStable[K key.Key](t rapid.TB, j Job, keys []K) {
	want := make([]int, len(keys))
	for i := range want {
		want[i] = i
	}
	offsets := j.Segments
	if offsets == nil {
		offsets = []int{0, len(keys)}
	}
	for i, end := range offsets[1:] {
		slices.SortStableFunc(want[offsets[i]:end], func(a, b int) int {
			if j.Descending {
				a, b = b, a
			}
			return cmp.Compare(keys[a], keys[b])
		})
	}

	got := slices.Clone(keys)
	positions, err := SortWithPositions(j, got)
	if err != nil || !slices.Equal(positions, want) || !paired(keys, got, positions) {
		t.Fatalf("%d of %T: wrong positions or keys, or error %v", len(keys), keys, err)
	}
	for form := range quick.Forms {
		alone := slices.Clone(keys)
		if err := Sort(j, alone); err != nil || slices.Compare(alone, got) != 0 {
			t.Fatalf("%d of %T alone, in %s: wrong keys, or error %v", len(keys), keys, form, err)
		}
	}
}

// paired reports whether each key has the very bits that were at its position.
func paired[K key.Key](before, after []K, positions []int) bool {
	want := make([]K, len(before))
	for i, from := range positions {
		want[i] = before[from]
	}
	return bytes.Equal(gpu.Bytes(want), gpu.Bytes(after))
}

func TestDistributions(t *testing.T) {
	for i, test := range []func(*testing.T, int){
		distributions[uint8], distributions[int16], distributions[uint32], distributions[int64],
		distributions[uintptr], distributions[float32], distributions[float64],
	} {
		test(t, i)
	}
}

func distributions[K key.Key](t *testing.T, turn int) {
	for i, d := range input.Distributions {
		t.Run(fmt.Sprintf("%T/%s", K(0), d.Name), func(t *testing.T) {
			lengths := []int{0, 1, insertionLen, insertionLen + 1, shortLen - 1, shortLen, 5000}
			if gputest.Full() || !testing.Short() && (turn+i)%4 == 0 {
				lengths = append(lengths, 2*workers.MinElements+1, cachedLen+1)
			}
			for _, n := range lengths {
				wantStable(t, Job{Workers: workers.NewTeam(t.Context(), 1+(n+i)%3), Descending: (turn+i)%2 == 1}, input.Make[K](d, n, 1))
			}
		})
	}
}

var oddFloats = []float64{
	0, math.Copysign(0, -1), math.NaN(), -math.NaN(), math.Float64frombits(0x7ff0000000000001),
	math.Inf(1), math.Inf(-1), math.SmallestNonzeroFloat64, -math.MaxFloat64, 1, -1,
}

func TestSegmentsOfOddFloats(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		keys := rapid.SliceOfN(rapid.OneOf(rapid.SampledFrom(oddFloats), rapid.Float64()), 100, 400).Draw(t, "keys")
		cuts := rapid.SliceOfN(rapid.IntRange(0, len(keys)), 0, 4).Draw(t, "cuts")
		offsets := slices.Sorted(slices.Values(append(cuts, 0, len(keys))))
		wantStable(t, Job{workers.NewTeam(t.Context(), 2), rapid.Bool().Draw(t, "descending"), offsets}, keys)
	})
}

func TestQuicksortAndRadixSortGiveTheSameBits(t *testing.T) {
	sameBits[float32](t)
	sameBits[float64](t)
}

func sameBits[K float32 | float64](t *testing.T) {
	keys := input.Make[K](input.Uniform, 5000, 1)
	for i := 0; i < len(keys); i += 3 {
		keys[i] = K(oddFloats[i%len(oddFloats)])
	}
	for _, descending := range []bool{false, true} {
		job, want := Job{Workers: workers.NewTeam(t.Context(), 1), Descending: descending}, slices.Clone(keys)
		if err := radixSort(job, want, make([]struct{}, len(want)), false); err != nil {
			t.Fatal(err)
		}
		for form := range quick.Forms {
			got := slices.Clone(keys)
			if err := Sort(job, got); err != nil || !bytes.Equal(gpu.Bytes(got), gpu.Bytes(want)) {
				t.Errorf("%T in %s, descending %t: other bits, or error %v", keys, form, descending, err)
			}
		}
	}
}

// A countdown is a context that ends after it has been asked so many times.
type countdown struct {
	context.Context
	left atomic.Int64
}

func (c *countdown) Err() error {
	if c.left.Add(-1) < 0 {
		return context.Canceled
	}
	return nil
}

func TestCancellationKeepsPairs(t *testing.T) {
	keys := input.Make[float64](input.Uniform, 2*cachedLen, 1)
	for i := 0; i < len(keys); i += 5 {
		keys[i] = oddFloats[i%len(oddFloats)]
	}
	for checks := range int64(8) {
		ctx := &countdown{Context: t.Context()}
		ctx.left.Store(checks)
		got := slices.Clone(keys)
		positions, err := SortWithPositions(Job{Workers: workers.NewTeam(ctx, 2)}, got)
		distinct := len(slices.Compact(slices.Sorted(slices.Values(positions))))
		if !errors.Is(err, context.Canceled) || distinct != len(keys) || !paired(keys, got, positions) {
			t.Errorf("after %d checks: error %v, %d positions left, paired %t", checks, err, distinct, paired(keys, got, positions))
		}
	}
}

// Segments that are each too short to look at the context must not all be sorted after a cancellation.
func TestCancellationEndsASortOfShortSegments(t *testing.T) {
	const length, segments, checks = 100, 1000, 10
	keys, offsets := input.Make[uint32](input.Uniform, length*segments, 1), make([]int, segments+1)
	for i := range offsets {
		offsets[i] = i * length
	}
	ctx := &countdown{Context: t.Context()}
	ctx.left.Store(checks)
	err := Sort(Job{Workers: workers.NewTeam(ctx, 1), Segments: offsets}, keys)
	sorted := 0
	for segment := range slices.Chunk(keys, length) {
		sorted += oneIf(slices.IsSorted(segment))
	}
	if !errors.Is(err, context.Canceled) || sorted*length > checks*entriesPerCheck {
		t.Errorf("%d segments were sorted, and the error is %v", sorted, err)
	}
}

// Each way in which equal floats can differ, or not, at lengths for one thread and for several.
func TestEqualFloatsKeepTheirOrder(t *testing.T) {
	nan, minusZero := math.NaN(), math.Copysign(0, -1)
	for i, equal := range [][]float64{{0, nan}, {minusZero, -nan}, {0, minusZero}, {nan, -nan}, oddFloats} {
		for _, n := range []int{insertionLen, 5000, 3 * cachedLen} {
			if testing.Short() && n > cachedLen && i < 4 {
				continue
			}
			// Half of the keys are replaced. Those in the first chunk are all the same, and differ only from later ones.
			keys := input.Make[float64](input.Uniform, n, 1)
			for at := 0; at < n; at += 2 {
				keys[at] = equal[(1+at/2*oneIf(at > n/2))%len(equal)]
			}
			wantStable(t, Job{Workers: workers.NewTeam(t.Context(), 2), Descending: (i+n)%2 == 1}, keys)
		}
	}
}

func TestLongAndShortSegments(t *testing.T) {
	const n = 2 * cachedLen
	offsets := []int{0, 3, cachedLen + 9, cachedLen + 9, n - 100, n}
	wantStable(t, Job{workers.NewTeam(t.Context(), 2), true, offsets}, input.Make[float32](input.Uniform, n, 1))
}

func BenchmarkSort(b *testing.B) {
	for _, n := range []int{shortLen, 1 << 12, 1 << 16, 1 << 24} {
		b.Run(fmt.Sprint("uint32/", n), func(b *testing.B) { benchmark[uint32](b, n) })
		b.Run(fmt.Sprint("float64/", n), func(b *testing.B) { benchmark[float64](b, n) })
	}
}

func benchmark[K key.Key](b *testing.B, n int) {
	source, keys := input.Make[K](input.Uniform, n, 1), make([]K, n)
	for b.Loop() {
		copy(keys, source)
		if err := Sort(Job{Workers: workers.NewTeam(b.Context(), math.MaxInt)}, keys); err != nil {
			b.Fatal(err)
		}
	}
}
