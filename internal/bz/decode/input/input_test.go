package input

import (
	"bytes"
	"context"
	"io"
	"math"
	"runtime"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"testing/synctest"

	"github.com/blocksort/blocksort/internal/bz/synth"
	"github.com/blocksort/blocksort/internal/caller"
)

var background = context.Background()

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

// stalled is a source that must not be reached.
type stalled struct{}

func (stalled) Read([]byte) (int, error) { panic("a read past what was asked for") }

// endless is a source that costs no memory, since it leaves the pages untouched.
var endless = readerFunc(func(p []byte) (int, error) { return len(p), nil })

// A listener keeps the last size that it was told.
type listener struct{ size atomic.Int64 }

func (l *listener) InputGrew(v View) { l.size.Store(v.Size) }

// open returns an Input that is closed at the test's end.
func open(t *testing.T, ctx context.Context, reader io.Reader, start int64) (*Input, *listener) { //nolint:revive // t comes first
	source, l := &Source{Reader: reader}, new(listener)
	in := New(source, Config{Context: ctx, Start: start, Listener: l})
	t.Cleanup(func() {
		in.Close()
		runtime.KeepAlive(source)
	})
	return in, l
}

func TestEveryWayToReadGivesTheSourcesBytes(t *testing.T) {
	const start = 12345
	file := synth.Periodic(1, 100*PageSize+17, 1009)
	for name, c := range map[string]struct {
		source io.Reader
		demand Demand
	}{
		"on demand":         {iotest.HalfReader(bytes.NewReader(file)), Demand{}},
		"ahead":             {iotest.DataErrReader(bytes.NewReader(file)), Demand{ReadAhead: true}},
		"ahead in parallel": {bytes.NewReader(file), Demand{ReadAhead: true, ForDevice: true, Window: 90 * PageSize}},
	} {
		in, _ := open(t, background, c.source, start)
		var got, buffer []byte
		for c.demand.From = start; ; {
			in.Advance(c.demand)
			view, _ := in.Await(c.demand.From + 100_000)
			to := min(view.Size, c.demand.From+100_000)
			if to == c.demand.From {
				break
			}
			excerpt := view.Excerpt(c.demand.From, to)
			got = append(got, excerpt.Bytes(&buffer)...)
			excerpt.Release()
			c.demand.From = to
		}
		if !bytes.Equal(got, file) {
			t.Errorf("%s: got %d bytes that are not the file's %d", name, len(got), len(file))
		}
	}
}

func TestAnExcerptOutlivesItsInput(t *testing.T) {
	file := synth.Periodic(1, 3*PageSize, 1009)
	in, _ := open(t, background, bytes.NewReader(file), 0)
	view, _ := in.Await(3 * PageSize)
	excerpt := view.Excerpt(10, 2*PageSize+10)
	in.Advance(Demand{From: 2 * PageSize})
	in.Close()
	other, _ := open(t, background, bytes.NewReader(make([]byte, 8*PageSize)), 0) // which takes any recycled pages
	_, _ = other.Await(8 * PageSize)
	if !bytes.Equal(excerpt.Bytes(new([]byte)), file[10:2*PageSize+10]) {
		t.Error("the excerpt has changed")
	}
	excerpt.Release()
}

func TestReadingAheadKeepsToItsWindow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in, l := open(t, t.Context(), endless, 0)
		for _, step := range []struct {
			demand Demand
			want   int64
		}{
			{Demand{Window: 1 << 20}, 0},
			{Demand{ReadAhead: true, Window: 1 << 20}, MinWindow + 1<<20},
			{Demand{From: 2 << 20, ReadAhead: true, Window: 1 << 20}, MinWindow + 3<<20},
			{Demand{From: 4 << 20}, MinWindow + 3<<20},
		} {
			in.Advance(step.demand)
			synctest.Wait()
			if l.size.Load() != step.want {
				t.Errorf("%+v: read %d bytes, want %d", step.demand, l.size.Load(), step.want)
			}
		}
	})
}

// This is the manual's bound on the input that is read ahead for devices.
func TestInputsForDevicesShareOneGiB(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const inputs = 12
		var total int64
		for i := range inputs {
			in, l := open(t, t.Context(), endless, 0)
			in.Advance(Demand{ReadAhead: true, ForDevice: true, ToTheEnd: true, Window: math.MaxInt64})
			synctest.Wait()
			if total += l.size.Load(); l.size.Load() < MinWindow/2 {
				t.Errorf("input %d has only %d bytes", i, l.size.Load())
			}
		}
		if total < 1<<29 || total > 1<<30+inputs*MinWindow {
			t.Errorf("%d MiB were read ahead", total>>20)
		}
	})
	if reservedByAll.Load() != 0 {
		t.Errorf("%d bytes are still reserved", reservedByAll.Load())
	}
}

func TestCancelAbandonsAReadAndItsPage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		resume, reads := make(chan struct{}), 0
		var abandoned *byte
		in, _ := open(t, ctx, readerFunc(func(p []byte) (int, error) {
			reads++
			abandoned = &p[0]
			cancel()
			<-resume
			return 1, nil
		}), 0)
		if _, err := in.Await(100); err != context.Canceled {
			t.Errorf("got %v", err)
		}
		in.Close()
		in.AwaitIdle()
		close(resume)
		synctest.Wait()
		for range 100 {
			if &newPage().bytes[0] == abandoned {
				t.Error("the abandoned read's page is used again")
			}
		}
		if reads != 1 {
			t.Errorf("%d reads", reads)
		}
	})
}

func TestAwaitIdleWaitsForAPendingRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		resume := make(chan struct{})
		in, _ := open(t, t.Context(), readerFunc(func([]byte) (int, error) {
			<-resume
			return 1, nil
		}), 0)
		in.Advance(Demand{ReadAhead: true})
		synctest.Wait()
		in.Close()
		var idle atomic.Bool
		go func() {
			in.AwaitIdle()
			idle.Store(true)
		}()
		synctest.Wait()
		early := idle.Load()
		close(resume)
		synctest.Wait()
		if early || !idle.Load() {
			t.Errorf("idle before the read returned: %v, and after: %v", early, idle.Load())
		}
	})
}

func TestGoexitInTheSourceEndsTheInput(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in, _ := open(t, t.Context(), readerFunc(func([]byte) (int, error) {
			runtime.Goexit()
			return 0, nil
		}), 0)
		view, err := in.Await(1)
		if _, ok := view.End.(*caller.Error); !ok || err != nil {
			t.Errorf("the input ended with %v, and Await gave %v", view.End, err)
		}
		in.AwaitIdle()
	})
}
