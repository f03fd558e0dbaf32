package bzip2_test

import (
	"bytes"
	"io"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/internal/bz/synth"
	"github.com/blocksort/blocksort/internal/cl"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
)

// These tests hold the library to the manual's bounds on the host's memory.

const largestBlock = 46_620_000

// liveBytes returns the size of what is reachable on the heap. The second collection empties the pools.
func liveBytes() int64 {
	var m runtime.MemStats
	runtime.GC()
	runtime.GC()
	runtime.ReadMemStats(&m)
	return int64(m.HeapAlloc)
}

// mostHeld reads a file's blocks one by one, lets the library work ahead as far as it will after each, and returns the
// most memory that it held then.
func mostHeld(t *testing.T, file []byte, blocks int, opts ...bzip2.Option) (most int64) {
	awaitIdleLibrary(t, 0)
	before := liveBytes()
	r := bzip2.NewReader(bytes.NewReader(file), opts...)
	defer r.Close()
	_, err := r.WriteTo(writerFunc(func(p []byte) (int, error) {
		awaitIdleLibrary(t, 0)
		most = max(most, liveBytes()-before)
		if blocks--; blocks == 0 {
			return 0, io.ErrClosedPipe
		}
		return len(p), nil
	}))
	if err != io.ErrClosedPipe {
		t.Fatal(err)
	}
	return most
}

// streamOfText returns a stream of one block, given the bytes before their runs are expanded.
func streamOfText(text []byte) []byte {
	return synth.NewStream(9).Add(synth.FromText(text)).End().Bytes()
}

var (
	largestStream = sync.OnceValue(func() []byte { return streamOfText(bytes.Repeat([]byte{255}, 900_000)) })
	// twoMegabytes gives as many bytes as the host keeps expanded.
	twoMegabytes = sync.OnceValue(func() []byte { return streamOfText(bytes.Repeat([]byte{255}, 40_000)) })
)

func TestAReaderOnTheHostKeepsToItsBound(t *testing.T) {
	const threads, bound = 2, 32<<20 + 2*24<<20
	filler := bulky().times(700).file // more than the bound
	for name, c := range map[string]struct {
		stream []byte
		bound  int64
	}{"ordinary blocks": {twoMegabytes(), bound}, "the largest blocks": {largestStream(), bound + 47e6}} {
		file := append(bytes.Repeat(c.stream, 60), filler...)
		if held := mostHeld(t, file, 4, bzip2.HostOnly(), bzip2.WithConcurrency(threads)); held > c.bound {
			t.Errorf("%s: %d bytes were held, and the bound is %d", name, held, c.bound)
		}
	}
}

// With no pinned memory to share, all of a Reader's downloads are its own. The files are so small that reading them
// ahead, which package input bounds, takes nothing.
func TestAReaderOnADeviceKeepsToItsBound(t *testing.T) {
	const bound = 20 << 20
	d := gputest.Twin(t)
	defer cl.PlantFaults(func(call string) bool { return call == "clEnqueueMapBuffer" })()
	mustGive(t, threeBlocks().open(onDevice(d)), threeBlocks().plain) // builds the kernels
	if held := mostHeld(t, bytes.Repeat(twoMegabytes(), 24), 10, onDevice(d)); held > bound {
		t.Errorf("ordinary blocks: %d bytes were held", held)
	}
	if held := mostHeld(t, slices.Concat(threeBlocks().file, largestStream()), 3, onDevice(d)); held > bound {
		t.Errorf("small blocks before a large one: %d bytes were held", held)
	}
	if held := mostHeld(t, bytes.Repeat(largestStream(), 4), 2, onDevice(d)); held > bound+2*47e6 || held < largestBlock {
		t.Errorf("the largest blocks: %d bytes were held", held)
	}
}

func TestASeekReaderKeepsToItsCache(t *testing.T) {
	r := seekIn(t, bytes.Repeat(twoMegabytes(), 64), bzip2.HostOnly())
	before := liveBytes()
	if _, err := io.Copy(io.Discard, struct{ io.Reader }{r}); err != nil {
		t.Fatal(err)
	}
	if held := liveBytes() - before; held > 65<<20 || held < 56<<20 {
		t.Errorf("a cache of 64 MiB holds %d bytes", held)
	}
	runtime.KeepAlive(r)
}

// mostHeldByAWriter returns the most memory that a Writer holds when it writes, and has worked ahead as far as it will.
func mostHeldByAWriter(t *testing.T, input io.Reader, writes int, opts ...bzip2.Option) (most int64) {
	awaitIdleLibrary(t, 0)
	before := liveBytes()
	_, err := bzip2.NewWriter(writerFunc(func(p []byte) (int, error) {
		most = max(most, liveBytes()-before) // while the workers are busy
		awaitIdleLibrary(t, 0)
		most = max(most, liveBytes()-before)
		if writes--; writes == 0 {
			return 0, io.ErrClosedPipe
		}
		return len(p), nil
	}), opts...).ReadFrom(input)
	if err != io.ErrClosedPipe {
		t.Fatal(err)
	}
	return most
}

// The garbage collector lets the heap grow to twice what is live, so only half of the manual's bound may be.
func TestAWriterOnTheHostKeepsToItsBound(t *testing.T) {
	const threads, bound = 2, (32<<20 + 2*16<<20) / 2
	endless := rand.NewChaCha8([32]byte{})
	if held := mostHeldByAWriter(t, endless, 6, bzip2.HostOnly(), bzip2.WithConcurrency(threads)); held > bound {
		t.Errorf("%d bytes were held, and the bound is %d", held, bound)
	}
}
