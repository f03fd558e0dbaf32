package bzip2_test

import (
	"bytes"
	stdbzip2 "compress/bzip2"
	"fmt"
	"io"
	"testing"

	dsnet "github.com/dsnet/compress/bzip2"

	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/internal/bz/synth"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
)

func mustCopy(b *testing.B, r io.Reader, size int) {
	if n, err := io.Copy(io.Discard, r); err != nil || n != int64(size) {
		b.Fatalf("got %d bytes and %v, want %d", n, err, size)
	}
}

func BenchmarkTenThousandStreams(b *testing.B) {
	const streams = 10_000
	decoders := []struct {
		name string
		open func(io.Reader) io.Reader
	}{{"ours", func(r io.Reader) io.Reader { return bzip2.NewReader(r) }}, {"std", stdbzip2.NewReader}}
	for _, size := range []int{10, 1000} {
		one := newFixture(synth.Text(1, size))
		all := one.times(streams)
		for _, decoder := range decoders {
			b.Run(fmt.Sprintf("%dB/one file/%s", size, decoder.name), func(b *testing.B) {
				for b.Loop() {
					mustCopy(b, decoder.open(bytes.NewReader(all.file)), len(all.plain))
				}
			})
			b.Run(fmt.Sprintf("%dB/a reader each/%s", size, decoder.name), func(b *testing.B) {
				for b.Loop() {
					for range streams {
						mustCopy(b, decoder.open(bytes.NewReader(one.file)), size)
					}
				}
			})
		}
	}
}

// The time should grow with the size and no faster.
func BenchmarkFalseMagics(b *testing.B) {
	const inABlock = 2000
	stream := fixture{file: synth.NewStream(9).Add(synth.HidingMagics(inABlock)).End().Bytes()}
	stream.plain, _ = io.ReadAll(stdbzip2.NewReader(bytes.NewReader(stream.file)))
	for _, millions := range []int{1, 10} {
		f := stream.times(millions * 1e6 / inABlock)
		for name, where := range map[string]bzip2.Option{"host": bzip2.HostOnly(), "device": onDevice(gputest.Device(b))} {
			b.Run(fmt.Sprintf("%s/%dM", name, millions), func(b *testing.B) {
				mustCopy(b, stream.open(where), len(stream.plain)) // to build the kernels
				for b.Loop() {
					mustCopy(b, f.open(where), len(f.plain))
				}
			})
		}
	}
}

func BenchmarkTenThousandWriters(b *testing.B) {
	const writers = 10_000
	encoders := []struct {
		name string
		open func(io.Writer) io.WriteCloser
	}{
		{"ours", func(w io.Writer) io.WriteCloser { return bzip2.NewWriter(w) }},
		{"dsnet", func(w io.Writer) io.WriteCloser {
			z, _ := dsnet.NewWriter(w, &dsnet.WriterConfig{Level: dsnet.BestCompression})
			return z
		}},
	}
	for _, size := range []int{10, 1000, 10_000} {
		text := synth.Text(1, size)
		for _, encoder := range encoders {
			b.Run(fmt.Sprintf("%dB/%s", size, encoder.name), func(b *testing.B) {
				var file bytes.Buffer
				for b.Loop() {
					for range writers {
						file.Reset()
						w := encoder.open(&file)
						if _, err := w.Write(text); err != nil || w.Close() != nil {
							b.Fatal("the Writer failed")
						}
					}
				}
				mustCopy(b, stdbzip2.NewReader(&file), size)
			})
		}
	}
}
