package bzip2_test

import (
	"bytes"
	stdbzip2 "compress/bzip2"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/iotest"

	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/internal/bz/encode"
	"github.com/blocksort/blocksort/internal/bz/encode/device"
	"github.com/blocksort/blocksort/internal/bz/reference"
	"github.com/blocksort/blocksort/internal/bz/synth"
	"github.com/blocksort/blocksort/internal/cl"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
	"github.com/blocksort/blocksort/ocl"
)

// atLevel1 returns data with the file that a Writer must make of it. The tests use the smallest blocks, to have many.
func atLevel1(data []byte) fixture { return fixture{file: reference.Compress(data, 1), plain: data} }

var (
	oneBlock = sync.OnceValue(func() fixture { return atLevel1(synth.Text(1, 20_000)) })
	// sixBlocks has blocks that end inside runs, and so have overhangs. One holds more input than a device's first span.
	sixBlocks = sync.OnceValue(func() fixture {
		return atLevel1(slices.Concat(synth.Text(1, 99_978), bytes.Repeat([]byte{7}, 300), synth.Runs(2, 1_200_000),
			make([]byte, 900_000), synth.Random(3, 120_000), synth.DNA(4, 110_000)))
	})
)

func newWriter(w io.Writer, opts ...bzip2.Option) *bzip2.Writer {
	return bzip2.NewWriter(w, append([]bzip2.Option{bzip2.WithLevel(1)}, opts...)...)
}

// A feed is one way to give a Writer its input.
type feed func(w *bzip2.Writer, data []byte) error

func inOneWrite(w *bzip2.Writer, data []byte) error {
	if n, err := w.Write(data); err != nil || n == len(data) {
		return err
	}
	return errors.New("Write took only a part")
}

// inWritesUpTo writes pieces of random sizes from one buffer, which it spoils after each.
func inWritesUpTo(most int, seed uint64) feed {
	return func(w *bzip2.Writer, data []byte) error {
		r, buffer := rand.New(rand.NewPCG(seed, 0)), make([]byte, most)
		for len(data) > 0 {
			n := copy(buffer[:r.IntN(most+1)], data)
			if err := inOneWrite(w, buffer[:n]); err != nil {
				return err
			}
			clear(buffer[:n])
			data = data[n:]
		}
		return nil
	}
}

func readingFrom(open func([]byte) io.Reader) feed {
	return func(w *bzip2.Writer, data []byte) error {
		if n, err := w.ReadFrom(open(data)); err != nil || n == int64(len(data)) {
			return err
		}
		return errors.New("ReadFrom took only a part")
	}
}

var (
	fromAFile = readingFrom(func(data []byte) io.Reader { return bytes.NewReader(data) })
	fromAPipe = readingFrom(func(data []byte) io.Reader { return iotest.DataErrReader(bytes.NewReader(data)) })
)

// compress feeds a new Writer and closes it, even after an error, as a deferred Close would.
func (f feed) compress(data []byte, opts ...bzip2.Option) ([]byte, *bzip2.Writer, error) {
	var file bytes.Buffer
	w := newWriter(&file, opts...)
	err := f(w, data)
	if closeErr := w.Close(); err == nil {
		err = closeErr
	}
	return file.Bytes(), w, err
}

func (f feed) mustGive(t testing.TB, want fixture, opts ...bzip2.Option) *bzip2.Writer {
	t.Helper()
	got, w, err := f.compress(want.plain, opts...)
	if err != nil || !bytes.Equal(got, want.file) {
		t.Errorf("got %d bytes (right: %v) and error %v; want %d bytes", len(got), bytes.HasPrefix(want.file, got), err, len(want.file))
	}
	return w
}

func TestTheBytesDependOnlyOnTheInput(t *testing.T) {
	everywhere(t, func(t *testing.T, where ...bzip2.Option) {
		for name, f := range map[string]feed{
			"one write": inOneWrite, "tiny writes": inWritesUpTo(9, 1), "large writes": inWritesUpTo(700_000, 2),
			"a file": fromAFile, "a pipe": fromAPipe,
		} {
			t.Run(name, func(t *testing.T) {
				for _, want := range []fixture{atLevel1(nil), atLevel1([]byte{0}), sixBlocks()} {
					f.mustGive(t, want, where...)
				}
			})
		}
	})
}

