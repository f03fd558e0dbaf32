package host

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/sort/host/quick"
	"github.com/blocksort/blocksort/internal/sort/input"
	"github.com/blocksort/blocksort/internal/sort/key"
	"github.com/blocksort/blocksort/internal/workers"
)

// BenchmarkSets times the quicksort on one thread, on each realistic set and with each instruction set. It runs bench/vqsort.cc
// on the same keys, which must be on PATH. BLOCKSORT_CORPUS names the folder that bench/corpus made.
func BenchmarkSets(b *testing.B) {
	for _, set := range input.Sets {
		if set.Has(key.OrderOf[float64](false)) {
			benchmarkSet[float64](b, set)
			benchmarkSet[float32](b, set)
		} else {
			benchmarkSet[uint64](b, set)
			benchmarkSet[uint32](b, set)
		}
	}
}

func benchmarkSet[K key.Key](b *testing.B, set input.Set) {
	const n = 1 << 24
	if !set.Has(key.OrderOf[K](false)) {
		return
	}
	b.Run(fmt.Sprintf("%s/%T", set.Name, K(0)), func(b *testing.B) {
		source, err := input.MakeSet[K](set, n, os.DirFS(os.Getenv("BLOCKSORT_CORPUS")))
		if err != nil {
			b.Fatal(err)
		}
		for form := range quick.Forms {
			if quick.Vectorized() {
				b.Run(form+"/ours", func(b *testing.B) { benchmarkOneThread(b, source) })
				b.Run(form+"/vqsort", func(b *testing.B) { benchmarkVQSort(b, source, form) })
			}
		}
	})
}

func benchmarkOneThread[K key.Key](b *testing.B, source []K) {
	job, keys := Job{Workers: workers.NewTeam(b.Context(), 1)}, slices.Clone(source)
	for b.Loop() {
		b.StopTimer()
		copy(keys, source)
		b.StartTimer()
		if err := Sort(job, keys); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(keys)), "ns/key")
	if !slices.IsSorted(keys) {
		b.Error("wrong order")
	}
}

func benchmarkVQSort[K key.Key](b *testing.B, keys []K, form string) {
	file := filepath.Join(b.TempDir(), "keys")
	if err := os.WriteFile(file, gpu.Bytes(keys), 0o666); err != nil {
		b.Fatal(err)
	}
	var seconds []float64
	for b.Loop() {
		output, err := exec.CommandContext(b.Context(), "vqsort", fmt.Sprintf("%T", K(0)), file, form).Output()
		if err := cmp.Or(err, json.Unmarshal(output, &seconds)); err != nil {
			b.Fatal(err)
		}
	}
	slices.Sort(seconds)
	b.ReportMetric(1e9*seconds[len(seconds)/2]/float64(len(keys)), "ns/key")
}
