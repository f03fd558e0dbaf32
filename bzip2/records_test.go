package bzip2_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/internal/bz/synth"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
)

// awkwardDelimiters overlap themselves, or are longer than some blocks, in the layouts that recordLayouts draws.
var awkwardDelimiters = rapid.SampledFrom([]string{"\n", "\n\n", "\n\n\n", "x\n", "\nx\n", "\nx\nx\n\n", "xx", "never"})

var recordLayouts = rapid.Custom(func(t *rapid.T) layout {
	block := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]byte("\n\nx")), 1, 12), synth.FromData)
	return layOut(rapid.SliceOfN(rapid.SliceOfN(block, 0, 6), 1, 4).Draw(t, "streams")...)
})

type chunkResults = iter.Seq2[bzip2.ChunkResult[bzip2.Chunk], error]

// chunksOf yields the chunks themselves, so that a test sees whether their bytes are still valid.
func chunksOf[R *bzip2.Reader | *bzip2.PartReader](r R, delimiter string) chunkResults {
	return bzip2.MapRecords(r, delimiter, 3, func(c bzip2.Chunk) (bzip2.Chunk, error) { return c, nil })
}

func split(text []byte, delimiter string) []string {
	return slices.DeleteFunc(strings.SplitAfter(string(text), delimiter), func(s string) bool { return s == "" })
}

// collectRecords splits each chunk on its own, and checks that the chunks follow each other from an offset on.
func collectRecords(t rapid.TB, results chunkResults, delimiter string, offset int64) (records []string, err error) {
	t.Helper()
	for result, err := range results {
		if err != nil {
			return records, err
		}
		if result.Value.Offset != offset {
			t.Fatalf("a chunk at %d, want %d", result.Value.Offset, offset)
		}
		offset += int64(len(result.Value.Data))
		records = append(records, split(result.Value.Data, delimiter)...)
	}
	return records, nil
}

func wantRecords(t rapid.TB, r *bzip2.Reader, delimiter string, offset int64, want []string, wantErr error) {
	t.Helper()
	if got, err := collectRecords(t, chunksOf(r, delimiter), delimiter, offset); !errors.Is(err, wantErr) || !slices.Equal(got, want) {
		t.Fatalf("got %d records and %v, want %d others and %v", len(got), err, len(want), wantErr)
	}
}

func TestRecordsEverywhere(t *testing.T) {
	// The middle blocks are too large for the host's decoder to keep expanded, and the second for a pinned buffer.
	large := newFixture([]byte("a\nb"), bytes.Repeat([]byte{'c'}, 3<<20), append(make([]byte, 9<<20), "\nd\n"...), []byte("e"))
	everywhere(t, func(t *testing.T, where ...bzip2.Option) {
		for _, f := range []fixture{threeBlocks().times(20), large.times(2), {file: mixedLayout().file, plain: mixedLayout().output}} {
			wantRecords(t, f.open(where...), "\n", 0, split(f.plain, "\n"), nil)
		}
	})
}

func TestRecordsResumeAfterEveryChunk(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l, delimiter := recordLayouts.Draw(t, "file"), awkwardDelimiters.Draw(t, "delimiter")
		rest := split(l.output, delimiter)
		for result, err := range chunksOf(bzip2.NewReader(bytes.NewReader(l.file)), delimiter) {
			saved, saveErr := json.Marshal(result.Next)
			var next bzip2.Checkpoint
			if err := errors.Join(err, saveErr, json.Unmarshal(saved, &next)); err != nil {
				t.Fatal(err)
			}
			rest = rest[len(split(result.Value.Data, delimiter)):]
			wantRecords(t, resumeIn(l.file, next), delimiter, next.OutputOffset(), rest, nil)
			wantReads(t, resumeIn(l.file, next), l.output[next.OutputOffset():])
		}
		if len(rest) > 0 {
			t.Fatalf("%q were left out", rest)
		}
	})
}

