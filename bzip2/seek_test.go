package bzip2_test

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/internal/bz/synth"
)

// indexOf returns a file's index, by way of its saved form.
func indexOf(t rapid.TB, file []byte, opts ...bzip2.Option) *bzip2.Index {
	t.Helper()
	x, err := bzip2.NewReader(bytes.NewReader(file), opts...).BuildIndex()
	var saved bytes.Buffer
	if err == nil {
		_, _ = x.WriteTo(&saved)
		x, err = bzip2.ReadIndex(&saved)
	}
	if err != nil {
		t.Fatal(err)
	}
	return x
}

func seekIn(t rapid.TB, file []byte, opts ...bzip2.Option) *bzip2.SeekReader {
	t.Helper()
	r, err := bzip2.NewSeekReader(bytes.NewReader(file), indexOf(t, file, opts...), opts...)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func wantRange(t rapid.TB, r *bzip2.SeekReader, output []byte, offset, length int) {
	t.Helper()
	want, got := output[min(offset, len(output)):min(offset+length, len(output))], make([]byte, length)
	n, err := r.ReadAt(got, int64(offset))
	if (err == io.EOF) != (len(want) < length) {
		t.Fatalf("%d bytes at %d of %d: %v", length, offset, len(output), err)
	} else if err == io.EOF {
		err = nil
	}
	wantOutput(t, got[:n], err, want)
	var written bytes.Buffer
	_, err = r.WriteRange(&written, int64(offset), int64(length))
	wantOutput(t, written.Bytes(), err, want)
}

func TestRangesEqualSlices(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l := awkwardLayouts.Draw(t, "file")
		r := seekIn(t, l.file, bzip2.HostOnly(), bzip2.WithConcurrency(rapid.IntRange(1, 3).Draw(t, "threads")))
		r.SetCacheSize(rapid.Int64Range(0, 10_000).Draw(t, "cache"))
		places := rapid.IntRange(0, len(l.output)+2)
		for range 10 {
			wantRange(t, r, l.output, places.Draw(t, "offset"), places.Draw(t, "length"))
		}
	})
}

func TestSeekReaderIsSafeForConcurrentUse(t *testing.T) {
	l := mixedLayout()
	onHostAndDevice(t, func(t *testing.T, where bzip2.Option) {
		r := seekIn(t, l.file, where)
		r.SetCacheSize(2000)
		var group sync.WaitGroup
		for seed := range uint64(4) {
			group.Go(func() {
				random := rand.New(rand.NewPCG(seed, 0))
				for range 8 {
					got := make([]byte, random.IntN(2000))
					offset := random.IntN(len(l.output) - len(got))
					if _, err := r.ReadAt(got, int64(offset)); err != nil || !bytes.HasPrefix(l.output[offset:], got) {
						t.Errorf("%d bytes at %d are wrong: %v", len(got), offset, err)
					}
				}
			})
		}
		group.Wait()
	})
}

func TestSeekReaderKeepsTheRulesOfIO(t *testing.T) {
	l := layOut(blocksOfText(3, 100), nil, blocksOfText(2, 50))
	r := seekIn(t, l.file)
	if err := iotest.TestReader(r, l.output); err != nil {
		t.Error(err)
	}
	var tail bytes.Buffer
	_, _ = r.Seek(-120, io.SeekEnd)
	_, err := io.Copy(&tail, r)
	wantOutput(t, tail.Bytes(), err, l.output[280:])
	wantReads(t, r, nil)
	if n, err := r.WriteRange(io.Discard, 1, math.MaxInt64); n != 399 || err != nil {
		t.Errorf("the longest range gave %d, %v", n, err)
	}
	if _, err := r.ReadAt(make([]byte, 1), -1); err == nil {
		t.Error("a negative offset is no error")
	}
}

func TestIndexEveryCase(t *testing.T) {
	for _, c := range synth.Cases() {
		if c.Large {
			continue
		}
		t.Run(c.Name, func(t *testing.T) {
			if x, err := bzip2.NewReader(bytes.NewReader(c.Data)).BuildIndex(); (err == nil) != (c.Verdict == synth.Good) || (x == nil) == (err == nil) {
				t.Fatalf("the file is %v, and the error is %v", c.Verdict, err)
			}
			if c.Verdict == synth.Good || c.Verdict == synth.Trailing {
				wantReads(t, seekIn(t, c.Data, bzip2.IgnoreTrailingData()), c.Want)
			}
		})
	}
}

// Other blocks cannot have been decoded if they were not read.
func TestAColdReadTakesOnlyItsBlocks(t *testing.T) {
	const size, head = 30_000, 200
	l := wideLayout()
	file := &meteredFile{data: l.file}
	r, err := bzip2.NewSeekReader(file, indexOf(t, l.file), bzip2.HostOnly())
	if err != nil {
		t.Fatal(err)
	}
	wantCost := func(offset, length int, blocks []placedBlock, heads int) {
		t.Helper()
		file.read.Store(0)
		got := make([]byte, length)
		_, err := r.ReadAt(got, int64(offset))
		wantOutput(t, got, err, l.output[offset:][:length])
		least := 0
		for _, b := range blocks {
			least += (b.end - b.start) / 8
		}
		if read := int(file.read.Load()); read < least || read > least+heads*head {
			t.Errorf("%d bytes at %d took %d of input, want about %d", length, offset, read, least)
		}
	}
	wantCost(30*size, size, l.blocks[30:31], 31)
	wantCost(30*size+5, 10, nil, 0)
	wantCost(29*size-1, 2*size+2, slices.Concat(l.blocks[28:30], l.blocks[31:32]), 1)
	r.SetCacheSize(2*size + 1000)
	wantCost(31*size, 1, nil, 0)
	wantCost(28*size, 1, l.blocks[28:29], 1)
	r.TrustIndex()
	wantCost(39*size, 1, l.blocks[39:], 1)
}

