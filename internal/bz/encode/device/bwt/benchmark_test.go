package bwt

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/bz/reference"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
)

// corpusTexts returns the texts of up to 32 blocks of a file in the folder that BLOCKSORT_CORPUS names.
func corpusTexts(tb testing.TB, name string) (texts [][]byte) {
	data, err := os.ReadFile(filepath.Join(os.Getenv("BLOCKSORT_CORPUS"), name))
	if err != nil {
		tb.Fatal(err)
	}
	var size, overhang int
	for ; len(data) > 0 && len(texts) < 32; data = data[size:] {
		size, overhang = reference.NextCut(data, 9, overhang)
		text, _ := reference.CollapseRuns(data[:size], math.MaxInt)
		texts = append(texts, text)
	}
	return texts
}

// benchmarkSort sorts a batch of so many blocks, which repeat the texts. It reports each kernel's time for a GB of text.
func benchmarkSort(b *testing.B, tuned tuning, texts [][]byte, blocks int) {
	d := gputest.Device(b)
	var batch [][]byte
	size := 0
	for i := range blocks {
		batch = append(batch, texts[i%len(texts)])
		size += len(batch[i])
	}
	u := newUpload(b, d, batch)
	b.SetBytes(int64(size))
	repetitive := repetitiveOf(b, tuned, u)
	for b.Loop() {
		if err := tuned.sort(b.Context(), u.queue, u.Batch); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(len(repetitive)), "repetitive")

	stop := d.Profile()
	profiled := d.Queue()
	_ = tuned.sort(b.Context(), profiled, u.Batch) // the queue keeps its error
	if err := profiled.Close(); err != nil {
		b.Fatal(err)
	}
	for _, timing := range stop() {
		b.ReportMetric(float64(timing.Time.Nanoseconds())*1e3/float64(size), timing.Name+"-ms/GB")
	}
	for i, text := range batch[:min(blocks, len(texts))] {
		column, origin := u.result(b, i)
		back := make([]byte, len(text))
		if reference.InverseBWT(back, column, origin); !bytes.Equal(back, text) {
			b.Errorf("block %d does not come back", i)
		}
	}
}

func BenchmarkCorpus(b *testing.B) {
	for _, name := range []string{"text", "tables", "dna", "source", "binary"} {
		b.Run(name, func(b *testing.B) {
			benchmarkSort(b, tuningOf(gputest.Device(b).Traits()), corpusTexts(b, name), 144)
		})
	}
}

func BenchmarkRepetitive(b *testing.B) {
	for _, text := range repetitiveTexts(format.MaxLength) {
		b.Run("", func(b *testing.B) { benchmarkSort(b, tuningOf(gputest.Device(b).Traits()), [][]byte{text}, 48) })
	}
}
