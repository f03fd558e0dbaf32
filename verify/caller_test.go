package verify

import (
	"bytes"
	"context"
	"errors"
	"io"
	"runtime"
	"testing"
	"testing/iotest"
	"testing/synctest"

	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/internal/bz/synth"
)

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

// after returns a source that gives the first half of a good file, and then reads from another.
func after(rest io.Reader) io.Reader {
	return io.MultiReader(bytes.NewReader(twoStreams()[:len(twoStreams())/2]), rest)
}

func TestASourcesErrorIsNeitherDamageNorAMismatch(t *testing.T) {
	for _, want := range []error{io.ErrUnexpectedEOF, bzip2.ErrTrailingData, bzip2.StructuralError("of another file")} {
		if _, err := Bzip2(after(iotest.ErrReader(want)), nil, bzip2.HostOnly()); err != want {
			t.Errorf("got %v, want %v", err, want)
		}
	}
	if _, err := Bzip2(readerFunc(func([]byte) (int, error) { return -1, nil }), nil, bzip2.HostOnly()); err == nil || errors.Is(err, ErrMismatch) {
		t.Errorf("an impossible count gave %v", err)
	}
}

func TestASourcesPanicOrGoexitReachesTheCaller(t *testing.T) {
	for want, fail := range map[any]func(){"a bug": func() { panic("a bug") }, nil: runtime.Goexit} {
		ended := make(chan any)
		go func() {
			defer func() { ended <- recover() }()
			source := after(readerFunc(func([]byte) (int, error) {
				fail()
				return 0, nil
			}))
			_, err := Bzip2(source, nil, bzip2.HostOnly(), bzip2.WithContext(t.Context()))
			t.Errorf("it returned %v", err)
		}()
		if got := <-ended; got != want {
			t.Errorf("recovered %v, want %v", got, want)
		}
	}
}

// After damage, Bzip2 reads on by itself, to see whether dsnet finds a good block there.
func TestCancelEndsTheReadingAfterDamage(t *testing.T) {
	bad := textBlock(1)
	bad.CRC++
	ctx, cancel := context.WithCancel(t.Context())
	resume := make(chan struct{})
	defer close(resume)
	source := io.MultiReader(bytes.NewReader(synth.NewStream(9).Add(bad).End().Bytes()), readerFunc(func([]byte) (int, error) {
		cancel()
		<-resume
		return 0, io.EOF
	}))
	if _, err := Bzip2(source, nil, bzip2.HostOnly(), bzip2.WithContext(ctx)); err != context.Canceled {
		t.Errorf("got %v", err)
	}
}

func TestNoReadStartsAfterCancellation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		file, reads := iotest.OneByteReader(bytes.NewReader(twoStreams())), 0
		f := framing{source: readerFunc(func(p []byte) (int, error) {
			reads++
			cancel()
			return file.Read(p)
		})}
		_, err := f.readOn(ctx)
		synctest.Wait()
		if err != context.Canceled || reads != 1 {
			t.Errorf("got %v after %d reads", err, reads)
		}
	})
}
