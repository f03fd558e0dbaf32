package bzip2_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"runtime"
	"sync/atomic"
	"syscall"
	"testing"
	"weak"

	"github.com/blocksort/blocksort/bzip2"
	decoding "github.com/blocksort/blocksort/internal/bz/decode/device"
	"github.com/blocksort/blocksort/internal/bz/encode"
	"github.com/blocksort/blocksort/internal/bz/encode/device"
	"github.com/blocksort/blocksort/internal/cl"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
	"github.com/blocksort/blocksort/ocl"
)

// These tests give a Writer a device, a source or a destination that fails.

// mustBeCutShort checks that a file is a beginning of the right one, which a decoder does not take for whole.
func mustBeCutShort(t *testing.T, file []byte, want fixture) {
	t.Helper()
	if _, err := bzip2.NewReader(bytes.NewReader(file), bzip2.HostOnly()).Check(); err != io.ErrUnexpectedEOF || !bytes.HasPrefix(want.file, file) {
		t.Errorf("%d bytes were written (right: %v), and decoding them gives %v", len(file), bytes.HasPrefix(want.file, file), err)
	}
}

// mustFailOnlyIfNamed runs a Writer that names a faulty device, and one that picks it.
func mustFailOnlyIfNamed(t *testing.T, named bzip2.Option, opts ...bzip2.Option) {
	t.Helper()
	file, _, err := fromAFile.compress(oneBlock().plain, append(opts, named)...)
	if mustBeCutShort(t, file, oneBlock()); !errors.Is(err, ocl.ErrDevice) || verdictOf(err) >= 0 {
		t.Errorf("on the named device got %v", err)
	}
	var reasons []error
	w := fromAFile.mustGive(t, oneBlock(), append(opts, bzip2.OnFallback(func(reason error) { reasons = append(reasons, reason) }))...)
	if len(reasons) != 1 || reasons[0] != w.Stats().Fallback || !errors.Is(reasons[0], ocl.ErrDevice) {
		t.Errorf("the fallback's reasons are %v, and Stats has %v", reasons, w.Stats().Fallback)
	}
}

func TestCheckBlocksFindsAFaultInEveryStage(t *testing.T) {
	d := gputest.Device(t)
	defer encode.PreferDevice(d, 0)()
	// The least memory leaves none for a decoder, so the host checks.
	for checker, limit := range map[string]int64{"device": 0, "host": device.LeastMemory} {
		opts := []bzip2.Option{bzip2.CheckBlocks()}
		if limit > 0 {
			opts = append(opts, bzip2.WithDeviceMemoryLimit(limit))
		}
		if s := fromAFile.mustGive(t, sixBlocks(), opts...).Stats(); s.HostBlocks > 0 {
			t.Errorf("with no fault, checked by the %s: %+v", checker, s)
		}
		for stage := range device.Stages {
			t.Run(checker+"/"+stage.String(), func(t *testing.T) {
				defer device.EngineFor(d, limit).PlantFault(stage)()
				mustFailOnlyIfNamed(t, onDevice(d), opts...)
			})
		}
	}
}

func TestOnlyTheHostFailsABlock(t *testing.T) {
	d := gputest.Device(t)
	defer decoding.EngineFor(d, 0).PlantFault(decoding.Walk)()
	fromAFile.mustGive(t, oneBlock(), onDevice(d), bzip2.CheckBlocks())
}

func TestADeviceThatCannotStartToEncode(t *testing.T) {
	for _, failing := range []string{"clCreateContext", "clBuildProgram"} {
		t.Run(failing, func(t *testing.T) {
			d := gputest.Twin(t)
			defer cl.PlantFaults(func(call string) bool { return call == failing })()
			defer encode.PreferDevice(d, 0)()
			mustFailOnlyIfNamed(t, onDevice(d))
		})
	}
	t.Run("no memory", func(t *testing.T) {
		d := gputest.Device(t)
		defer d.SetBudget(d.Budget())
		d.SetBudget(1 << 20)
		defer encode.PreferDevice(d, 0)()
		mustFailOnlyIfNamed(t, onDevice(d))
	})
}

