package encode

import (
	"bytes"
	"context"
	"errors"
	"io"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/blocksort/blocksort/internal/bz/option"
	"github.com/blocksort/blocksort/internal/bz/synth"
	"github.com/blocksort/blocksort/internal/cl"
	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
)

func keepLittle(t *testing.T) {
	usual := maxKept
	t.Cleanup(func() { maxKept = usual })
	maxKept = 1 << 20
}

// largeWrite returns input whose first few blocks are borrowed.
func largeWrite(t *testing.T) []byte {
	keepLittle(t)
	return append(synth.Text(1, 500_000), bytes.Repeat([]byte{1}, mostHeld())...)
}

func onDevice(t *testing.T) gpu.Choice { return gpu.Choice{Devices: []*gpu.Device{gputest.Device(t)}} }

func newPipeline(ctx context.Context, destination io.Writer, choice gpu.Choice) *Pipeline {
	config, _ := Configure[option.Setter]()
	config.Context, config.Choice, config.Level = ctx, choice, 1
	config.Concurrency = 2 // many threads would take most blocks of a short input at once
	return New(destination, config, nil)
}

func TestTheCallerMayReuseALargeWriteAtOnce(t *testing.T) {
	compress := func(choice gpu.Choice) []byte {
		var file bytes.Buffer
		p, data := newPipeline(t.Context(), &file, choice), largeWrite(t)
		_, firstErr := p.Write([]byte("this fills only a part of a page"))
		_, err := p.Write(data)
		clear(data)
		if err := errors.Join(firstErr, err, p.Close()); err != nil {
			t.Fatal(err)
		}
		return file.Bytes()
	}
	if !bytes.Equal(compress(onDevice(t)), compress(gpu.Choice{Host: true})) {
		t.Error("the device's bytes differ from the host's")
	}
}

func TestACancelledWriteReturnsOnlyWhenNoWorkerReadsItsBytes(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	p := newPipeline(ctx, io.Discard, onDevice(t))
	var first sync.Once
	defer cl.PlantFaults(func(string) bool {
		first.Do(cancel) // the first batch has been claimed, and has not read its input yet
		return false
	})()
	_, err := p.Write(largeWrite(t))

	p.dispatcher.mu.Lock()
	defer p.dispatcher.mu.Unlock()
	if err != context.Canceled || p.dispatcher.readers > 0 {
		t.Errorf("Write returned %v with %d workers still reading", err, p.dispatcher.readers)
	}
}

// endless gives the same bytes again and again, and counts them.
type endless struct {
	text  []byte
	given int64
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.text[e.given%int64(len(e.text)):])
	e.given += int64(n)
	return n, nil
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestWhatIsKeptForADeviceDoesNotGrowWithTheInput(t *testing.T) {
	keepLittle(t)
	source := &endless{text: synth.Text(1, 300_000)}
	var p *Pipeline
	p = newPipeline(t.Context(), writerFunc(func(bits []byte) (int, error) {
		p.dispatcher.mu.Lock()
		defer p.dispatcher.mu.Unlock()
		if pages := int64(len(p.dispatcher.kept.parts)); pages > maxKept/pageSize+2 {
			t.Errorf("%d pages are held after %d bytes", pages, source.given)
		}
		return len(bits), nil
	}), onDevice(t))
	if _, err := p.ReadFrom(io.LimitReader(source, 3*maxKept)); err != nil || p.Close() != nil {
		t.Fatal(p.Failure())
	}
}

func TestADroppedPipelineGivesBackItsShareOfTheMemory(t *testing.T) {
	p := newPipeline(t.Context(), io.Discard, onDevice(t))
	if _, err := p.Write([]byte("word")); err != nil || allKept.bytes.Load() != 4 {
		t.Fatalf("%d bytes are counted, and the error is %v", allKept.bytes.Load(), err)
	}
	runtime.KeepAlive(p)
	for deadline := time.Now().Add(time.Minute); allKept.bytes.Load() > 0 || allKept.pipelines.Load() > 0; runtime.GC() {
		if time.Now().After(deadline) {
			t.Fatal("the dropped Pipeline still has its share")
		}
	}
}
