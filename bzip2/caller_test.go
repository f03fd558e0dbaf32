package bzip2_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
	"github.com/blocksort/blocksort/ocl"
)

// These tests give every call that takes a reader or a writer one that misbehaves.

type readerAtFunc func([]byte, int64) (int, error)

func (f readerAtFunc) ReadAt(p []byte, offset int64) (int, error) { return f(p, offset) }

// A use is one way to read a whole file through the library.
type use struct {
	file []byte
	run  func(source io.ReaderAt, opts ...bzip2.Option) error
}

// manyBlocks has enough blocks for a SeekReader to check their headers on several goroutines.
var manyBlocks = sync.OnceValue(func() layout { return layOut(slices.Repeat(blocksOfText(20, 300), 30)) })

func everyUse(t *testing.T) map[string]use {
	wide, many := wideLayout().file, manyBlocks().file
	size, index := int64(len(wide)), indexOf(t, many)
	open := func(source io.ReaderAt, opts []bzip2.Option) *bzip2.Reader {
		return bzip2.NewReader(io.NewSectionReader(source, 0, size), opts...)
	}
	seek := func(read func(*bzip2.SeekReader) error) use {
		return use{many, func(source io.ReaderAt, opts ...bzip2.Option) error {
			r, err := bzip2.NewSeekReader(source, index, opts...)
			if err != nil {
				return err
			}
			return read(r)
		}}
	}
	return map[string]use{
		"Read": {wide, func(source io.ReaderAt, opts ...bzip2.Option) error { return errorOf(io.ReadAll(open(source, opts))) }},
		"WriteTo": {wide, func(source io.ReaderAt, opts ...bzip2.Option) error {
			return errorOf(open(source, opts).WriteTo(io.Discard))
		}},
		"Blocks":     {wide, func(source io.ReaderAt, opts ...bzip2.Option) error { return lastErrorOf(open(source, opts).Blocks()) }},
		"Check":      {wide, func(source io.ReaderAt, opts ...bzip2.Option) error { return errorOf(open(source, opts).Check()) }},
		"BuildIndex": {wide, func(source io.ReaderAt, opts ...bzip2.Option) error { return errorOf(open(source, opts).BuildIndex()) }},
		"a part": {wide, func(source io.ReaderAt, opts ...bzip2.Option) error {
			return errorOf(readPart(source, len(wide), bzip2.Part{Number: 2, Count: 8, Lines: true}, opts...))
		}},
		"Recover": {wide, func(source io.ReaderAt, opts ...bzip2.Option) error {
			recovery, err := bzip2.Recover(io.Discard, source, size, opts...)
			if len(recovery.Lost) > 0 {
				return fmt.Errorf("a good file has the losses %+v, and the error is %w", recovery.Lost, err)
			}
			return err
		}},
		"ReadAt":     seek(func(r *bzip2.SeekReader) error { return errorOf(r.ReadAt(make([]byte, 10), r.Size()-10)) }),
		"WriteRange": seek(func(r *bzip2.SeekReader) error { return errorOf(r.WriteRange(io.Discard, 0, r.Size())) }),
	}
}

// atSomeReads runs a use again and again, with a source that calls misbehave in place of its first read, then of its
// second, and so on. Of a use's many reads it takes a sample, and the last.
func (u use) atSomeReads(t *testing.T, misbehave func(p []byte) (int, error), try func(read int64, source io.ReaderAt), opts ...bzip2.Option) {
	sourceFailingAt := func(read int64, reads *atomic.Int64) io.ReaderAt {
		return readerAtFunc(func(p []byte, offset int64) (int, error) {
			if reads.Add(1) == read {
				return misbehave(p)
			}
			return bytes.NewReader(u.file).ReadAt(p, offset)
		})
	}
	var total atomic.Int64
	if err := u.run(sourceFailingAt(0, &total), opts...); err != nil {
		t.Fatal(err)
	}
	for read := int64(1); read < total.Load(); read += 1 + read/2 {
		try(read, sourceFailingAt(read, new(atomic.Int64)))
	}
	try(total.Load(), sourceFailingAt(total.Load(), new(atomic.Int64)))
}