func TestRecordsOfParts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l, delimiter, count := recordLayouts.Draw(t, "file"), awkwardDelimiters.Draw(t, "delimiter"), rapid.IntRange(1, 30).Draw(t, "parts")
		var got []string
		for k := range count {
			r, err := bzip2.NewPartReader(bytes.NewReader(l.file), int64(len(l.file)), bzip2.Part{Number: k + 1, Count: count, Delimiter: delimiter})
			if err != nil {
				t.Fatal(err)
			}
			records, err := collectRecords(t, chunksOf(r, delimiter), delimiter, 0)
			if got = append(got, records...); err != nil {
				t.Fatal(err)
			}
		}
		if want := split(l.output, delimiter); !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestAPartThatMayCutARecordIsRefused(t *testing.T) {
	f := threeBlocks()
	for _, c := range []struct {
		part      bzip2.Part
		delimiter string
		want      error
	}{
		{bzip2.Part{Count: 1}, "\n", nil},
		{bzip2.Part{Count: 2}, "\n", bzip2.ErrOption},
		{bzip2.Part{Count: 2, Lines: true}, "\n", nil},
		{bzip2.Part{Count: 2, Lines: true}, "\x00", bzip2.ErrOption},
		{bzip2.Part{Count: 2, Lines: true}, "</page>", bzip2.ErrOption},
		{bzip2.Part{Count: 2, Delimiter: "</page>"}, "</page>", nil},
		{bzip2.Part{Count: 2, Delimiter: "</page>"}, "\n", bzip2.ErrOption},
		{bzip2.Part{Count: 2, Delimiter: "</page>\n"}, "\n", nil},
		{bzip2.Part{Count: 2, Delimiter: "\n\n\n"}, "\n\n", bzip2.ErrOption},
	} {
		c.part.Number = 1
		open := func() *bzip2.PartReader {
			r, err := bzip2.NewPartReader(bytes.NewReader(f.file), int64(len(f.file)), c.part)
			if err != nil {
				t.Fatal(err)
			}
			return r
		}
		if _, err := collectRecords(t, chunksOf(open(), c.delimiter), c.delimiter, 0); !errors.Is(err, c.want) {
			t.Errorf("records of %+v that end with %q gave %v, want %v", c.part, c.delimiter, err, c.want)
		}
		if len(c.delimiter) == 1 {
			if _, err := open().Count(newMatcher(t, bzip2.Query{NUL: c.delimiter == "\x00"})); !errors.Is(err, c.want) {
				t.Errorf("lines of %+v that end with %q gave %v, want %v", c.part, c.delimiter, err, c.want)
			}
		}
	}
}

// In a Wikipedia dump of many streams, most blocks end with a record.
func TestResumingAtTheEndOfABlockDoesNotRepeatIt(t *testing.T) {
	f := newFixture([]byte("one\n"), []byte("two\n"))
	var next bzip2.Checkpoint
	for result, err := range chunksOf(f.open(), "\n") {
		if err == nil && result.Value.Offset == 0 {
			next = *result.Next
		}
	}
	if size, err := resumeIn(f.file, next).Check(); size != 4 || err != nil {
		t.Errorf("checked %d bytes with the error %v", size, err)
	}
	var blocks []bzip2.Block
	for block, err := range resumeIn(f.file, next).Blocks() {
		if blocks = append(blocks, block); err != nil {
			t.Fatal(err)
		}
	}
	for batch, err := range resumeIn(f.file, next, onDevice(gputest.Device(t))).Batches() {
		if err != nil {
			t.Fatal(err)
		}
		blocks = append(blocks, batch.Blocks...)
		batch.Data.Close()
	}
	if len(blocks) != 2 || blocks[0].Index != 1 || blocks[1].Index != 1 {
		t.Errorf("Blocks and Batches gave %+v", blocks)
	}
}

func TestAPartWithNoDelimiterReadsLittle(t *testing.T) {
	file := &meteredFile{data: wideLayout().file}
	got, err := readPart(file, len(file.data), bzip2.Part{Number: 2, Count: 40, Delimiter: "</page>"}, bzip2.WithConcurrency(1))
	if wantOutput(t, got, err, nil); int(file.read.Load()) > len(file.data)*2/3 {
		t.Errorf("read %d bytes of %d", file.read.Load(), len(file.data))
	}
}

