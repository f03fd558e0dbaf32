package entropy

import (
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/blocksort/blocksort/internal/bz/encode/host"
	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
)

// BenchmarkKernels reports each kernel's milliseconds for a GB of input, on each plain file in $BLOCKSORT_CORPUS. A batch
// repeats the file's first blocks.
func BenchmarkKernels(b *testing.B) {
	files, err := os.ReadDir(os.Getenv("BLOCKSORT_CORPUS"))
	if err != nil {
		b.Skipf("BLOCKSORT_CORPUS names no folder: %v", err)
	}
	distinct, repeats := 16, 16
	if gputest.Runtime() != "gpu" {
		distinct, repeats = 2, 1
	}
	for _, file := range files {
		if file.IsDir() || filepath.Ext(file.Name()) != "" {
			continue
		}
		b.Run(file.Name(), func(b *testing.B) {
			first, size := firstBlocks(b, filepath.Join(os.Getenv("BLOCKSORT_CORPUS"), file.Name()), distinct)
			var blocks []*expectation
			for range repeats {
				blocks = append(blocks, first...)
			}
			timeKernels(b, newRig(b, blocks), size*repeats)
		})
	}
}

// firstBlocks returns up to count blocks of a file at the highest level, and the bytes that they stand for.
func firstBlocks(b *testing.B, path string, count int) (blocks []*expectation, size int) {
	file, err := os.Open(path)
	if err != nil {
		b.Fatal(err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, 2*int64(count)*format.MaxLength))
	if err != nil || len(data) == 0 {
		b.Fatalf("read %d bytes, with the error %v", len(data), err)
	}
	cutter, encoder := host.NewCutter(format.MaxLevel, 0), new(host.Encoder)
	for size < len(data) && len(blocks) < count {
		used, _ := cutter.Add(data[size:])
		size += used
		text := cutter.Take(nil).Text
		column := make([]byte, len(text))
		encoder.BWT(column, text)
		blocks = append(blocks, expect(path, column))
	}
	return blocks, size
}

func timeKernels(b *testing.B, r *rig, size int) {
	noGap := func(int) int { return 0 }
	starts, bits := r.encode(b, noGap) // builds the program
	b.SetBytes(int64(size))
	stop := r.Columns.Device().Profile()
	for b.Loop() {
		starts, bits = r.encode(b, noGap)
	}
	report := func(name string, spent time.Duration) {
		b.ReportMetric(spent.Seconds()*1e3/(float64(b.N)*float64(size)/1e9), name+"-ms/GB")
	}
	var total time.Duration
	for _, timing := range stop() {
		report(timing.Name, timing.Time)
		total += timing.Time
	}
	report("all", total)
	r.check(b, starts, bits)
}
