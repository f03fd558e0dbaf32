package primitive

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
)

func TestScan(t *testing.T) {
	d := gputest.Device(t)
	counts := []int{0, 1, scanStep - 1, scanStep, scanStep + 1, 3*scanStep + 7}
	if !gputest.Simulated() {
		counts = append(counts, scanMostChunks*scanStep, scanMostChunks*scanStep+1, 1_000_003)
	}
	for _, count := range counts {
		random := rand.New(rand.NewPCG(1, uint64(count)))
		words, want := make([]uint32, count), make([]uint32, count)
		var sum uint32
		for i := range words {
			words[i], want[i] = random.Uint32(), sum
			sum += words[i]
		}

		buffers, err := d.Account(0).Alloc(t.Context(), 4*int64(count), ScanScratch)
		if err != nil {
			t.Fatal(err)
		}
		q := d.Queue()
		q.Write(buffers[0], 0, gpu.Bytes(words))
		Scan(q, buffers[0], count, buffers[1])
		_ = q.Read(gpu.Bytes(words), buffers[0], 0)
		if err := q.Close(); err != nil || !slices.Equal(words, want) {
			t.Errorf("%d words: wrong sums, or error %v", count, err)
		}
		buffers.Release()
	}
}

func TestCompilesForGPUs(t *testing.T) {
	gputest.CompileForGPUs(t, func(gpu.Traits) []gpu.Source { return []gpu.Source{ScanSource} })
}