// An outcome is how a call ended.
type outcome struct {
	err      error
	panicked any
	exited   bool
}

func outcomeOf(call func() error) (o outcome) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		o.exited = true
		defer func() {
			if o.panicked = recover(); o.panicked != nil {
				o.exited = false
			}
		}()
		o = outcome{err: call()}
	}()
	<-done
	return o
}

// failAs returns a Read that ends as the outcome says.
func failAs(o outcome) func([]byte) (int, error) {
	return func([]byte) (int, error) {
		if o.panicked != nil {
			panic(o.panicked)
		} else if o.exited {
			runtime.Goexit()
		}
		return -1, o.err // as syscall.Read does
	}
}

// A source may be an HTTP body, or a Reader of another bzip2 file, so its errors can look like our own.
var sourceFailures = []outcome{
	{panicked: "a bug in the source"}, {exited: true},
	{err: io.ErrUnexpectedEOF}, {err: bzip2.StructuralError("of another file")}, {err: bzip2.ErrTrailingData}, {err: ocl.ErrDevice},
}

func TestASourcesFailureReachesTheCallerUnchanged(t *testing.T) {
	for name, u := range everyUse(t) {
		for i, want := range sourceFailures {
			// With a context that can end, all reads are on goroutines of the library's.
			opts := []bzip2.Option{bzip2.HostOnly()}
			if i%2 == len(name)%2 {
				opts = append(opts, bzip2.WithContext(t.Context()))
			}
			u.atSomeReads(t, failAs(want), func(read int64, source io.ReaderAt) {
				got := outcomeOf(func() error { return u.run(source, opts...) })
				// A part reads ahead of the line that it must finish, and may never need the read that fails.
				if got != want && (name != "a part" || got != outcome{} || read < 10) {
					t.Errorf("%s, at read %d: got %+v, want %+v", name, read, got, want)
				}
			}, opts...)
		}
	}
}

// For a device, a file is read on several goroutines at once.
func TestAFailureAmongParallelReadsReachesTheCaller(t *testing.T) {
	f, device := bulky().times(8), onDevice(gputest.Device(t))
	for _, want := range sourceFailures[:3] {
		source := readerAtFunc(func(p []byte, offset int64) (int, error) {
			if offset > 600_000 {
				return failAs(want)(p)
			}
			return bytes.NewReader(f.file).ReadAt(p, offset)
		})
		r := bzip2.NewReader(io.NewSectionReader(source, 0, int64(len(f.file))), device)
		if got := outcomeOf(func() error { return errorOf(r.Check()) }); got != want || r.Stats().InputOffset < 600_000 {
			t.Errorf("got %+v at byte %d, want %+v", got, r.Stats().InputOffset, want)
		}
	}
}

