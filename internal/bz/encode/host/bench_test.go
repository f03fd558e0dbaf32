package host_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"

	dsnet "github.com/dsnet/compress/bzip2"

	"github.com/blocksort/blocksort/internal/bz/encode/host"
	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/bz/synth"
)

// benchmarkInputs returns the samples, and the corpus if BLOCKSORT_CORPUS names its folder.
func benchmarkInputs(b *testing.B) []sample {
	inputs := samples(4 * format.MaxLength)
	if folder := os.Getenv("BLOCKSORT_CORPUS"); folder != "" {
		for _, name := range []string{"text", "tables", "dna", "source", "binary"} {
			data, err := os.ReadFile(filepath.Join(folder, name))
			if err != nil {
				b.Fatal(err)
			}
			inputs = append(inputs, sample{name, data})
		}
	}
	return inputs
}

func BenchmarkCutter(b *testing.B) {
	for _, s := range benchmarkInputs(b) {
		b.Run(s.name, func(b *testing.B) {
			b.SetBytes(int64(len(s.data)))
			c, spare := host.NewCutter(format.MaxLevel, 0), []byte(nil)
			for b.Loop() {
				for data := s.data; len(data) > 0; {
					used, _ := c.Add(data)
					data, spare = data[used:], c.Take(spare).Text
				}
			}
		})
	}
}

func BenchmarkEncoder(b *testing.B) {
	for _, s := range benchmarkInputs(b) {
		b.Run(s.name, func(b *testing.B) {
			b.SetBytes(int64(len(s.data)))
			var e host.Encoder
			for b.Loop() {
				compress(&e, s.data, format.MaxLevel)
			}
		})
	}
}

func BenchmarkSmallInput(b *testing.B) {
	for _, size := range []int{100, 1000, 10_000} {
		data := synth.Text(1, size)
		b.Run(fmt.Sprint(size, "/host"), func(b *testing.B) {
			var e host.Encoder
			for b.Loop() {
				compress(&e, data, format.MaxLevel)
			}
		})
		b.Run(fmt.Sprint(size, "/dsnet"), func(b *testing.B) {
			w, err := dsnet.NewWriter(io.Discard, &dsnet.WriterConfig{Level: format.MaxLevel})
			if err != nil {
				b.Fatal(err)
			}
			for b.Loop() {
				resetErr := w.Reset(io.Discard)
				_, writeErr := w.Write(data)
				if err := errors.Join(resetErr, writeErr, w.Close()); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
