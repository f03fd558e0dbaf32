package bzip2_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"regexp/syntax"
	"strings"
	"sync"
	"testing"

	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/internal/bz/decode/device"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
)

// The tests of which lines a search gives are in internal/search.

// haystack has two blocks that are large enough for a device to search. Each has one needle, in its line 701.
var haystack = sync.OnceValue(func() fixture {
	block := []byte(strings.Repeat(strings.Repeat(".", 999)+"\n", 700) + "a needle\n")
	return newFixture(block, block)
})

func newMatcher(t *testing.T, q bzip2.Query) *bzip2.Matcher {
	m, err := bzip2.NewMatcher(q)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func needle(t *testing.T) *bzip2.Matcher {
	return newMatcher(t, bzip2.Query{Patterns: []string{"needle"}})
}

func TestBadQueries(t *testing.T) {
	_, err := bzip2.NewMatcher(bzip2.Query{Patterns: []string{"a", "b)"}})
	if bad, ok := errors.AsType[*syntax.Error](err); !ok || bad.Expr != "b)" || !errors.Is(err, bzip2.ErrOption) {
		t.Errorf("got %v", err)
	}
	for _, q := range []bzip2.Query{{Before: -1}, {After: -1}, {Limit: -1}} {
		if _, err := bzip2.NewMatcher(q); !errors.Is(err, bzip2.ErrOption) {
			t.Errorf("%+v: got %v", q, err)
		}
	}
}

func TestSearchStartsWhereTheReaderStands(t *testing.T) {
	everywhere(t, func(t *testing.T, where ...bzip2.Option) {
		f, size := haystack().times(2), int64(len(haystack().chunks[0]))
		afterRead := f.open(where...)
		mustGive(t, io.LimitReader(afterRead, size+5000), f.plain[:size+5000])
		var second bzip2.Checkpoint
		for block, err := range f.open(bzip2.HostOnly()).Blocks() {
			if err == nil && block.Index == 1 {
				second = block.Checkpoint()
			}
		}
		resumed := bzip2.Resume(bytes.NewReader(f.file[second.InputOffset():]), second, where...)

		for r, firstNumber := range map[*bzip2.Reader]int64{afterRead: 696, resumed: 701} {
			var found int64
			for line, err := range r.Search(needle(t)) {
				if err != nil || line.Number != firstNumber+701*found || line.Offset != (found+1)*size+700_000 {
					t.Errorf("got %+v and the error %v", line, err)
				}
				found++
			}
			if s := r.Stats(); found != 3 || s.OutputOffset != 4*size || s.Blocks != 4 {
				t.Errorf("got %d lines, and %+v", found, s)
			}
		}
	})
}

// The source stalls after its last block.
func TestEveryWayToStopASearch(t *testing.T) {
	everywhere(t, func(t *testing.T, where ...bzip2.Option) {
		for name, c := range map[string]struct {
			limit int64
			stop  func(*bzip2.Reader, context.CancelFunc) (goOn bool)
			err   error
		}{
			"limit":  {3, func(*bzip2.Reader, context.CancelFunc) bool { return true }, nil},
			"break":  {0, func(*bzip2.Reader, context.CancelFunc) bool { return false }, nil},
			"cancel": {0, func(_ *bzip2.Reader, cancel context.CancelFunc) bool { cancel(); return true }, context.Canceled},
			"close":  {0, func(r *bzip2.Reader, cancel context.CancelFunc) bool { cancel(); return r.Close() == nil }, fs.ErrClosed},
		} {
			stalled, end := io.Pipe()
			ctx, cancel := context.WithCancel(t.Context())
			source := io.MultiReader(bytes.NewReader(haystack().times(4).file), stalled)
			r := bzip2.NewReader(source, append(where, bzip2.WithContext(ctx))...)
			var last error
			lines := 0
			for _, last = range r.Search(newMatcher(t, bzip2.Query{Patterns: []string{"needle"}, Limit: c.limit})) {
				if lines++; lines == 3 && !c.stop(r, cancel) {
					break
				}
			}
			_, after := r.Read(make([]byte, 1))
			if !errors.Is(last, c.err) || c.err == nil && (lines != 3 || !errors.Is(after, fs.ErrClosed)) {
				t.Errorf("%s: got %d lines and the error %v, and then %v", name, lines, last, after)
			}
			cancel()
			end.Close()
		}
		awaitIdleLibrary(t, 0)
	})
}

func TestManySearchesWithinTheLeastMemory(t *testing.T) {
	d, m, f := gputest.Twin(t), needle(t), haystack().times(2)
	var running sync.WaitGroup
	for range 8 {
		running.Go(func() {
			if count, err := f.open(onDevice(d), bzip2.WithDeviceMemoryLimit(device.LeastMemory)).Count(m); count != 4 || err != nil {
				t.Errorf("counted %d with the error %v", count, err)
			}
		})
	}
	if running.Wait(); d.Peak() > device.LeastMemory {
		t.Errorf("the peak was %d bytes, over the limit of %d", d.Peak(), device.LeastMemory)
	}
}

func TestLineOverTheLimit(t *testing.T) {
	if !gputest.Full() {
		t.Skip("it needs 2 GiB of memory")
	}
	zeros := bytes.Repeat(bomb().file, bzip2.MaxLine/len(bomb().plain)+1)
	f := fixture{file: bytes.Join([][]byte{newFixture([]byte("first\nneedle")).file, zeros}, nil)}
	if count, err := f.open(bzip2.HostOnly()).Count(needle(t)); count != 1 || err != nil {
		t.Errorf("counted %d with the error %v", count, err)
	}
	var last error
	for _, last = range f.open(bzip2.HostOnly()).Search(needle(t)) {
		continue
	}
	if long, ok := errors.AsType[*bzip2.LongLineError](last); !ok || long.Offset != 6 || !strings.Contains(last.Error(), "byte 6 ") {
		t.Errorf("got the error %v", last)
	}
}
