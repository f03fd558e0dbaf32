package external

import (
	"bufio"
	"errors"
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

// offerSlackDivisor says by what part an offer may exceed its memory.
const offerSlackDivisor = 4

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
	m := &merger{Sorter: s, file: file, offerMemory: max(1, s.tuning.window/len(runs))}
	windowMemory := s.tuning.window + s.tuning.gathered
	for _, r := range runs {
		m.cursors = append(m.cursors, &cursor{unread: r, offerSize: m.offerMemory})
		windowMemory += r.longest
	}
	// The offers take as much as one window.
	windows := make([]pages.Buffer, max(1, min(workers.Threads()+1, s.mergeMemory()/windowMemory-1)))
	defer func() {
		for i := range windows {
			windows[i].Free()
		}
		for _, c := range m.cursors {
			c.buffer.Free()
		}
	}()
	return s.writeTop(out, func(out io.Writer) error {
		return relay(out, len(windows), s.tuning.gathered, func(worker int) (task, error) { return m.nextWindow(&windows[worker]) })
	})
}

// A merger cuts runs into windows.
type merger struct {
	*Sorter
	file        *runFile
	cursors     []*cursor
	offerMemory int // for sorting one run's offer
}

// A cursor is what is left of a run.
type cursor struct {
	unread run
	buffer pages.Buffer
	offer  []byte // the buffer's first items
	last   []byte // the offer's last item
	taken  int    // how much of the offer the latest window took

	offerSize int // the size that is likely to fit the memory for an offer
}

// nextWindow fills a buffer with the next window, and returns the task that sorts it, or nil at the end.
func (m *merger) nextWindow(window *pages.Buffer) (task, error) {
	bounding := -1
	for i, c := range m.cursors {
		if err := m.renewOffer(c); err != nil {
			return nil, err
		}
		if len(c.offer) > 0 && (bounding < 0 || m.Order.Compare(c.last, m.cursors[bounding].last) < 0) {
			bounding = i
		}
	}
	if bounding < 0 {
		return nil, nil
	}
	window.Truncate(0)
	for i, c := range m.cursors {
		// Items that equal the bound wait if their run is later, since the bounding run may have more of them. If items are
		// unique it has not, and they must all be in one window.
		c.taken = m.sizeBefore(c.offer, m.cursors[bounding].last, i <= bounding || m.Order.Unique())
		if _, err := window.Write(c.offer[:c.taken]); err != nil {
			return nil, err
		}
	}
	inOrder := window.Len() == m.cursors[bounding].taken
	return func(w *bufio.Writer) error { return m.writeWindow(w, window.Bytes(), inOrder) }, nil
}

// renewOffer drops what has been taken from a run's offer, and makes it as long again as it may be.
func (m *merger) renewOffer(c *cursor) error {
	if c.taken == 0 && len(c.offer) > 0 {
		return nil
	}
	c.buffer.Drop(c.taken)
	c.taken = 0
	items, err := m.readItems(c)
	c.offer = items
	if len(items) == 0 {
		return err
	}
	// Short items need more memory for their size. The next offer's will probably be like these.
	for {
		memory := m.memoryOf(c.offer)
		c.offerSize = int(int64(len(c.offer)) * int64(m.offerMemory) / memory)
		shorter := m.Order.Framing().Front(c.offer, c.offerSize)
		if memory <= int64(m.offerMemory+m.offerMemory/offerSlackDivisor) || len(shorter) == len(c.offer) {
			break
		}
		c.offer = shorter
	}
	c.last = m.Order.Framing().Last(c.offer)
	return nil
}

// readItems returns a run's next items: about c.offerSize bytes, and at least one item unless the run has ended.
func (m *merger) readItems(c *cursor) ([]byte, error) {
	framing := m.Order.Framing()
	for size := c.offerSize; ; size = min(2*c.buffer.Len()+1, c.unread.longest) {
		if err := m.fill(c, size); err != nil {
			return nil, err
		}
		if items := framing.Whole(c.buffer.Bytes()); len(items) > 0 || c.unread.start == c.unread.end {
			return framing.Front(items, c.offerSize), nil
		}
		if c.buffer.Len() >= c.unread.longest {
			return nil, m.file.explain(errors.New("it has changed since it was written"))
		}
	}
}

// fill reads a run until its buffer has a size, or all of the run.
func (m *merger) fill(c *cursor, size int) error {
	missing := int(min(int64(size-c.buffer.Len()), c.unread.end-c.unread.start))
	if missing <= 0 {
		return nil
	}
	room, err := c.buffer.Extend(missing)
	if err != nil {
		return err
	}
	c.unread.start += int64(missing)
	return m.file.readAt(room, c.unread.start-int64(missing))
}

// sizeBefore returns the size of those sorted items that come before a bound, or with orEqual do not come after it.
func (m *merger) sizeBefore(items, bound []byte, orEqual bool) (size int) {
	for len(items) > 0 {
		start, end := m.Order.Framing().Around(items, len(items)/2)
		if result := m.Order.Compare(items[start:end], bound); result < 0 || result == 0 && orEqual {
			size, items = size+end, items[end:]
		} else {
			items = items[:start]
		}
	}
	return size
}

func (m *merger) writeWindow(w *bufio.Writer, window []byte, inOrder bool) error {
	if !inOrder {
		sorted, err := m.Order.Sort(window, item.OnOneThread())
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
