package bzip2_test

import (
	"bytes"
	"errors"
	"io"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/internal/bz/synth"
	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
	"github.com/blocksort/blocksort/ocl"
)

func onDevice(d *gpu.Device) bzip2.Option { return bzip2.WithDevices((*ocl.Device)(d)) }

// everywhere runs a test on the host, with one thread and with all, and on the device.
func everywhere(t *testing.T, test func(t *testing.T, where ...bzip2.Option)) {
	t.Run("one thread", func(t *testing.T) { test(t, bzip2.HostOnly(), bzip2.WithConcurrency(1)) })
	t.Run("host", func(t *testing.T) { test(t, bzip2.HostOnly()) })
	t.Run("device", func(t *testing.T) { test(t, onDevice(gputest.Device(t))) })
}

// A fixture is a file of one stream, and its blocks' bytes.
type fixture struct {
	file, plain []byte
	chunks      [][]byte
}

func newFixture(chunks ...[]byte) fixture {
	return fixture{synth.Blocks(chunks...), bytes.Join(chunks, nil), chunks}
}

// times returns a file of n such streams.
func (f fixture) times(n int) (many fixture) {
	for range n {
		many.chunks = append(many.chunks, f.chunks...)
	}
	many.file, many.plain = bytes.Repeat(f.file, n), bytes.Repeat(f.plain, n)
	return many
}

var (
	threeBlocks = sync.OnceValue(func() fixture {
		return newFixture(synth.Text(1, 3000), synth.Runs(2, 2000), synth.DNA(3, 1000))
	})
	// bulky hardly shrinks, so a few of it span many pages of input.
	bulky = sync.OnceValue(func() fixture { return newFixture(synth.Random(4, 60_000), synth.Random(5, 90_001)) })
	// bomb is 40 bytes that give 10 MB.
	bomb = sync.OnceValue(func() fixture { return newFixture(make([]byte, 10_000_000)) })
)

func (f fixture) open(opts ...bzip2.Option) *bzip2.Reader {
	return bzip2.NewReader(bytes.NewReader(f.file), opts...)
}

// mustGive reads to the end.
func mustGive(t *testing.T, r io.Reader, want []byte) {
	t.Helper()
	if got, err := io.ReadAll(r); err != nil || !bytes.Equal(got, want) {
		t.Errorf("got %d bytes (right: %v) and error %v; want %d bytes", len(got), bytes.HasPrefix(want, got), err, len(want))
	}
}

// verdictOf sorts an error into the kinds that the package's comment promises, or gives -1.
func verdictOf(err error) synth.Verdict {
	var structural bzip2.StructuralError
	var damage *bzip2.DamageError
	switch {
	case err == nil:
		return synth.Good
	case err == io.ErrUnexpectedEOF: // it must be bare
		return synth.Truncated
	case errors.As(err, &damage) && errors.As(err, &structural):
		return synth.Damaged
	case errors.As(err, &structural) && err == error(structural): // it must be bare
		return synth.NotBzip2
	case errors.Is(err, bzip2.ErrTrailingData):
		return synth.Trailing
	}
	return -1
}

// readBatches downloads each batch, and checks that its blocks describe it.
func readBatches(t *testing.T, r *bzip2.Reader) (all []byte, err error) {
	t.Helper()
	for batch, err := range r.Batches() {
		if err != nil {
			return all, err
		}
		data := make([]byte, batch.Data.Len())
		if err := errors.Join(batch.Data.Download(data), batch.Data.Close()); err != nil {
			return all, err
		}
		first, last := batch.Blocks[0], batch.Blocks[len(batch.Blocks)-1]
		if first.Offset != int64(len(all)) || last.Offset+int64(last.Size) != int64(len(all)+len(data)) {
			t.Errorf("a batch of %d bytes at %d has the blocks %+v to %+v", len(data), len(all), first, last)
		}
		all = append(all, data...)
	}
	return all, nil
}

// awaitGoroutines waits until the stacks of all other goroutines satisfy a condition. It is for goroutines that serve
// the whole process, which testing/synctest cannot keep in a bubble.
func awaitGoroutines(t *testing.T, what string, done func(stacks []string) bool) {
	t.Helper()
	dump := make([]byte, 1<<20)
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); runtime.Gosched() {
		if done(strings.Split(string(dump[:runtime.Stack(dump, true)]), "\n\n")[1:]) {
			return
		}
	}
	t.Errorf("waited in vain for %s", what)
}

// awaitIdleLibrary waits until the library has no goroutines, apart from so many that the test's sources are blocking.
func awaitIdleLibrary(t *testing.T, blocked int) {
	t.Helper()
	awaitGoroutines(t, "the library's goroutines to end", func(stacks []string) bool {
		return len(slices.DeleteFunc(stacks, func(s string) bool { return !strings.Contains(s, "blocksort/internal/") })) <= blocked
	})
}
