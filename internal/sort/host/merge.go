package host

import (
	"slices"
	"sort"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/sort/key"
	"github.com/blocksort/blocksort/internal/workers"
)

// The multiway merge reads and writes main memory once, however many runs there are. The output is cut into chunks,
// which the threads take in turn, and a search finds the part of each run that belongs to a chunk. A thread then works
// through its chunk one window at a time. A window is the next entries of the output, few enough to fit the thread's
// cache. They come from the fronts of the runs, and are merged in the cache, two runs at a time, until one run is left.

const (
	// windowLen is how many entries a window holds, unless there are very many runs.
	windowLen = 1 << 15
	// leastPerRun is how many entries a window holds for each run at least, so that the search of each run pays.
	leastPerRun = 64
	// fillDivisor says how full a window must be: it holds at least its capacity divided by this.
	fillDivisor = 4
	// chunksPerThread is more than one so that a fast thread can take over work from a slow one.
	chunksPerThread = 4
)

// Merge merges sorted runs into dst. Of equal keys, those of earlier runs come first. If dst.Keys is nil, only the
// values are written. It ignores cancellation, which would leave dst with some entries twice and others missing.
func (l Layout) Merge(w *workers.Team, dst Entries, runs []Entries) {
	switch l.Order.Size {
	case 1:
		merger[uint8]{l, coderOf[uint8](l)}.merge(w, dst, runs)
	case 2:
		merger[uint16]{l, coderOf[uint16](l)}.merge(w, dst, runs)
	case 4:
		merger[uint32]{l, coderOf[uint32](l)}.merge(w, dst, runs)
	default:
		merger[uint64]{l, coderOf[uint64](l)}.merge(w, dst, runs)
	}
}

// A merger merges runs whose keys are as wide as C.
type merger[C key.Code] struct {
	Layout
	coder coder[C]
}

func (m merger[C]) len(t Entries) int { return len(t.Keys) / gpu.SizeOf[C]() }

func (m merger[C]) merge(w *workers.Team, dst Entries, runs []Entries) {
	n := 0
	for _, run := range runs {
		n += m.len(run)
	}
	chunks := chunksPerThread * w.Chunks(n)
	size := gpu.DivideUp(n, chunks)
	w.Each(chunks, n, func(i int) {
		start, end := min(i*size, n), min((i+1)*size, n)
		starts, ends := m.split(runs, start), m.split(runs, end)
		parts := make([]Entries, len(runs))
		for r, run := range runs {
			parts[r] = m.Slice(run, starts[r], ends[r])
		}
		m.mergeChunk(m.Slice(dst, start, end), parts, end-start)
	})
}

// split returns how many of the output's first n entries come from each run.
//
// It finds the code of the last of those entries by bisection. In each run, `below` counts the keys whose codes are under
// `low`, and `through` those whose codes are at most `high`. When the two bounds meet, the keys between these counts are
// all equal, and the earlier runs give theirs first.
func (m merger[C]) split(runs []Entries, n int) []int {
	below, through, middle := make([]int, len(runs)), make([]int, len(runs)), make([]int, len(runs))
	for r, run := range runs {
		through[r] = m.len(run)
	}
	for low, high := C(0), ^C(0); low < high; {
		code := low + (high-low)/2
		total := 0
		for r, run := range runs {
			middle[r] = below[r] + m.countBefore(gpu.Elements[C](run.Keys)[below[r]:through[r]], code, true)
			total += middle[r]
		}
		if total < n {
			low = code + 1
			below, middle = middle, below
		} else {
			high = code
			through, middle = middle, through
		}
	}
	for _, count := range below {
		n -= count
	}
	for r := range runs {
		equal := min(n, through[r]-below[r])
		below[r] += equal
		n -= equal
	}
	return below
}

// countBefore returns how many of the sorted keys have a code under the bound, or with orEqual at most the bound.
func (m merger[C]) countBefore(keys []C, bound C, orEqual bool) int {
	return sort.Search(len(keys), func(i int) bool {
		code := m.coder.code(keys[i])
		return code > bound || code == bound && !orEqual
	})
}

// mergeChunk merges runs that have n entries in all, on one thread.
func (m merger[C]) mergeChunk(dst Entries, runs []Entries, n int) {
	capacity := min(n, max(windowLen, leastPerRun*len(runs)))
	w := newWindow(m, capacity)
	for done := 0; done < n; {
		runs = slices.DeleteFunc(runs, func(run Entries) bool { return len(run.Keys) == 0 })
		for r, count := range m.nextWindow(runs, n-done, capacity) {
			w.add(m.Slice(runs[r], 0, count))
			runs[r] = m.Slice(runs[r], count, m.len(runs[r]))
		}
		count := w.len()
		w.flush(m.Slice(dst, done, done+count))
		done += count
	}
}

// nextWindow returns how many entries each run gives to the next window. The runs have `left` entries in all.
//
// It first tries a cheap way, with one search of each run: no run may give more than `perRun`, the capacity divided by
// the number of runs. That nearly fills the window if the runs interleave evenly. With many equal keys or nearly sorted
// input, one run supplies almost everything, and the window would be tiny. It then pays for split, which fills the
// window exactly.
func (m merger[C]) nextWindow(runs []Entries, left, capacity int) []int {
	perRun := left
	if left > capacity {
		perRun = capacity / len(runs)
	}
	last, bound := m.windowEnd(runs, perRun)
	counts, total := make([]int, len(runs)), 0
	for r, run := range runs {
		counts[r] = min(perRun, m.len(run))
		if r != last && last < len(runs) {
			counts[r] = m.countBefore(gpu.Elements[C](run.Keys)[:counts[r]], bound, r < last)
		}
		total += counts[r]
	}
	if total < left && total*fillDivisor < capacity {
		return m.split(runs, capacity)
	}
	return counts
}

// windowEnd looks at the runs that have more than `perRun` entries, and compares the last of the first `perRun` entries
// of each, to find the one that comes first in the output. It returns that run and that entry's code. If the window
// ends there, no run gives more than `perRun` entries. If no run is that long, last is len(runs).
func (m merger[C]) windowEnd(runs []Entries, perRun int) (last int, bound C) {
	last = len(runs)
	for r, run := range runs {
		if keys := gpu.Elements[C](run.Keys); len(keys) > perRun {
			if code := m.coder.code(keys[perRun-1]); last == len(runs) || code < bound {
				last, bound = r, code
			}
		}
	}
	return last, bound
}
