package record

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"pgregory.net/rapid"
)

// Of so few letters, most delimiters overlap themselves and occur often.
var delimiters = rapid.StringOfN(rapid.RuneFrom([]rune("ab")), 1, 5, -1)

// texts draws long repeats too, so that a search from the end must go far back.
var texts = rapid.Custom(func(t *rapid.T) (text []byte) {
	for range rapid.IntRange(0, 12).Draw(t, "repeats") {
		unit := rapid.StringOfN(rapid.RuneFrom([]rune("abx")), 1, 6, -1).Draw(t, "unit")
		text = append(text, strings.Repeat(unit, rapid.SampledFrom([]int{1, 1, 2, 3, 101, 400}).Draw(t, "times"))...)
	}
	return text
})

func drawPieces(t *rapid.T, text []byte) (pieces [][]byte) {
	longest := rapid.SampledFrom([]int{3, 40, 3000}).Draw(t, "longest")
	sizes := rapid.SliceOfN(rapid.IntRange(1, longest), 1, 8).Draw(t, "sizes")
	for i := 0; len(text) > 0; i++ {
		size := min(sizes[i%len(sizes)], len(text))
		pieces, text = append(pieces, text[:size]), text[size:]
	}
	return pieces
}

// recordEnds is the reference: it returns the offset just past each delimiter.
func recordEnds(text []byte, delimiter string) (ends []int) {
	records, end := bytes.SplitAfter(text, []byte(delimiter)), 0
	for _, record := range records[:len(records)-1] {
		end += len(record)
		ends = append(ends, end)
	}
	return ends
}

// A fakeSource spoils each view when it is released, as a decoder that reuses its memory would.
type fakeSource struct {
	pieces [][]byte
	offset int64
	held   int // views that have not been released
}

func (s *fakeSource) Starved() bool { return false }

func (s *fakeSource) Take() (View, error) {
	if len(s.pieces) == 0 {
		return View{}, io.EOF
	}
	view := View{Data: bytes.Clone(s.pieces[0]), Offset: s.offset}
	view.Release = func() {
		clear(view.Data)
		s.held--
	}
	s.pieces, s.offset, s.held = s.pieces[1:], s.offset+int64(len(view.Data)), s.held+1
	return view, nil
}

func newJob(source Source, delimiter string, workers int) Job[[]byte] {
	return Job[[]byte]{
		Context: context.Background(), Source: source, Delimiter: delimiter, MaxSize: MaxSize, Workers: workers,
		Work: func(c Chunk) ([]byte, error) { return c.Data, nil },
	}
}

func TestChunksAreWholeRecords(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, delimiter := texts.Draw(t, "text"), delimiters.Draw(t, "delimiter")
		source, ends := &fakeSource{pieces: drawPieces(t, text)}, append(recordEnds(text, delimiter), len(text))
		var got []byte
		err := newJob(source, delimiter, rapid.IntRange(1, 5).Draw(t, "workers")).Run(func(c Chunk, data []byte) bool {
			got = append(got, data...)
			if _, ok := slices.BinarySearch(ends, len(got)); !ok || len(data) == 0 || int(c.Offset)+len(data) != len(got) {
				t.Fatalf("a chunk of %d bytes at %d ends at %d", len(data), c.Offset, len(got))
			}
			return true
		})
		if err != nil || !bytes.Equal(got, text) || source.held != 0 {
			t.Fatalf("got %q and %v, with %d views held", got, err, source.held)
		}
	})
}

func TestLastEnd(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, delimiter := texts.Draw(t, "text"), delimiters.Draw(t, "delimiter")
		if got, want := lastEnd(text, []byte(delimiter)), slices.Max(append(recordEnds(text, delimiter), 0)); got != want {
			t.Fatalf("got %d, want %d", got, want)
		}
	})
}

func TestBoundariesAreRecordEndsAndInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, delimiter := texts.Draw(t, "text"), delimiters.Draw(t, "delimiter")
		ends := append(recordEnds(text, delimiter), len(text))
		cuts := rapid.SliceOfN(rapid.IntRange(0, len(text)), 1, 20).Draw(t, "cuts")
		slices.Sort(cuts)
		previous := 0
		for _, cut := range cuts {
			whole, _ := NewBoundaryFinder(delimiter).Find(text[cut:])
			boundary, finder := cut, NewBoundaryFinder(delimiter)
			for _, piece := range drawPieces(t, text[cut:]) {
				before, found := finder.Find(piece)
				if boundary += before; found {
					break
				}
			}
			if !slices.Contains(ends, boundary) || boundary != cut+whole || boundary < previous {
				t.Fatalf("from %d the boundary is %d, or in one piece %d; the one before is %d", cut, boundary, cut+whole, previous)
			}
			previous = boundary
		}
	})
}

