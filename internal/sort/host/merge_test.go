package host

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/sort/input"
	"github.com/blocksort/blocksort/internal/sort/key"
	"github.com/blocksort/blocksort/internal/workers"
)

// checkMerge cuts the data into runs at random, and holds their merge against a stable sort of the whole.
func checkMerge[K key.Key, V any](t *testing.T, keys []K, runs int, descending bool) {
	t.Helper()
	random, n := rand.New(rand.NewPCG(uint64(len(keys)), uint64(runs))), len(keys)
	job, values := Job{Workers: workers.NewTeam(t.Context(), 2), Descending: descending}, make([]V, n)
	for i := range gpu.Bytes(values) {
		gpu.Bytes(values)[i] = byte(random.Uint32())
	}
	bounds := []int{0, n}
	for range runs - 1 {
		bounds = append(bounds, random.IntN(n+1))
	}
	slices.Sort(bounds)

	l := Layout{key.OrderOf[K](descending), gpu.SizeOf[V]()}
	sorted := func(start, end int) Entries {
		k, v := slices.Clone(keys[start:end]), slices.Clone(values[start:end])
		if err := SortPairs(job, k, v); err != nil {
			t.Fatal(err)
		}
		return Entries{gpu.Bytes(k), gpu.Bytes(v)}
	}
	var sortedRuns []Entries
	for r := range runs {
		sortedRuns = append(sortedRuns, sorted(bounds[r], bounds[r+1]))
	}
	got, want := l.Make(n), sorted(0, n)
	l.Merge(job.Workers, got, sortedRuns)
	if !bytes.Equal(got.Keys, want.Keys) || !bytes.Equal(got.Values, want.Values) {
		t.Errorf("%d of %T with %T in %d runs, descending %t: wrong result", n, keys, values, runs, descending)
	}
}

func TestMerge(t *testing.T) {
	shapes := [][2]int{{0, 1}, {3, 8}, {1000, 1}, {5000, 3}, {150_000, 7}, {200_000, 600}}
	if testing.Short() {
		shapes = shapes[:5]
	}
	for i, d := range input.Distributions {
		t.Run(d.Name, func(t *testing.T) {
			for _, shape := range shapes {
				n, runs, descending := shape[0], shape[1], i%2 == 1
				checkMerge[uint64, struct{}](t, input.Make[uint64](d, n, 1), runs, descending)
				checkMerge[int32, uint64](t, input.Make[int32](d, n, 2), runs, !descending)
				checkMerge[int8, [3]byte](t, input.Make[int8](d, n/10, 3), runs, descending)
				checkMerge[uint16, uint32](t, input.Make[uint16](d, n/10, 4), runs, descending)
				checkMerge[float32, struct{}](t, input.Make[float32](d, n/10, 5), runs, descending)
			}
		})
	}
}

func TestMergeTiesEqualFloats(t *testing.T) {
	special := []float64{math.NaN(), -math.NaN(), 0, math.Copysign(0, -1), math.Inf(1), math.Inf(-1), 1}
	var keys []float64
	for _, pick := range input.Make[uint16](input.Uniform, 5000, 1) {
		keys = append(keys, special[int(pick)%len(special)])
	}
	checkMerge[float64, uint32](t, keys, 5, false)
	checkMerge[float64, uint32](t, keys, 5, true)
}

// Each window costs a search of every run, so tiny windows would make the time grow with the number of runs.
func TestMergeFillsItsWindows(t *testing.T) {
	const runs, length, capacity = 128, 2048, 128 * leastPerRun
	l := Layout{Order: key.OrderOf[uint32](false)}
	m := merger[uint32]{l, coderOf[uint32](l)}
	for _, d := range input.Distributions {
		var sortedRuns []Entries
		for run := range slices.Chunk(input.Make[uint32](d, runs*length, 1), length) {
			slices.Sort(run)
			sortedRuns = append(sortedRuns, Entries{Keys: gpu.Bytes(run)})
		}
		total := 0
		for _, count := range m.nextWindow(sortedRuns, runs*length, capacity) {
			total += count
		}
		if total < capacity/4 || total > capacity {
			t.Errorf("%s: a window for %d elements gets %d", d.Name, capacity, total)
		}
	}
}

// BenchmarkMerge gives the costs in the model by which package sorting chooses between the host and a GPU that is too
// small for the data. One run stands for the sort that the merge competes with.
func BenchmarkMerge(b *testing.B) {
	b.Run("uint32", benchmarkMerge[uint32, struct{}])
	b.Run("uint64", benchmarkMerge[uint64, struct{}])
	b.Run("uint64-pairs", benchmarkMerge[uint64, uint32])
}

func benchmarkMerge[K key.Key, V any](b *testing.B) {
	const n = 1 << 25
	job, l := Job{Workers: workers.NewTeam(b.Context(), 1)}, Layout{key.OrderOf[K](false), gpu.SizeOf[V]()}
	for _, runs := range []int{1, 32, 1024} {
		b.Run(fmt.Sprint(runs), func(b *testing.B) {
			keys, values, dst := input.Make[K](input.Uniform, n, 0), make([]V, n), l.Make(n)
			var sortedRuns []Entries
			for start := 0; start < n && runs > 1; start += n / runs {
				k, v := keys[start:][:n/runs], values[start:][:n/runs]
				_ = SortPairs(job, k, v) // fails only by cancellation
				sortedRuns = append(sortedRuns, Entries{gpu.Bytes(k), gpu.Bytes(v)})
			}
			once := func() {
				if runs > 1 {
					l.Merge(job.Workers, dst, sortedRuns)
				} else {
					copy(gpu.Elements[K](dst.Keys), keys)
					_ = SortPairs(job, gpu.Elements[K](dst.Keys), values)
				}
			}
			once()
			runtime.GC() // so that the timed runs get memory that the system has mapped already
			for b.Loop() {
				once()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N)/n, "ns/key")
			if slices.Sort(keys); !slices.Equal(gpu.Elements[K](dst.Keys), keys) {
				b.Fatal("the keys are wrong")
			}
		})
	}
}
