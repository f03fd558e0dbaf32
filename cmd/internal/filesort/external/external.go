// Package external sorts a stream of items of any length within a bound on memory.
//
// The input is read in batches, each as large as the bound allows. If there is only one, it is sorted and written. Else each
// sorted batch becomes a run in a temporary file, and the runs are merged.
package external

import (
	"errors"
	"io"
	"runtime/debug"

	"github.com/blocksort/blocksort/cmd/internal/filesort/item"
	"github.com/blocksort/blocksort/internal/workers"
)

// All is the Top of a Sorter that writes every item.
const All = -1

// A Sorter says how to sort.
type Sorter struct {
	Order       item.Order
	Place       item.Place
	Top         int64  // how many of the first items to write, or All
	Memory      int    // the bound in bytes; an item that is too long for it raises it
	LongestItem int    // the size beyond which an item is an error
	Directory   string // for the temporary files
	Meter       *Meter

	tuning tuning // zero, except in tests
}

// A tuning has the sizes that never change a result.
type tuning struct {
	readPerThread int // how many bytes each thread reads at a time
	counted       int // items are counted in chunks of this size, and a batch ends only after one of those
	gathered      int // the size of each worker's buffer for output
	window        int // the memory for sorting one window of a merge
	leastOffer    int // with many runs a window grows, so that each has this much of it
	readAhead     int // how many bytes of a run are read beyond those that are needed
	mergedRuns    int // how many runs are merged at once
	leastMerge    int // the memory that a merge may take, however low the bound is
	topBatch      int // for each thread, the memory of a batch from which only the first items are wanted
}

var usualTuning = tuning{
	readPerThread: 2 << 20, counted: 32 << 10, gathered: 512 << 10,
	window: 2 << 20, leastOffer: 48 << 10, readAhead: 16 << 10,
	mergedRuns: 128, leastMerge: 16 << 20, topBatch: 2 << 20,
}

// Sort reads source to its end, which must be that of an item, and writes the items in order.
func (s Sorter) Sort(out io.Writer, source io.Reader) error {
	if s.tuning == (tuning{}) {
		s.tuning = usualTuning
	}
	if s.Top == 0 {
		return nil
	}
	if s.Top != All {
		best := newSelection(s, source)
		defer best.free()
		if err := best.read(); err != nil {
			return err
		}
		source, s.Memory = best.rest(), max(s.Memory-best.held(), s.Memory/2)
	} else {
		source = s.Meter.reading(source)
	}
	runs := &runFile{directory: s.Directory}
	defer runs.close()
	if err := s.sortBatches(out, runs, source); err != nil || len(runs.runs) == 0 {
		return err
	}
	return s.mergeAll(out, runs)
}

// sortBatches writes to out if all the input is one batch, and else to runs.
func (s *Sorter) sortBatches(out io.Writer, runs *runFile, source io.Reader) error {
	in := &batchReader{Sorter: s, source: source}
	defer in.buffer.Free()
	for {
		batch, last, err := in.next(s.Memory)
		if err != nil {
			return err
		}
		if last && len(runs.runs) == 0 {
			_, err := s.sortTo(s.Meter.writing(out), batch)
			return err
		}
		s.Meter.expectMerge()
		longest, err := s.sortTo(s.Meter.writing(runs), batch)
		if err != nil {
			return err
		}
		runs.endRun(longest)
		debug.FreeOSMemory() // the library's scratch, since the next batch may need that memory for its bytes
		if last {
			return nil
		}
	}
}

// sortTo sorts a batch, writes it, and returns the size of its longest item.
func (s *Sorter) sortTo(out io.Writer, batch []byte) (longest int, err error) {
	stop := s.Meter.sorting(len(batch))
	sorted, err := s.Order.Sort(batch, s.Place)
	stop()
	if err != nil {
		return 0, err
	}
	defer sorted.Free()
	return sorted.Longest, s.writeTop(out, func(out io.Writer) error { return s.write(out, batch, sorted) })
}

// write gathers a sorted batch on all threads.
func (s *Sorter) write(out io.Writer, batch []byte, sorted item.Sorted) error {
	if sorted.Gather == nil || sorted.Len == 0 {
		_, err := out.Write(batch)
		return err
	}
	const mostWorkers = 32 // more would only wait for the one that writes
	// A task should fit its buffer even if its items are longer than most.
	perTask := max(1, s.tuning.gathered/2/(len(batch)/sorted.Len))
	next := 0
	return relay(out, min(workers.Threads()+1, mostWorkers, 1+sorted.Len/perTask), s.tuning.gathered, func(int) (task, error) {
		start, end := next, min(next+perTask, sorted.Len)
		if start == end {
			return nil, nil
		}
		next = end
		return gathering(sorted, start, end), nil
	})
}

// memoryFor returns the most memory that sorting so many bytes and items takes.
func (s *Sorter) memoryFor(size, items int) int64 {
	return int64(size) + int64(items)*int64(s.Order.Scratch())
}

// writeTop calls write, and stops it once it has written s.Top items.
func (s *Sorter) writeTop(out io.Writer, write func(io.Writer) error) error {
	if s.Top == All {
		return write(out)
	}
	if err := write(headWriter{out, s.Order.Framing().Head(s.Top)}); err != errEnough {
		return err
	}
	return nil
}

var errEnough = errors.New("enough items have been written")

// A headWriter passes on the first items of a stream, and then fails with errEnough.
type headWriter struct {
	out  io.Writer
	head *item.Head
}

func (w headWriter) Write(p []byte) (int, error) {
	n, err := w.out.Write(p[:w.head.Take(p)])
	if err == nil && w.head.Complete() {
		err = errEnough
	}
	return n, err
}
