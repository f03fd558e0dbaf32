package caller_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"

	"github.com/blocksort/blocksort/internal/caller"
)

// A stub is a reader and a writer whose methods all call one function.
type stub func(p []byte) (int, error)

func (f stub) Read(p []byte) (int, error)            { return f(p) }
func (f stub) ReadAt(p []byte, _ int64) (int, error) { return f(p) }
func (f stub) Write(p []byte) (int, error)           { return f(p) }

func returning(n int, err error) stub { return func([]byte) (int, error) { return n, err } }

var reads = map[string]func(stub, []byte) (int, error){
	"Read":   func(s stub, p []byte) (int, error) { return caller.Read(s, p) },
	"ReadAt": func(s stub, p []byte) (int, error) { return caller.ReadAt(s, p, 0) },
}

func TestASourcesErrorMatchesNothingUntilItSurfaces(t *testing.T) {
	for name, read := range reads {
		_, err := read(returning(0, io.ErrUnexpectedEOF), make([]byte, 4))
		if errors.Is(err, io.ErrUnexpectedEOF) || !caller.Returned(err, io.ErrUnexpectedEOF) || caller.Surface(err) != io.ErrUnexpectedEOF {
			t.Errorf("%s gave the %T %v", name, err, err)
		}
		if _, err := read(returning(0, io.EOF), make([]byte, 4)); err != io.EOF {
			t.Errorf("%s gave %v at the end", name, err)
		}
		if _, err := read(returning(0, nil), make([]byte, 4)); caller.Surface(err) != io.ErrNoProgress {
			t.Errorf("%s gave %v for a source that gives nothing", name, err)
		}
	}
}

func TestImpossibleCounts(t *testing.T) {
	write := func(s stub, p []byte) (int, error) {
		n, err := caller.Write(s, p)
		return int(n), err
	}
	for name, call := range map[string]func(stub, []byte) (int, error){"Read": reads["Read"], "ReadAt": reads["ReadAt"], "Write": write} {
		for _, count := range []int{-1, 5} {
			n, err := call(returning(count, nil), make([]byte, 4))
			if n != 0 || err == nil || !strings.Contains(err.Error(), name+" returned the impossible count") {
				t.Errorf("%s with the count %d gave %d, %v", name, count, n, err)
			}
			if n, err := call(returning(count, syscall.ENOSPC), make([]byte, 4)); n != 0 || caller.Surface(err) != syscall.ENOSPC {
				t.Errorf("%s with the count %d and an error gave %d, %v", name, count, n, err)
			}
		}
	}
}

type oneByteAt struct{ io.ReaderAt }

func (r oneByteAt) ReadAt(p []byte, offset int64) (int, error) {
	return r.ReaderAt.ReadAt(p[:1], offset)
}

func TestAShortReadAtIsAskedForTheRest(t *testing.T) {
	got := make([]byte, 4)
	if n, err := caller.ReadAt(oneByteAt{strings.NewReader("abcdef")}, got, 1); n != 4 || err != nil || string(got) != "bcde" {
		t.Errorf("got %q, %d, %v", got, n, err)
	}
}

func recovered(f func()) (value any) {
	defer func() { value = recover() }()
	f()
	return nil
}

func TestAPanicSurfacesWithItsValue(t *testing.T) {
	for name, read := range reads {
		_, err := read(func([]byte) (int, error) { panic("a bug") }, make([]byte, 4))
		if got := recovered(func() { _ = caller.Surface(err) }); got != "a bug" {
			t.Errorf("%s: recovered %v", name, got)
		}
	}
}

func readPastTheEnd(p []byte) (int, error) { return int(p[2*len(p)]), nil }

func TestARuntimeErrorSaysWhereItHappened(t *testing.T) {
	_, err := caller.Read(stub(readPastTheEnd), make([]byte, 4))
	got, ok := recovered(func() { _ = caller.Surface(err) }).(runtime.Error)
	if !ok || !strings.Contains(got.Error(), "index out of range") || !strings.Contains(got.Error(), "readPastTheEnd") {
		t.Errorf("recovered %v", got)
	}
}

func TestGoexitSurfaces(t *testing.T) {
	errs := caller.Each(2, func(i int) error {
		if i == 1 {
			runtime.Goexit()
		}
		return nil
	})
	_, awaited := caller.Await(t.Context(), func() (int, error) {
		runtime.Goexit()
		return 0, nil
	})
	if errs[0] != nil {
		t.Errorf("work that returned gave %v", errs[0])
	}
	for _, err := range []error{errs[1], awaited} {
		exited := make(chan bool)
		caller.Go(func() {
			_ = caller.Surface(err)
			exited <- false
		}, func(error) { exited <- true })
		if !<-exited {
			t.Errorf("%v did not end the goroutine", err)
		}
	}
}

func TestAnAbandonedReadCannotReachTheCallersBuffer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		resume, calls := make(chan struct{}), 0
		file := caller.File{Context: ctx, Source: stub(func(p []byte) (int, error) {
			calls++
			cancel()
			<-resume
			return copy(p, "late"), nil
		})}
		got := make([]byte, 4)
		for range 2 {
			if n, err := file.ReadAt(got, 0); n != 0 || err != context.Canceled {
				t.Errorf("got %d, %v", n, err)
			}
		}
		close(resume)
		synctest.Wait()
		if !bytes.Equal(got, make([]byte, 4)) || calls != 1 {
			t.Errorf("the buffer holds %q after %d reads", got, calls)
		}
	})
}