func TestABoundaryIsTheFirstThatIsCertain(t *testing.T) {
	for _, c := range []struct{ delimiter, before, after string }{
		{"\n", "\n", "\n"}, {"</page>", "</page>", "</page>"}, {"</page>", "ge></</page>", "x"},
		{"\n\n", "x\n\n", "\n"}, {"\n\n", "\n\n\n\nx\n\n", "y"}, {"aba", "xabababaxaba", "ba"},
	} {
		if got, found := NewBoundaryFinder(c.delimiter).Find([]byte(c.before + c.after)); got != len(c.before) || !found {
			t.Errorf("%q: got %d, %v", c, got, found)
		}
	}
}

func TestTheLimitOnARecord(t *testing.T) {
	const limit = 10
	for _, ending := range []string{"", "<>", "<>more"} {
		for size := limit - 1; size < limit+5; size++ {
			text := "first<>" + strings.Repeat("x", size) + ending
			job := newJob(&fakeSource{pieces: slices.Collect(slices.Chunk([]byte(text), 3))}, "<>", 2)
			job.MaxSize = limit
			var got []byte
			err := job.Run(func(_ Chunk, data []byte) bool {
				got = append(got, data...)
				return true
			})
			tooLong, refused := errors.AsType[*SizeError](err)
			if size <= limit && (err != nil || string(got) != text) || size > limit && (!refused || tooLong.Offset != 7 || string(got) != "first<>") {
				t.Errorf("%q gave %q and %v", text, got, err)
			}
		}
	}
}

func lines(count, size int) *fakeSource {
	return &fakeSource{pieces: slices.Repeat([][]byte{append(make([]byte, size-1), '\n')}, count)}
}

func TestASlowChunkHoldsBackOnlySoMuch(t *testing.T) {
	const workers = 3
	for size, want := range map[int]int{10: workers * tasksPerWorker, bytesPerWorker / 2: workers * 2} {
		synctest.Test(t, func(t *testing.T) {
			source, proceed := lines(20, size), make(chan struct{})
			job := newJob(source, "\n", workers)
			var running atomic.Int32
			job.Work = func(Chunk) ([]byte, error) {
				running.Add(1)
				<-proceed
				return nil, nil
			}
			go func() { _ = job.Run(func(Chunk, []byte) bool { return true }) }()
			synctest.Wait()
			if running.Load() != workers || source.held != want {
				t.Errorf("%d calls are running, and %d views of %d bytes are held", running.Load(), source.held, size)
			}
			close(proceed)
		})
	}
}

func TestAnErrorFollowsTheResultsBeforeIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		source, failFrom := lines(50, 1), rapid.Int64Range(0, 49).Draw(t, "chunk")
		job := newJob(source, "\n", rapid.IntRange(1, 8).Draw(t, "workers"))
		job.Work = func(c Chunk) ([]byte, error) {
			switch {
			case c.Offset == failFrom:
				return nil, io.EOF // which must not be taken for the source's end
			case c.Offset > failFrom:
				return nil, io.ErrClosedPipe
			}
			return nil, nil
		}
		var results int64
		err := job.Run(func(Chunk, []byte) bool {
			results++
			return true
		})
		if err != io.EOF || results != failFrom || source.held != 0 {
			t.Fatalf("%d results and %v, with %d views held", results, err, source.held)
		}
	})
}

func TestCancellingWaitsOnlyForRunningWork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		source, proceed, ended := lines(20, 10), make(chan struct{}), make(chan error, 1)
		job := newJob(source, "\n", 2)
		var calls atomic.Int32
		job.Context, job.Work = ctx, func(Chunk) ([]byte, error) {
			calls.Add(1)
			<-proceed
			return nil, nil
		}
		go func() { ended <- job.Run(func(Chunk, []byte) bool { return true }) }()
		synctest.Wait()
		cancel()
		synctest.Wait()
		if len(ended) > 0 || source.held == 0 {
			t.Error("the views were given up while work was using them")
		}
		close(proceed)
		if err := <-ended; err != context.Canceled || calls.Load() != 2 || source.held != 0 {
			t.Errorf("%d calls and %v, with %d views held", calls.Load(), err, source.held)
		}
	})
}