func TestReadIndexPassesOnItsSourcesFailure(t *testing.T) {
	for _, want := range sourceFailures {
		source := io.MultiReader(bytes.NewReader([]byte("BSORTIDX")), readerFunc(func(p []byte) (int, error) {
			_, err := failAs(want)(p)
			return 0, err
		}))
		if got := outcomeOf(func() error { return errorOf(bzip2.ReadIndex(source)) }); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
	if _, err := bzip2.ReadIndex(readerFunc(func([]byte) (int, error) { return -1, nil })); err == nil || errors.Is(err, bzip2.ErrIndex) {
		t.Errorf("an impossible count gave %v", err)
	}
}

func TestCancelEndsACallWhoseReadHasStalled(t *testing.T) {
	resume := make(chan struct{})
	defer close(resume)
	for name, u := range everyUse(t) {
		var cancel atomic.Pointer[context.CancelFunc]
		stall := func([]byte) (int, error) {
			(*cancel.Load())()
			<-resume
			return 0, io.EOF
		}
		u.atSomeReads(t, stall, func(read int64, source io.ReaderAt) {
			ctx, end := context.WithCancel(t.Context())
			defer end()
			cancel.Store(&end)
			if err := u.run(source, bzip2.HostOnly(), bzip2.WithContext(ctx)); err != context.Canceled && (name != "a part" || err != nil || read < 10) {
				t.Errorf("%s, at read %d: %v", name, read, err)
			}
		}, bzip2.HostOnly())
	}
}

// The file is a download that broke off: half an archive, and then gigabytes of zeros or of sectors that cannot be read.
func TestCancelEndsASearchForBlocks(t *testing.T) {
	const size, cancelAt = 8 << 30, 4 << 20
	half := wideLayout().file[:len(wideLayout().file)/2]
	for name, search := range map[string]func(io.ReaderAt, ...bzip2.Option) error{
		"Recover": func(r io.ReaderAt, opts ...bzip2.Option) error {
			return errorOf(bzip2.Recover(io.Discard, r, size, opts...))
		},
		"a part": func(r io.ReaderAt, opts ...bzip2.Option) error {
			return errorOf(readPart(r, size, bzip2.Part{Number: 2, Count: 4}, opts...))
		},
	} {
		for _, rest := range []error{nil, syscall.EIO} {
			if rest != nil && name != "Recover" {
				continue
			}
			ctx, cancel := context.WithCancel(t.Context())
			var read, late atomic.Int64
			source := readerAtFunc(func(p []byte, offset int64) (int, error) {
				if ctx.Err() != nil {
					late.Add(1)
				}
				if read.Add(int64(len(p))) > cancelAt {
					cancel()
				}
				clear(p)
				n := copy(p, half[min(offset, int64(len(half))):])
				if n < len(p) && rest != nil {
					return n, rest
				}
				return len(p), nil
			})
			// One thread, so that no read is under way when the context ends.
			if err := search(source, bzip2.HostOnly(), bzip2.WithContext(ctx), bzip2.WithConcurrency(1)); err != context.Canceled || late.Load() > 1 {
				t.Errorf("%s over %v: got %v after %d more reads", name, rest, err, late.Load())
			}
			cancel()
		}
	}
}

func TestAWritersImpossibleCountIsAnError(t *testing.T) {
	for _, c := range []struct {
		count func(length int) int
		err   error
	}{
		{func(int) int { return -1 }, syscall.ENOSPC},
		{func(int) int { return -1 }, nil},
		{func(length int) int { return length + 1 }, nil},
	} {
		for name, write := range everyWrite(t) {
			n, err := write(writerFunc(func(p []byte) (int, error) { return c.count(len(p)), c.err }))
			if n != 0 || err == nil || c.err != nil && err != c.err {
				t.Errorf("%s gave %d and %v, and the writer %v", name, n, err, c.err)
			}
		}
	}
}

func everyWrite(t *testing.T) map[string]func(io.Writer) (int64, error) {
	f := threeBlocks()
	file, size := bytes.NewReader(f.file), int64(len(f.file))
	part, err := bzip2.NewPartReader(file, size, bzip2.Part{Number: 1, Count: 1})
	if err != nil {
		t.Fatal(err)
	}
	return map[string]func(io.Writer) (int64, error){
		"Reader": f.open().WriteTo, "PartReader": part.WriteTo, "SeekReader": seekIn(t, f.file).WriteTo, "Index": indexOf(t, f.file).WriteTo,
		"Recover": func(w io.Writer) (int64, error) {
			recovery, err := bzip2.Recover(w, file, size)
			return recovery.Size, err
		},
	}
}

func TestResumeBlamesASourceThatStartsElsewhere(t *testing.T) {
	l := layOut(blocksOfText(4, 100))
	third := checkpointsOf(t, bzip2.NewReader(bytes.NewReader(l.file)))[2]
	for _, offset := range []int64{0, third.InputOffset() - 1, third.InputOffset() + 1, int64(l.blocks[3].end / 8)} {
		_, err := io.ReadAll(bzip2.Resume(bytes.NewReader(l.file[offset:]), third))
		if !errors.Is(err, bzip2.ErrCheckpoint) || errors.As(err, new(*bzip2.DamageError)) ||
			!strings.Contains(err.Error(), fmt.Sprint("must start at byte ", third.InputOffset())) {
			t.Errorf("from byte %d: %v", offset, err)
		}
	}
}