func TestInputThatEndsAroundACut(t *testing.T) {
	everywhere(t, func(t *testing.T, where ...bzip2.Option) {
		text := synth.Periodic(1, reference.CutSpacing(1)-2, 5000)
		for _, end := range []string{"a", "ab", "abc", "aaa", "aaaa", "aaaaab"} {
			data := append(slices.Clip(text), end...)
			feed(inOneWrite).mustGive(t, atLevel1(data), where...)
		}
	})
}

func TestLevels(t *testing.T) {
	data := synth.DNA(1, 210_000)
	for _, level := range []int{2, 9} {
		feed(inOneWrite).mustGive(t, fixture{file: reference.Compress(data, level), plain: data}, bzip2.WithLevel(level))
	}
	var file bytes.Buffer
	if err := bzip2.NewWriter(&file).Close(); err != nil || !strings.HasPrefix(file.String(), "BZh9") {
		t.Errorf("by default got %q and %v", file.String(), err)
	}
}

func TestReadFromStartsAtAFilesOffsetAndLeavesItAtTheEnd(t *testing.T) {
	const skipped = "skipped"
	f, name := sixBlocks(), filepath.Join(t.TempDir(), "input")
	if err := os.WriteFile(name, append([]byte(skipped), f.plain...), 0o600); err != nil {
		t.Fatal(err)
	}
	file, err := os.Open(name)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if _, err := file.Seek(int64(len(skipped)), io.SeekStart); err != nil {
		t.Fatal(err)
	}
	readingFrom(func([]byte) io.Reader { return file }).mustGive(t, f, onDevice(gputest.Device(t)))
	mustGive(t, file, nil)
}

func TestTwoDevicesWriteOneStream(t *testing.T) {
	both := bzip2.WithDevices((*ocl.Device)(gputest.Device(t)), (*ocl.Device)(gputest.Twin(t)))
	if w := inWritesUpTo(50_000, 1).mustGive(t, sixBlocks(), both); w.Stats().HostBlocks > 0 {
		t.Errorf("stats %+v", w.Stats())
	}
}

func TestAWriterKeepsToItsLimitOnTheDevice(t *testing.T) {
	const limit = 128 << 20
	d := gputest.Twin(t)
	if fromAFile.mustGive(t, sixBlocks(), onDevice(d), bzip2.WithDeviceMemoryLimit(limit), bzip2.CheckBlocks()); d.Peak() > limit {
		t.Errorf("the peak was %d bytes", d.Peak())
	}
}

func TestSmallWritersShareBatches(t *testing.T) {
	const writers = 40
	device := onDevice(gputest.Device(t))
	launchesFor := func(writers int) int64 {
		var launches atomic.Int64
		var written, closed sync.WaitGroup
		written.Add(writers)
		defer cl.PlantFaults(func(call string) bool {
			written.Wait() // holds up the first batch until the other Writers have their input
			if call == "clEnqueueNDRangeKernel" {
				launches.Add(1)
			}
			return false
		})()
		for i := range writers {
			closed.Go(func() {
				feed(func(w *bzip2.Writer, data []byte) error {
					defer written.Done()
					return inOneWrite(w, data)
				}).mustGive(t, atLevel1(synth.Text(uint64(i), 500)), device)
			})
		}
		closed.Wait()
		return launches.Load()
	}
	if one, all := launchesFor(1), launchesFor(writers); all > one*writers/2 {
		t.Errorf("one Writer took %d launches, and %d took %d", one, writers, all)
	}
}

func TestAnAutomaticWriterMovesToTheGPUPartWay(t *testing.T) {
	d := gputest.Device(t)
	defer encode.PreferDevice(d, 0)()
	if s := inWritesUpTo(1000, 1).mustGive(t, sixBlocks()).Stats(); s.HostBlocks != 1 || len(s.Devices) != 1 {
		t.Errorf("with small writes: %+v", s)
	}
	if s := feed(inOneWrite).mustGive(t, sixBlocks()).Stats(); s.HostBlocks != 0 {
		t.Errorf("with one large write: %+v", s)
	}
	if s := feed(inOneWrite).mustGive(t, atLevel1(synth.Text(1, 1000))).Stats(); len(s.Devices) != 0 {
		t.Errorf("with little input: %+v", s)
	}
}

