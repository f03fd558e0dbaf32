package bzip2_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"time"

	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/internal/bz/decode/input"
	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/bz/synth"
	"github.com/blocksort/blocksort/internal/cl"
	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
	"github.com/blocksort/blocksort/internal/workers"
)

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func TestAnySource(t *testing.T) {
	small, large := threeBlocks().times(2), bulky().times(4)
	path := filepath.Join(t.TempDir(), "large.bz2")
	if err := os.WriteFile(path, append([]byte("skipped"), large.file...), 0o600); err != nil {
		t.Fatal(err)
	}
	everywhere(t, func(t *testing.T, where ...bzip2.Option) {
		for _, wrap := range []func(io.Reader) io.Reader{iotest.OneByteReader, iotest.HalfReader, iotest.DataErrReader} {
			if err := iotest.TestReader(bzip2.NewReader(wrap(bytes.NewReader(small.file)), where...), small.plain); err != nil {
				t.Error(err)
			}
		}
		mustGive(t, bzip2.NewReader(iotest.HalfReader(bytes.NewReader(large.file)), where...), large.plain)

		file, err := os.Open(path)
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
		_, _ = file.Seek(int64(len("skipped")), io.SeekStart)
		var got bytes.Buffer
		if n, err := bzip2.NewReader(file, where...).WriteTo(&got); err != nil || n != int64(got.Len()) || !bytes.Equal(got.Bytes(), large.plain) {
			t.Errorf("from a file: %d bytes, error %v", n, err)
		}
	})
}

func TestMagicNumbersAcrossPages(t *testing.T) {
	const page, emptyStream = 256 << 10, "BZh9\x17\x72\x45\x38\x50\x90\x00\x00\x00\x00"
	f := threeBlocks()
	everywhere(t, func(t *testing.T, where ...bzip2.Option) {
		// Each extra stream moves the last one's magic numbers by a few bytes, across the first page's end.
		for before := page - len(f.file) - 16; before < page; before += 97 {
			file := append([]byte(strings.Repeat(emptyStream, before/len(emptyStream))), f.file...)
			mustGive(t, bzip2.NewReader(bytes.NewReader(file), where...), f.plain)
		}
	})
}

func TestSourceErrorFollowsTheGoodBlocks(t *testing.T) {
	f, broken := threeBlocks(), errors.New("broken")
	everywhere(t, func(t *testing.T, where ...bzip2.Option) {
		for cut, blocks := range map[int]int{0: 0, 2: 0, 100: 0, len(f.file) - 100: 2, len(f.file) - 3: 3, len(f.file): 3} {
			got, err := io.ReadAll(bzip2.NewReader(io.MultiReader(bytes.NewReader(f.file[:cut]), iotest.ErrReader(broken)), where...))
			if err != broken || !bytes.Equal(got, bytes.Join(f.chunks[:blocks], nil)) { // it must be unchanged
				t.Errorf("cut at %d: %d bytes, error %v", cut, len(got), err)
			}
		}
		_, err := io.ReadAll(bzip2.NewReader(readerFunc(func([]byte) (int, error) { return 0, nil }), where...))
		if !errors.Is(err, io.ErrNoProgress) {
			t.Errorf("a source that gives nothing: %v", err)
		}
	})
}

func TestBlocksDescribeTheFile(t *testing.T) {
	f := threeBlocks().times(2)
	everywhere(t, func(t *testing.T, where ...bzip2.Option) {
		r := f.open(where...)
		if _, err := r.Read(make([]byte, 10)); err != nil || r.Stats().OutputOffset != 10 {
			t.Fatal(err, r.Stats())
		}
		var blocks []bzip2.Block
		for block, err := range r.Blocks() {
			if err != nil {
				t.Fatal(err)
			}
			blocks = append(blocks, block)
		}
		offset := int64(0)
		for i, b := range blocks {
			after := format.Bits(f.file, int(b.BitOffset+b.BitLength), format.MagicBits)
			if b.Index != int64(i) || b.Stream != int64(i/3) || b.Offset != offset || b.Size != len(b.Data) ||
				!bytes.Equal(b.Data, f.chunks[i]) || b.CRC != format.UpdateCRC(0, b.Data) ||
				format.Bits(f.file, int(b.BitOffset), format.MagicBits) != format.BlockMagic || (after == format.EndMagic) != (i%3 == 2) {
				b.Data = nil
				t.Errorf("block %d is %+v", i, b)
			}
			offset += int64(b.Size)
		}
		s := r.Stats()
		if len(blocks) != 6 || s.Blocks != 6 || s.Streams != 2 || s.InputOffset != int64(len(f.file)) || s.OutputOffset != offset {
			t.Errorf("%d blocks, and stats %+v", len(blocks), s)
		}
	})
}