func TestAWriterSurvivesEachFailingCall(t *testing.T) {
	d, f := gputest.Device(t), atLevel1(bytes.Repeat([]byte{1}, 20_000))
	defer encode.PreferDevice(d, 0)()
	fromAFile.mustGive(t, f) // makes the kernels
	fallbacks := 0
	failingEachCall(t, false, func(failed func() bool) {
		s := fromAFile.mustGive(t, f).Stats()
		if (s.HostBlocks > 0) != (s.Fallback != nil) || s.Fallback != nil && !failed() {
			t.Errorf("stats %+v", s)
		}
		fallbacks += int(s.HostBlocks)
	})
	if fallbacks < 40 {
		t.Errorf("only %d failing calls made the host take over", fallbacks)
	}
}

func TestADeviceThatIsLostPartWayLosesNothing(t *testing.T) {
	d, f := gputest.Device(t), sixBlocks()
	defer encode.PreferDevice(d, 0)()
	// loseAfter makes every call fail once so many kernels have been launched, and returns how many were.
	loseAfter := func(limit int64, work func()) int64 {
		var launches atomic.Int64
		defer awaitIdleLibrary(t, 0)
		defer cl.PlantFaults(func(call string) bool {
			if call == "clEnqueueNDRangeKernel" {
				launches.Add(1)
			}
			return launches.Load() > limit && call != "clFinish" // the kernels that are running still use their buffers
		})()
		work()
		return launches.Load()
	}
	// With small writes the host does the first block, so the input that is kept starts with an overhang.
	for name, feed := range map[string]feed{"small writes": inWritesUpTo(1000, 1), "a file": fromAFile} {
		all := loseAfter(1<<62, func() { feed.mustGive(t, f) })
		for _, launches := range []int64{0, all / 4, all / 2} {
			loseAfter(launches, func() {
				if s := feed.mustGive(t, f).Stats(); !errors.Is(s.Fallback, ocl.ErrDevice) || s.Blocks != 6 {
					t.Errorf("%s, lost after %d of %d launches: %+v", name, launches, all, s)
				}
			})
		}
	}
}

// failingAfter returns a destination that takes so many writes into file, and then calls fail instead.
func failingAfter(writes int, file *bytes.Buffer, fail func([]byte) (int, error)) io.Writer {
	return writerFunc(func(p []byte) (int, error) {
		if writes--; writes < 0 {
			return fail(p)
		}
		return file.Write(p)
	})
}

// mustStayFailed checks that each call gives an error, and with want that very one.
func mustStayFailed(t *testing.T, w *bzip2.Writer, want error) {
	t.Helper()
	for _, err := range []error{errorOf(w.Write([]byte("more"))), w.Flush(), w.Close(), w.Close(), errorOf(w.Index())} {
		if err == nil || want != nil && err != want {
			t.Errorf("a later call gave %v, want %v", err, want)
		}
	}
}

func TestADestinationsFailureComesBackUnchangedAndStays(t *testing.T) {
	everywhere(t, func(t *testing.T, where ...bzip2.Option) {
		for i, want := range []outcome{{panicked: "a bug"}, {exited: true}, {err: syscall.ENOSPC}, {err: ocl.ErrDevice}} {
			var file bytes.Buffer
			w := newWriter(failingAfter(i%2, &file, failAs(want)), append(where, bzip2.KeepIndex())...)
			if got := outcomeOf(func() error { return firstError(fromAFile(w, sixBlocks().plain), w.Close) }); got != want {
				t.Errorf("got %+v, want %+v", got, want)
			}
			mustStayFailed(t, w, want.err)
			mustBeCutShort(t, file.Bytes(), sixBlocks())
		}
	})
}

// firstError returns err, or if that is nil what next returns.
func firstError(err error, next func() error) error {
	if err != nil {
		return err
	}
	return next()
}