func TestEnvironmentNamesAWritersDevice(t *testing.T) {
	t.Setenv("BLOCKSORT_DEVICE", gputest.Number(gputest.Device(t)))
	if s := fromAFile.mustGive(t, oneBlock()).Stats(); s.HostBlocks != 0 {
		t.Errorf("stats %+v", s)
	}
	t.Setenv("BLOCKSORT_DEVICE", "99")
	for _, data := range [][]byte{nil, []byte("word")} {
		if file, _, err := fromAFile.compress(data); !errors.Is(err, ocl.ErrDevice) || len(file) > 0 {
			t.Errorf("for %q got %q and %v", data, file, err)
		}
	}
}

func TestFlushEndsAStreamAndTheIndexCoversAll(t *testing.T) {
	everywhere(t, func(t *testing.T, where ...bzip2.Option) {
		var file bytes.Buffer
		var want fixture
		var indexes []*bzip2.Index
		var files [][]byte
		w := newWriter(&file, append(where, bzip2.KeepIndex())...)
		for _, f := range []fixture{atLevel1(nil), oneBlock(), sixBlocks(), oneBlock()} {
			want.file, want.plain = append(want.file, f.file...), append(want.plain, f.plain...)
			err := inOneWrite(w, f.plain)
			if _, indexErr := w.Index(); indexErr == nil {
				t.Error("there is an index of a stream that has not ended")
			}
			if err := errors.Join(err, w.Flush(), w.Flush()); err != nil || !bytes.Equal(file.Bytes(), want.file) {
				t.Fatalf("got %d bytes and %v, want %d", file.Len(), err, len(want.file))
			}
			index, err := w.Index()
			if err != nil {
				t.Fatal(err)
			}
			indexes, files = append(indexes, index), append(files, want.file)
		}
		if err := w.Close(); err != nil || file.Len() != len(want.file) {
			t.Errorf("Close after Flush wrote %d bytes, and gave %v", file.Len()-len(want.file), err)
		}
		for i, index := range indexes {
			if !bytes.Equal(savedIndex(t, index), savedIndex(t, indexOf(t, files[i]))) {
				t.Errorf("the index after stream %d is not the one that a Reader builds", i)
			}
		}
		s := w.Stats()
		if s.InputOffset != int64(len(want.plain)) || s.OutputOffset != int64(file.Len()) || s.Blocks != 8 || s.Streams != 4 {
			t.Errorf("stats %+v", s)
		}
	})
}

func savedIndex(t *testing.T, index *bzip2.Index) []byte {
	var saved bytes.Buffer
	if _, err := index.WriteTo(&saved); err != nil {
		t.Fatal(err)
	}
	return saved.Bytes()
}

func TestAClosedWriter(t *testing.T) {
	w := fromAFile.mustGive(t, oneBlock())
	for _, err := range []error{errorOf(w.Write(nil)), errorOf(w.ReadFrom(strings.NewReader("word"))), w.Flush()} {
		if !errors.Is(err, fs.ErrClosed) {
			t.Errorf("got %v", err)
		}
	}
	if err := w.Close(); err != nil {
		t.Errorf("the second Close gave %v", err)
	}
	if _, err := w.Index(); !errors.Is(err, bzip2.ErrOption) {
		t.Errorf("Index without KeepIndex gave %v", err)
	}
	// Its error is also that of a Writer that has it as its destination, and does not make that one look closed.
	outer := newWriter(w)
	for range 2 {
		if err := outer.Close(); !errors.Is(err, fs.ErrClosed) {
			t.Errorf("closing a Writer to a closed Writer gave %v", err)
		}
	}
}