// twins returns two blocks of one compressed length and different sizes.
func twins(t *testing.T) (a, b *synth.BlockSpec) {
	seen := map[int]*synth.BlockSpec{}
	for n := 1; n < 100; n++ {
		b := synth.FromData(synth.Text(9, n))
		bits := new(synth.Stream).Add(b).Len()
		if seen[bits] != nil {
			return seen[bits], b
		}
		seen[bits] = b
	}
	t.Fatal("no twins")
	return nil, nil
}

func TestAnotherFilesIndexGivesNoWrongByte(t *testing.T) {
	a, b := twins(t)
	one, text := func(b *synth.BlockSpec) []*synth.BlockSpec { return []*synth.BlockSpec{b} }, blocksOfText(31, 40)
	many := slices.Repeat(text, 20) // enough to be checked side by side
	var filler []*synth.BlockSpec   // a stream as long as some empty ones
	for n := 1; filler == nil || len(layOut(filler).file)%len(layOut(nil).file) != 0; n++ {
		filler = blocksOfText(1, n)
	}
	empties := slices.Repeat([][]*synth.BlockSpec{nil}, len(layOut(filler).file)/len(layOut(nil).file))

	for name, files := range map[string][2]layout{
		"a changed block":             {layOut(slices.Concat(one(a), text)), layOut(slices.Concat(one(b), text))},
		"a changed earlier stream":    {layOut(many, one(a), many), layOut(many, one(b), many)},
		"blocks swapped 32 apart":     {layOut(slices.Concat(one(a), text, one(b))), layOut(slices.Concat(one(b), text, one(a)))},
		"a block in empty streams":    {layOut(append(empties, text)...), layOut(filler, text)},
		"a block in the last empties": {layOut(append([][]*synth.BlockSpec{text}, empties...)...), layOut(text, filler)},
		"one more stream":             {layOut(text), layOut(text, text)},
		"one less stream":             {layOut(text, text), layOut(text)},
	} {
		t.Run(name, func(t *testing.T) {
			x, other := indexOf(t, files[0].file), files[1]
			refused := false
			for offset := 0; offset < len(other.output)+100; offset += len(other.output) / 50 {
				got, n := make([]byte, 20), 0
				r, err := bzip2.NewSeekReader(bytes.NewReader(other.file), x)
				if err == nil {
					n, err = r.ReadAt(got, int64(offset))
				}
				if errors.Is(err, bzip2.ErrIndex) && n == 0 {
					refused = true
				} else if want := other.output[min(offset, len(other.output)):]; !bytes.Equal(got[:n], want[:min(len(want), len(got))]) {
					t.Fatalf("wrong bytes at %d, with the error %v", offset, err)
				}
			}
			if !refused {
				t.Error("the index was never refused")
			}
		})
	}
}

func TestSeekReaderErrors(t *testing.T) {
	l := layOut(blocksOfText(3, 1000))
	x, middle := indexOf(t, l.file), (l.blocks[1].start+l.blocks[1].end)/16
	readAll := func(source io.ReaderAt, opts ...bzip2.Option) ([]byte, error) {
		r, err := bzip2.NewSeekReader(source, x, opts...)
		if err != nil {
			return nil, err
		}
		return io.ReadAll(r)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for want, option := range map[error]bzip2.Option{
		bzip2.ErrOption: bzip2.SingleStream(), bzip2.ErrMaxOutput: bzip2.WithMaxOutput(2999), context.Canceled: bzip2.WithContext(cancelled),
	} {
		if _, err := readAll(bytes.NewReader(l.file), option); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
	for _, at := range []int{0, middle, len(l.file) - 1} {
		if _, err := readAll(failingFile{l.file, int64(at), int64(at + 1), io.ErrClosedPipe}); err != io.ErrClosedPipe {
			t.Errorf("a failed read at byte %d gave %v", at, err)
		}
	}
	l.file[middle] ^= 4
	got, err := readAll(bytes.NewReader(l.file))
	if damage, ok := errors.AsType[*bzip2.DamageError](err); !ok || damage.Block != 1 || !bytes.Equal(got, l.output[:1000]) {
		t.Errorf("damage gave %d bytes and %v", len(got), err)
	}

	begun := bzip2.NewReader(bytes.NewReader(layOut(blocksOfText(2, 10)).file))
	_, _ = begun.Read(make([]byte, 10))
	if _, err := begun.BuildIndex(); err == nil {
		t.Error("an index was built from the second block")
	}
}

func TestTarSkipsTheContentsOfOtherMembers(t *testing.T) {
	const member = 20_000
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for _, name := range []string{"a", "b", "last"} {
		_ = w.WriteHeader(&tar.Header{Name: name, Size: member})
		_, _ = w.Write(synth.Text(1, member))
	}
	var blocks []*synth.BlockSpec
	for chunk := range slices.Chunk(archive.Bytes(), 2048) {
		blocks = append(blocks, synth.FromData(chunk))
	}
	l := layOut(blocks)
	r := seekIn(t, l.file)
	for _, b := range slices.Concat(l.blocks[1:9], l.blocks[11:19]) {
		l.file[(b.start+b.end)/16] ^= 1 // decoding this block would now fail
	}
	members := tar.NewReader(r)
	for range 3 {
		if _, err := members.Next(); err != nil {
			t.Fatal(err)
		}
	}
	wantReads(t, members, synth.Text(1, member))
}
