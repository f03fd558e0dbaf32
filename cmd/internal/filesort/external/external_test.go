package external

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/blocksort/blocksort/cmd/internal/filesort/item"
	"github.com/blocksort/blocksort/cmd/internal/filesort/lines"
	"github.com/blocksort/blocksort/cmd/internal/filesort/records"
	"github.com/blocksort/blocksort/sorting"
)

var tinyTuning = tuning{
	readPerThread: 64, counted: 16, gathered: 32, window: 600, leastOffer: 250, readAhead: 20,
	mergedRuns: 3, leastMerge: 4000, topBatch: 500,
}

func tinySorter(order item.Order, memory int, directory string) Sorter {
	return Sorter{
		Order: order, Place: item.OnAllThreads(sorting.HostOnly()), Top: All, Memory: memory, LongestItem: 1 << 20,
		Directory: directory, Meter: NewMeter(-1), tuning: tinyTuning,
	}
}

// numberedLines returns lines that start with a few different numbers. Some are far longer than the others.
func numberedLines(random *rand.Rand, count int) (items [][]byte) {
	for range count {
		length := random.IntN(4)
		if random.IntN(100) == 0 {
			length = random.IntN(3000)
		}
		items = append(items, []byte(strings.Repeat("7", random.IntN(3))+string("0123 "[random.IntN(5)])+strings.Repeat("x", length)+"\n"))
	}
	return items
}

func randomRecords(random *rand.Rand, count, size int) (items [][]byte) {
	for range count {
		record := make([]byte, size)
		for i := range record {
			record[i] = []byte{0, 1, 0x80, 0xff}[random.IntN(4)] // which make zeros and NaNs too
		}
		items = append(items, record)
	}
	return items
}

func drawInput(t *rapid.T) (item.Order, [][]byte) {
	random, count := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0)), 20*rapid.IntRange(0, 40).Draw(t, "count")
	flag := func(name string) bool { return rapid.Bool().Draw(t, name) }
	if flag("lines") {
		options := lines.Options{Numeric: flag("n"), Reverse: flag("r"), Stable: flag("s"), Unique: flag("u")}
		return lines.NewOrder(options), numberedLines(random, count)
	}
	keys := []records.Key{{Type: "float32", Descending: flag("descending"), NaNsLast: flag("NaNs last"), BigEndian: flag("big")}}
	size := rapid.SampledFrom([]int{4, 5, 70}).Draw(t, "size")
	if flag("two keys") {
		keys = slices.Insert(keys, 0, records.Key{Type: "int8", Offset: size - 1})
	}
	return records.NewOrder(size, keys...), randomRecords(random, count, size)
}

func TestSortGivesWhatAPlainSortDoes(t *testing.T) {
	directory := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		order, items := drawInput(t)
		compare := func(a, b []byte) int { return order.KeysOf(a).CompareItem(b) }
		want := slices.SortedStableFunc(slices.Values(items), compare)
		switch rapid.IntRange(0, 5).Draw(t, "arrangement") {
		case 4:
			items = want
		case 5:
			slices.SortStableFunc(items, func(a, b []byte) int { return compare(b, a) })
		}
		input := slices.Concat(items...)
		if order.Unique() {
			want = slices.CompactFunc(want, func(a, b []byte) bool { return compare(a, b) == 0 })
		}
		s := tinySorter(order, rapid.SampledFrom([]int{3000, 10_000, 1 << 20}).Draw(t, "memory"), directory)
		if s.Top = rapid.SampledFrom([]int64{All, All, All, 0, 1, 7, 300, 1 << 62}).Draw(t, "top"); s.Top != All {
			want = want[:min(s.Top, int64(len(want)))]
		}
		var out bytes.Buffer
		if err := s.Sort(&out, iotest.DataErrReader(bytes.NewReader(input))); err != nil || !bytes.Equal(out.Bytes(), slices.Concat(want...)) {
			t.Fatalf("got %.300q and the error %v, want %.300q", &out, err, slices.Concat(want...))
		}
	})
	if left, _ := os.ReadDir(directory); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func manyLines() []byte { return slices.Concat(numberedLines(rand.New(rand.NewPCG(1, 0)), 500)...) }