func TestRecordsAtABadEnd(t *testing.T) {
	f := newFixture([]byte("one\ntw"), []byte("o\nthree"))
	open := func(file []byte, opts ...bzip2.Option) *bzip2.Reader {
		return bzip2.NewReader(bytes.NewReader(file), opts...)
	}
	all := []string{"one\n", "two\n", "three"}
	wantRecords(t, open(slices.Concat(f.file, []byte("junk"))), "\n", 0, all, bzip2.ErrTrailingData)
	wantRecords(t, open(f.file[:len(f.file)-1]), "\n", 0, all[:2], io.ErrUnexpectedEOF)
	wantRecords(t, open(f.file, bzip2.WithMaxOutput(7)), "\n", 0, all[:1], bzip2.ErrMaxOutput)
	wantRecords(t, open(f.file, bzip2.WithMaxOutput(13)), "\n", 0, all, nil)
	wantRecords(t, open(f.file), "", 0, nil, bzip2.ErrOption)

	damaged := bytes.Clone(f.file)
	damaged[len(damaged)-14] ^= 1
	if got, err := collectRecords(t, chunksOf(open(damaged), "\n"), "\n", 0); !errors.As(err, new(*bzip2.DamageError)) || !slices.Equal(got, all[:1]) {
		t.Errorf("damage gave %q and %v", got, err)
	}
}

func TestRecordsGoOnFromRead(t *testing.T) {
	r := newFixture([]byte("[\none\ntwo\n")).open()
	if _, err := io.ReadFull(r, make([]byte, 2)); err != nil {
		t.Fatal(err)
	}
	wantRecords(t, r, "\n", 2, []string{"one\n", "two\n"}, nil)
}

// The test hangs if a result waits for the next block, or if the break waits for the source.
func TestRecordsOfAStalledPipe(t *testing.T) {
	onHostAndDevice(t, func(t *testing.T, where bzip2.Option) {
		f := threeBlocks().times(3)
		source, sink := io.Pipe()
		defer sink.Close()
		go sink.Write(f.file) //nolint:errcheck // too few bytes fail the test
		r := bzip2.NewReader(source, where)
		for result, err := range chunksOf(r, "\n") {
			if err != nil {
				t.Fatal(err)
			}
			if int(result.Next.OutputOffset()) == bytes.LastIndexByte(f.plain, '\n')+1 {
				break
			}
		}
		if _, err := r.Read(make([]byte, 1)); !errors.Is(err, os.ErrClosed) {
			t.Errorf("reading on gave %v", err)
		}
	})
}

func TestWorkThatPanicsOrExits(t *testing.T) {
	for want, fail := range map[any]func(){"boom": func() { panic("boom") }, nil: runtime.Goexit} {
		results, returned, ended := 0, false, make(chan any)
		go func() {
			defer func() { ended <- recover() }()
			r := newFixture([]byte("a\n"), []byte("b\n"), []byte("c\n")).open()
			failLater := func(c bzip2.Chunk) (int, error) {
				if c.Offset > 0 {
					fail()
				}
				return 0, nil
			}
			for _, err := range bzip2.MapRecords(r, "\n", 0, failLater) {
				if err == nil {
					results++
				}
			}
			returned = true
		}()
		if got := <-ended; got != want || results != 1 || returned {
			t.Errorf("recovered %v after %d results, want %v", got, results, want)
		}
	}
}

func TestCancellingRecords(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var last error
	for _, last = range chunksOf(threeBlocks().times(50).open(bzip2.WithContext(ctx)), "\n") {
		cancel()
	}
	if last != context.Canceled {
		t.Errorf("the last error is %v", last)
	}
	awaitIdleLibrary(t, 0)
}

func TestARecordOverTheLimit(t *testing.T) {
	if !gputest.Full() || testing.Short() {
		t.Skip("it takes 3 GiB; package record tests a smaller limit")
	}
	file := slices.Concat(newFixture([]byte("first\n")).file, bytes.Repeat(bomb().file, 110))
	got, err := collectRecords(t, chunksOf(bzip2.NewReader(bytes.NewReader(file), bzip2.HostOnly()), "\n"), "\n", 0)
	if long, ok := errors.AsType[*bzip2.LongRecordError](err); !ok || long.Offset != 6 || !strings.Contains(err.Error(), "byte 6") || len(got) != 1 {
		t.Errorf("got %d records and %v", len(got), err)
	}
}