func TestDamageSaysWhere(t *testing.T) {
	f := threeBlocks()
	var second bzip2.Block
	for block, err := range f.open().Blocks() {
		if err == nil && block.Index == 1 {
			second = block
		}
	}
	f.file = bytes.Clone(f.file)
	f.file[second.BitOffset/8+7] ^= 1 // in its CRC
	everywhere(t, func(t *testing.T, where ...bzip2.Option) {
		r := f.open(where...)
		got, err := io.ReadAll(r)
		damage, ok := errors.AsType[*bzip2.DamageError](err)
		if !ok || damage.Block != 1 || damage.Offset != second.BitOffset/8 || !strings.Contains(err.Error(), "block 1 at byte") ||
			r.Stats().InputOffset != damage.Offset || !bytes.Equal(got, f.chunks[0]) {
			t.Errorf("got %d bytes and %v", len(got), err)
		}
		if _, again := r.Read(make([]byte, 1)); !errors.Is(again, err) {
			t.Errorf("the next Read gives %v", again)
		}
	})
}

// The race detector sees any read of the source that outlives a call.
func TestSniffAndSeek(t *testing.T) {
	f := bulky().times(60) // more than the host reads ahead
	bad := bytes.Clone(f.file)
	bad[100] ^= 1
	everywhere(t, func(t *testing.T, where ...bzip2.Option) {
		source := bytes.NewReader(f.file)
		r := bzip2.NewReader(source, where...)
		if source.Len() != len(f.file) {
			t.Error("NewReader read the source")
		}
		_, _ = io.ReadFull(r, make([]byte, 512))
		_, _ = source.Seek(0, io.SeekStart)
		awaitIdleLibrary(t, 0)
		mustGive(t, source, f.file)

		source.Reset(bad)
		r.Reset(source)
		if _, err := io.Copy(io.Discard, r); err == nil {
			t.Error("no error")
		}
		_, _ = source.Seek(0, io.SeekStart)
		mustGive(t, source, bad)

		source.Reset(f.file)
		r.Reset(source)
		_, _ = r.WriteTo(writerFunc(func([]byte) (int, error) { return 0, io.ErrClosedPipe }))
		_, _ = source.Seek(0, io.SeekStart)
		awaitIdleLibrary(t, 0)
		mustGive(t, source, f.file)
		_ = r.Close()
	})
}

func TestSlowPipeGetsItsBlocks(t *testing.T) {
	f := threeBlocks()
	everywhere(t, func(t *testing.T, where ...bzip2.Option) {
		source, sink := io.Pipe()
		r := bzip2.NewReader(source, where...)
		for range 3 {
			go func() { _, _ = sink.Write(f.file) }()
			mustGive(t, io.LimitReader(r, int64(len(f.plain))), f.plain)
		}
		_ = sink.Close()
		mustGive(t, r, nil)
	})
}

func TestAWholeStreamNeedsNoMoreInput(t *testing.T) {
	text := synth.Random(1, 5000)
	badCRC := synth.FromData(text)
	badCRC.CRC++
	everywhere(t, func(t *testing.T, where ...bzip2.Option) {
		for block, want := range map[*synth.BlockSpec]synth.Verdict{
			synth.HidingMagics(800): synth.Good, synth.Randomised(text): synth.Good, badCRC: synth.Damaged,
		} {
			source, sink := io.Pipe()
			go func() { _, _ = sink.Write(synth.NewStream(9).Add(block).End().Bytes()) }()
			if _, err := bzip2.NewReader(source, where...).Read(make([]byte, 1)); verdictOf(err) != want {
				t.Errorf("got %v, want %v", err, want)
			}
		}
	})
}

// stalling gives a file, and then waits.
func stalling(file []byte, stalled chan<- struct{}, resume <-chan struct{}) io.Reader {
	return io.MultiReader(bytes.NewReader(file), readerFunc(func([]byte) (int, error) {
		close(stalled)
		<-resume
		return 0, io.EOF
	}))
}

