package device_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/blocksort/blocksort/internal/bz/encode/device"
	"github.com/blocksort/blocksort/internal/bz/synth"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
)

// forEachInput runs a benchmark on `size` bytes of each file in the folder $BLOCKSORT_CORPUS that has no extension, and
// of three kinds of awkward input. A file that is too short is repeated.
func forEachInput(b *testing.B, size int64, benchmark func(b *testing.B, data []byte)) {
	run := func(name string, sample func() ([]byte, error)) {
		b.Run(name, func(b *testing.B) {
			data, err := sample()
			if err != nil || len(data) == 0 {
				b.Fatalf("got %d bytes, and the error %v", len(data), err)
			}
			b.SetBytes(size)
			benchmark(b, bytes.Repeat(data, int(size)/len(data)+1)[:size])
		})
	}
	if folder := os.Getenv("BLOCKSORT_CORPUS"); folder != "" {
		files, err := os.ReadDir(folder)
		if err != nil {
			b.Fatal(err)
		}
		for _, file := range files {
			if !file.IsDir() && filepath.Ext(file.Name()) == "" {
				run(file.Name(), func() ([]byte, error) { return os.ReadFile(filepath.Join(folder, file.Name())) })
			}
		}
	}
	run("random", func() ([]byte, error) { return synth.Random(1, 4<<20), nil })
	run("runs", func() ([]byte, error) { return synth.Runs(1, 16<<20), nil })
	run("zeros", func() ([]byte, error) { return make([]byte, 1<<20), nil })
}

// BenchmarkKernels runs one batch at a time, and reports the device's time in each kernel.
func BenchmarkKernels(b *testing.B) {
	d := gputest.Device(b)
	engine := device.EngineFor(d, 0)
	forEachInput(b, engine.Plan().Input, func(b *testing.B, data []byte) {
		spans := []*device.Span{whole(data, 9)}
		encode := func() {
			if err := engine.Encode(b.Context(), spans, nil); err != nil {
				b.Fatal(err)
			}
		}
		encode()
		stop := d.Profile()
		for b.Loop() {
			encode()
		}
		for _, timing := range stop() {
			gigabytes := float64(b.N) * float64(len(data)) / 1e9
			b.ReportMetric(float64(timing.Time)/float64(time.Millisecond)/gigabytes, timing.Name+"-ms/GB")
		}
	})
}

// BenchmarkOverlapped encodes a stream from host to host, with the device's own tuning and with its neighbours.
func BenchmarkOverlapped(b *testing.B) {
	const batches = 12
	d := gputest.Device(b)
	usual := device.TuningOf(d.Traits())
	more, smaller, larger := usual, usual, usual
	more.Workers++
	smaller.Workers, smaller.Capacity = usual.Workers+1, usual.Capacity/2
	larger.Capacity = usual.Capacity * 3 / 2

	engine := device.EngineFor(d, d.Budget())
	defer engine.Tune(usual)
	forEachInput(b, batches*engine.Plan().Input, func(b *testing.B, data []byte) {
		for _, tuning := range []device.Tuning{usual, more, smaller, larger} {
			engine.Tune(tuning)
			b.Run(fmt.Sprintf("%dx%dMiB", tuning.Workers, tuning.Capacity>>20), func(b *testing.B) { timeStream(b, engine, data) })
		}
	})
}

func timeStream(b *testing.B, engine *device.Engine, data []byte) {
	plan := engine.Plan()
	idle := make(chan *device.Span, plan.Workers)
	for range plan.Workers {
		idle <- new(device.Span)
	}
	encode := func() {
		encodeInSpans(b, engine, data, 9, plan.Input, func() *device.Span { return <-idle }, func(s *device.Span) { idle <- s })
	}
	encode()
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		encode()
	}
}