func TestResetStartsAWriterAfresh(t *testing.T) {
	everywhere(t, func(t *testing.T, where ...bzip2.Option) {
		var first, second bytes.Buffer
		w := newWriter(&first, append(where, bzip2.KeepIndex())...)
		if err := inOneWrite(w, sixBlocks().plain); err != nil {
			t.Fatal(err)
		}
		w.Reset(&second)
		if err := errors.Join(inOneWrite(w, oneBlock().plain), w.Close()); err != nil || !bytes.Equal(second.Bytes(), oneBlock().file) {
			t.Errorf("got %d bytes and %v", second.Len(), err)
		}
		if index, err := w.Index(); err != nil || index.Blocks() != 1 || w.Stats().Blocks != 1 {
			t.Errorf("index %v, error %v, stats %+v", index, err, w.Stats())
		}
		mustBeCutShort(t, first.Bytes(), sixBlocks())
	})
	var zero bzip2.Writer
	var file bytes.Buffer
	if zero.Reset(&file); zero.Close() != nil || !bytes.Equal(file.Bytes(), reference.Compress(nil, 9)) {
		t.Errorf("the zero Writer wrote %q", file.Bytes())
	}
}

func TestAWritersBadOptions(t *testing.T) {
	for want, option := range map[string]bzip2.Option{
		"not 0": bzip2.WithLevel(0), "not 10": bzip2.WithLevel(10), "SingleStream does not go with compressing": bzip2.SingleStream(),
		fmt.Sprintf("the least that works is %dMiB", device.LeastMemory>>20): bzip2.WithDeviceMemoryLimit(device.LeastMemory - 1),
	} {
		if file, _, err := fromAFile.compress(nil, option); !errors.Is(err, bzip2.ErrOption) || !strings.Contains(err.Error(), want) || file != nil {
			t.Errorf("got %q and %v, want an error with %q", file, err, want)
		}
	}
	for _, option := range []bzip2.Option{bzip2.WithLevel(9), bzip2.CheckBlocks(), bzip2.KeepIndex()} {
		if _, err := threeBlocks().open(option).Check(); !errors.Is(err, bzip2.ErrOption) {
			t.Errorf("a Reader with a Writer's option gave %v", err)
		}
	}
}

func TestAWriterWithOneThreadStartsNoGoroutine(t *testing.T) {
	most := runtime.NumGoroutine()
	w := newWriter(writerFunc(func(p []byte) (int, error) {
		if now := runtime.NumGoroutine(); now > most {
			t.Errorf("%d goroutines more", now-most)
		}
		return len(p), nil
	}), bzip2.HostOnly(), bzip2.WithConcurrency(1), bzip2.WithContext(t.Context()), bzip2.CheckBlocks())
	if err := errors.Join(fromAFile(w, sixBlocks().plain), w.Close()); err != nil {
		t.Fatal(err)
	}
}

// FuzzRoundTrip puts its bytes, some copies of them and a run at some distance before the first block's boundary.
func FuzzRoundTrip(f *testing.F) {
	f.Add([]byte("hello, world\n"), uint8(0), uint16(0), uint16(0))
	f.Add([]byte("aaaabbbb"), uint8(200), uint16(255), uint16(7))
	f.Add(synth.Runs(1, 300), uint8(3), uint16(1000), uint16(40))
	f.Add(synth.SpellingMagic(16), uint8(0), uint16(0), uint16(0))
	filler := synth.Text(1, reference.CutSpacing(1))
	f.Fuzz(func(t *testing.T, text []byte, copies uint8, run, distance uint16) {
		data := append(bytes.Repeat(text[:min(len(text), 2000)], 1+int(copies)), make([]byte, run)...)
		if distance%8 == 7 { // whole blocks are slow, so most inputs have none
			data = slices.Concat(filler[:len(filler)-int(distance/8%512)], data)
		}
		file, _, err := inWritesUpTo(1+int(distance), uint64(run)).compress(data, bzip2.HostOnly())
		if err != nil {
			t.Fatal(err)
		}
		mustGive(t, stdbzip2.NewReader(bytes.NewReader(file)), data)
		mustGive(t, bzip2.NewReader(bytes.NewReader(file)), data)
		feed(inOneWrite).mustGive(t, fixture{file: file, plain: data}, onDevice(gputest.Device(t)))
	})
}