func TestCloseWaitsForAPendingRead(t *testing.T) {
	f := threeBlocks()
	stalled, resume := make(chan struct{}), make(chan struct{})
	r := bzip2.NewReader(stalling(f.file, stalled, resume), bzip2.WithConcurrency(2))
	mustGive(t, io.LimitReader(r, int64(len(f.plain))), f.plain)
	<-stalled
	var resumed atomic.Bool
	go func() {
		awaitGoroutines(t, "Close to wait", func(stacks []string) bool {
			return slices.ContainsFunc(stacks, func(s string) bool { return strings.Contains(s, "[select") && strings.Contains(s, "(*Reader).Close") })
		})
		resumed.Store(true)
		close(resume)
	}()
	if err := r.Close(); err != nil || !resumed.Load() {
		t.Errorf("Close returned %v before the read", err)
	}
	if _, err := r.Read(make([]byte, 1)); !errors.Is(err, fs.ErrClosed) {
		t.Errorf("Read after Close gives %v", err)
	}
}

func TestCancelEndsAWaitingCall(t *testing.T) {
	f := threeBlocks()
	workers.Threads()                               // is fixed at its first use
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1)) // one core is no reason to wait
	for _, where := range []bzip2.Option{bzip2.HostOnly(), onDevice(gputest.Device(t))} {
		for _, sent := range []int{0, 100, len(f.file)} {
			ctx, cancel := context.WithCancel(t.Context())
			stalled, resume := make(chan struct{}), make(chan struct{})
			go func() {
				<-stalled
				cancel()
			}()
			r := bzip2.NewReader(stalling(f.file[:sent], stalled, resume), where, bzip2.WithContext(ctx))
			if _, err := io.ReadAll(r); !errors.Is(err, context.Canceled) {
				t.Errorf("after %d bytes: %v", sent, err)
			}
			_ = r.Close()
			close(resume)
		}
	}
}

// A read is pending when the context ends, and then returns whole blocks. They must be neither decoded nor followed by more.
func TestCancelEndsTheWorkWithoutAnotherCall(t *testing.T) {
	d, first := gputest.Device(t), threeBlocks()
	ctx, cancel := context.WithCancel(t.Context())
	stalled, resume, rest := make(chan struct{}), make(chan struct{}), &meteredFile{data: bulky().times(60).file}
	source := io.MultiReader(stalling(first.file, stalled, resume), io.NewSectionReader(rest, 0, int64(len(rest.data))))
	r := bzip2.NewReader(source, onDevice(d), bzip2.WithContext(ctx))
	defer r.Close()
	mustGive(t, io.LimitReader(r, int64(len(first.plain))), first.plain)
	<-stalled
	awaitIdleLibrary(t, 1)

	var calls atomic.Int64
	defer cl.PlantFaults(func(call string) bool { return call == "clEnqueueNDRangeKernel" && calls.Add(1) < 0 })()
	cancel()
	close(resume)
	awaitIdleLibrary(t, 0)
	if read := rest.read.Load(); calls.Load() > 0 || read > input.PageSize {
		t.Errorf("after the context ended, %d kernels were launched and %d bytes read", calls.Load(), read)
	}
}

func TestDroppedReadersLeakNothing(t *testing.T) {
	f := bulky().times(60) // more than the host reads ahead
	d := gputest.Device(t)
	before := runtime.NumGoroutine()
	for _, where := range []bzip2.Option{bzip2.HostOnly(), onDevice(d)} {
		// The source points back to the Reader, as it does in many a wrapper.
		wrapper := &struct {
			source  bytes.Reader
			decoded io.Reader
		}{source: *bytes.NewReader(f.file)}
		wrapper.decoded = bzip2.NewReader(&wrapper.source, where)
		mustGive(t, io.LimitReader(wrapper.decoded, 100_000), f.plain[:100_000])
	}
	for deadline := time.Now().Add(time.Minute); runtime.NumGoroutine() > before || d.Usage() != (gpu.Usage{}); runtime.GC() {
		if time.Now().After(deadline) {
			t.Fatalf("%d goroutines more, and %+v", runtime.NumGoroutine()-before, d.Usage())
		}
	}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestWriterErrorLosesNothing(t *testing.T) {
	f := threeBlocks()
	r := f.open()
	if n, err := r.WriteTo(writerFunc(func([]byte) (int, error) { return 5, nil })); n != 5 || !errors.Is(err, io.ErrShortWrite) {
		t.Errorf("got %d, %v", n, err)
	}
	mustGive(t, r, f.plain[5:])
}