type writerFunc func(p []byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestErrorsEndTheSort(t *testing.T) {
	failure, order := errors.New("a failure"), lines.NewOrder(lines.Options{})
	for _, memory := range []int{5000, 1 << 20} {
		s := tinySorter(order, memory, t.TempDir())
		if err := s.Sort(io.Discard, io.MultiReader(bytes.NewReader(manyLines()), iotest.ErrReader(failure))); err != failure {
			t.Errorf("a source's failure gives %v", err)
		}
		writes := 0
		failing := writerFunc(func(p []byte) (int, error) {
			if writes++; writes >= 10 {
				return 0, failure
			}
			return len(p), nil
		})
		if err := s.Sort(failing, bytes.NewReader(manyLines())); err != failure || writes != 10 {
			t.Errorf("a failure of the tenth write gives %v, after %d", err, writes)
		}
	}
	s := tinySorter(order, 5000, "nowhere")
	for input, want := range map[string]string{string(manyLines()): "a temporary file in nowhere", strings.Repeat("x", 2<<20): "longer than 1.0 MB"} {
		s.tuning.counted = 1000
		if err := s.Sort(io.Discard, strings.NewReader(input)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAShortTopNeedsNoTemporaryFile(t *testing.T) {
	s := tinySorter(lines.NewOrder(lines.Options{}), 20_000, "nowhere")
	s.Top = 5
	var out strings.Builder
	if err := s.Sort(&out, strings.NewReader(strings.Repeat("c\nb\n", 10_000)+"a\n")); err != nil || out.String() != "a\nb\nb\nb\nb\n" {
		t.Errorf("got %q and the error %v", &out, err)
	}
}

func TestTheMeterMovesThroughEveryPhase(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const size = 1e9
		meter := NewMeter(size)
		var latest int64
		wantProgress := func(phase string) {
			position, _ := meter.Position()
			if position <= latest || position > size {
				t.Fatalf("%s: the position went from %d to %d", phase, latest, position)
			}
			latest = position
		}
		meter.add(size, readWork)
		wantProgress("reading")
		meter.expectMerge()
		stop := meter.sorting(size)
		for range 100 {
			time.Sleep(time.Second)
			wantProgress("sorting")
		}
		stop()
		meter.add(size, writeWork)
		wantProgress("writing")
		meter.expectPass(size)
		meter.add(size, mergeWork)
		wantProgress("the first merge")
	})
}

func TestTheMeterEndsAtTheInputsSize(t *testing.T) {
	input := manyLines()
	for _, memory := range []int{3000, 1 << 20} {
		s := tinySorter(lines.NewOrder(lines.Options{}), memory, t.TempDir())
		s.Meter = NewMeter(int64(len(input)))
		var first int64
		out := writerFunc(func(p []byte) (int, error) {
			if first == 0 {
				first, _ = s.Meter.Position()
			}
			return len(p), nil
		})
		err := s.Sort(out, bytes.NewReader(input))
		if last, _ := s.Meter.Position(); err != nil || first >= last-100 || max(last-int64(len(input)), int64(len(input))-last) > 5 {
			t.Errorf("the output of %d bytes went from position %d to %d, with the error %v", len(input), first, last, err)
		}
	}
}

// If its key were looked for at each comparison, the long line would make this take many minutes.
func TestALongLineThatWaitsIsReadOnce(t *testing.T) {
	const count = 50_000
	long := strings.Repeat(" ", 16<<20) + "5\n"
	for top, short := range map[int64]string{All: "1\n", 1: "9\n"} {
		s := tinySorter(lines.NewOrder(lines.Options{Numeric: true}), 1<<20, t.TempDir())
		s.Top, s.LongestItem, s.tuning.counted = top, len(long), 1000
		want := long
		if top == All {
			want = strings.Repeat(short, count) + long
		}
		var out strings.Builder
		if err := s.Sort(&out, strings.NewReader(long+strings.Repeat(short, count))); err != nil || out.String() != want {
			t.Errorf("top %d: got %.20q and the error %v", top, &out, err)
		}
	}
}

type readerFunc func(p []byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

// In falling input every item is among the first when it is read, so all are sorted.
func TestTheMeterKeepsPaceWithATop(t *testing.T) {
	var input bytes.Buffer
	for i := 9999; i > 999; i-- {
		fmt.Fprintln(&input, i)
	}
	size := int64(input.Len())
	s := tinySorter(lines.NewOrder(lines.Options{}), 100_000, t.TempDir())
	s.Top, s.Meter = 50, NewMeter(size)
	source := readerFunc(func(p []byte) (int, error) {
		if position, _ := s.Meter.Position(); position >= size && input.Len() > 0 {
			return 0, fmt.Errorf("the meter is at its end with %d bytes unread", input.Len())
		}
		return input.Read(p)
	})
	err := s.Sort(io.Discard, source)
	if last, _ := s.Meter.Position(); err != nil || last < size*9/10 || last > size {
		t.Errorf("it ended at %d of %d, with the error %v", last, size, err)
	}
}