func TestADestinationsOddCountIsAnError(t *testing.T) {
	for _, count := range []func(int) int{func(int) int { return -1 }, func(n int) int { return n - 1 }, func(n int) int { return n + 1 }} {
		w := newWriter(writerFunc(func(p []byte) (int, error) { return count(len(p)), nil }))
		mustStayFailed(t, w, w.Close())
	}
}

func TestASourcesFailureEndsTheWriter(t *testing.T) {
	f := sixBlocks()
	everywhere(t, func(t *testing.T, where ...bzip2.Option) {
		for i, want := range append(sourceFailures[:3:3], outcome{}) { // the last gives an impossible count and no error
			var source io.Reader = io.NewSectionReader(readerAtFunc(func(p []byte, offset int64) (int, error) {
				if offset > 1_500_000 {
					return failAs(want)(p)
				}
				return bytes.NewReader(f.plain).ReadAt(p, offset)
			}), 0, int64(len(f.plain)))
			if i%2 == 1 {
				source = struct{ io.Reader }{source} // so that it is not read in parallel
			}
			var file bytes.Buffer
			w := newWriter(&file, append(where, bzip2.WithContext(t.Context()))...)
			got := outcomeOf(func() error { return errorOf(w.ReadFrom(source)) })
			if impossible := (want == outcome{}); impossible && got.err == nil || !impossible && got != want {
				t.Errorf("got %+v, want %+v", got, want)
			}
			mustStayFailed(t, w, got.err)
			mustBeCutShort(t, file.Bytes(), f)
		}
	})
}

func TestACancelledWriterWritesNoMore(t *testing.T) {
	everywhere(t, func(t *testing.T, where ...bzip2.Option) {
		for _, f := range []fixture{oneBlock(), sixBlocks()} {
			ctx, cancel := context.WithCancel(t.Context())
			var file bytes.Buffer
			w := newWriter(writerFunc(func(p []byte) (int, error) {
				if ctx.Err() != nil {
					t.Error("the destination was written after the cancellation")
				}
				cancel()
				return file.Write(p)
			}), append(where, bzip2.WithContext(ctx))...)
			if err := firstError(inOneWrite(w, f.plain), w.Close); err != context.Canceled {
				t.Errorf("got %v", err)
			}
			mustStayFailed(t, w, context.Canceled)
			mustBeCutShort(t, file.Bytes(), f)
			cancel()
		}
	})
}

func TestCancelEndsAWriterThatIsWaiting(t *testing.T) {
	device := onDevice(gputest.Device(t))
	for _, stalled := range []string{"the source", "the device"} {
		ctx, cancel := context.WithCancel(t.Context())
		resume := make(chan struct{})
		stall := func(who string) {
			if who == stalled {
				cancel()
				<-resume
			}
		}
		undo := cl.PlantFaults(func(string) bool {
			stall("the device")
			return false
		})
		source := readingFrom(func(data []byte) io.Reader {
			return io.MultiReader(bytes.NewReader(data), readerFunc(func([]byte) (int, error) {
				stall("the source")
				return 0, io.EOF
			}))
		})
		if file, _, err := source.compress(oneBlock().plain, device, bzip2.WithContext(ctx)); err != context.Canceled || len(file) > 0 {
			t.Errorf("waiting for %s: got %d bytes and %v", stalled, len(file), err)
		}
		close(resume)
		undo()
	}
}

func TestADroppedWriterIsFreedAndEndsNoStream(t *testing.T) {
	everywhere(t, func(t *testing.T, where ...bzip2.Option) {
		var file bytes.Buffer
		dropped := func() weak.Pointer[bzip2.Writer] {
			var w *bzip2.Writer
			w = newWriter(&file, append(where, bzip2.OnFallback(func(error) { w.Stats() }))...)
			if err := inOneWrite(w, sixBlocks().plain); err != nil {
				t.Fatal(err)
			}
			return weak.Make(w)
		}()
		if runtime.GC(); dropped.Value() != nil {
			t.Error("the Writer is still alive")
		}
		awaitIdleLibrary(t, 0)
		mustBeCutShort(t, file.Bytes(), sixBlocks())
	})
}
