package external

import (
	"bufio"
	"io"
	"slices"

	"github.com/blocksort/blocksort/cmd/internal/filesort/item"
	"github.com/blocksort/blocksort/cmd/internal/filesort/pages"
	"github.com/blocksort/blocksort/internal/workers"
)

// Runs are merged one window at a time. A window is the next items of the output, few enough to fit a thread's cache.
//
// Each run offers its next few items. The bound is the last item of the offer that ends first in the order. Whatever comes
// before the bound must be in an offer, so those items are a window. They are copied together in the order of the runs, and a
// stable sort of the copy merges them. Only cutting the windows and writing them is serial. The sorts run on all threads, and
// in the cache the library's sort is faster than a heap that compares items.

// mergeAll merges all the runs of a file into out. If they are too many, it first merges groups of them into longer ones.
func (s *Sorter) mergeAll(out io.Writer, file *runFile) error {
	groups := s.group(file.runs)
	if len(groups) == 1 {
		return s.merge(s.Meter.merging(out), file, groups[0])
	}
	s.Meter.expectPass(file.size)
	longer := &runFile{directory: s.Directory}
	defer longer.close()
	for _, group := range groups {
		if err := s.merge(s.Meter.merging(longer), file, group); err != nil {
			return err
		}
		longer.endRun(slices.MaxFunc(group, func(a, b run) int { return a.longest - b.longest }).longest)
	}
	file.close()
	return s.mergeAll(out, longer)
}

// mergeMemory is what a merge may hold. The garbage of its sorts may take as much again before it is collected.
func (s *Sorter) mergeMemory() int { return max(s.Memory/2, s.tuning.leastMerge) }

// group cuts the runs into groups that can be merged at once. A run's longest item may be in its offer and in a window.
func (s *Sorter) group(runs []run) (groups [][]run) {
	for len(runs) > 0 {
		count, longest := 0, 0
		for ; count < min(len(runs), s.tuning.mergedRuns); count++ {
			if longest += runs[count].longest; count >= 2 && longest > s.mergeMemory()/2 {
				break
			}
		}
		groups, runs = append(groups, runs[:count]), runs[count:]
	}
	return groups
}

func (s *Sorter) merge(out io.Writer, file *runFile, runs []run) error {
	const leastWindows = 4 // so many windows fit the memory, if there are no long items
	sortMemory := max(s.tuning.window, min(len(runs)*s.tuning.leastOffer, s.mergeMemory()/leastWindows-s.tuning.gathered))
	windowMemory := sortMemory + s.tuning.gathered
	m := &merger{order: s.Order}
	defer m.free()
	for _, r := range runs {
		c := &cursor{Sorter: s, file: file, unread: r, offerMemory: max(1, sortMemory/len(runs))}
		m.cursors = append(m.cursors, c)
		if err := c.advance(0); err != nil {
			return err
		}
		windowMemory += r.longest
	}
	// The offers take as much as one window.
	m.windows = make([]pages.Buffer, max(1, min(workers.Threads()+1, s.mergeMemory()/windowMemory-1)))
	return s.writeTop(out, func(out io.Writer) error { return relay(out, len(m.windows), s.tuning.gathered, m.nextWindow) })
}

// A merger cuts runs into windows.
type merger struct {
	order   item.Order
	cursors []*cursor
	windows []pages.Buffer // one for each worker
	parts   [][]byte       // what each run gives to the latest window
}

func (m *merger) free() {
	for i := range m.windows {
		m.windows[i].Free()
	}
	for _, c := range m.cursors {
		c.buffer.Free()
	}
}

// nextWindow fills a worker's buffer with the next window, and returns the task that sorts it, or nil at the end.
func (m *merger) nextWindow(worker int) (task, error) {
	bounding := m.boundingRun()
	if bounding < 0 {
		return nil, nil
	}
	m.parts = m.parts[:0]
	for i, c := range m.cursors {
		// Items that equal the bound wait if their run is later, since the bounding run may have more of them. If only
		// unique items are written, it has no more, and equal items must meet in one window so that all but one are dropped.
		if i == bounding {
			m.parts = append(m.parts, c.offer)
		} else {
			m.parts = append(m.parts, c.before(m.cursors[bounding].last, i < bounding || m.order.Unique()))
		}
	}
	window := &m.windows[worker]
	window.Truncate(0)
	for i, part := range m.parts {
		if len(part) == 0 {
			continue
		}
		if _, err := window.Write(part); err != nil {
			return nil, err
		}
		if err := m.cursors[i].advance(len(part)); err != nil {
			return nil, err
		}
	}
	inOrder := window.Len() == len(m.parts[bounding])
	return func(w *bufio.Writer) error { return m.writeWindow(w, window.Bytes(), inOrder) }, nil
}

// boundingRun returns the first run whose offer ends no later than any other, or -1 if all have ended.
func (m *merger) boundingRun() int {
	bounding := -1
	for i, c := range m.cursors {
		if len(c.offer) > 0 && (bounding < 0 || c.last.Compare(m.cursors[bounding].last) < 0) {
			bounding = i
		}
	}
	return bounding
}

func (m *merger) writeWindow(w *bufio.Writer, window []byte, inOrder bool) error {
	if !inOrder {
		sorted, err := m.order.Sort(window, item.OnOneThread())
		if err != nil {
			return err
		}
		defer sorted.Free()
		if sorted.Gather != nil {
			sorted.Gather(w, 0, sorted.Len)
			return nil
		}
	}
	_, err := w.Write(window)
	return err
}
