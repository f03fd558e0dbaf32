package host

import (
	"slices"
	"sort"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/sort/key"
	"github.com/blocksort/blocksort/internal/workers"
)

// The multiway merge reads and writes memory once, however many runs there are. The output is cut into a stretch for
// each thread, and a search finds the part of each run that belongs to it. A thread then takes a block from the fronts
// of its runs, small enough for its cache, and merges neighbours there until one run is left.

const (
	// blockLen is how many elements a block has at most, unless there are very many runs.
	blockLen = 1 << 15
	// leastStep is the fewest elements of a run that are worth the search for a block's end.
	leastStep = 64
	// leastFill says that a block must be at least a quarter full.
	leastFill = 4
	// stretchesPerThread evens out threads of different speeds.
	stretchesPerThread = 4
)

// Merge merges sorted runs into dst. Of equal keys, those of earlier runs come first. If dst.Keys is nil, only the
// values are written. It ignores cancellation, which would leave dst with some elements twice and others missing.
func (f Format) Merge(w *workers.Team, dst Table, runs []Table) {
	switch f.Order.Size {
	case 1:
		merger[uint8]{f, rankerOf[uint8](f)}.merge(w, dst, runs)
	case 2:
		merger[uint16]{f, rankerOf[uint16](f)}.merge(w, dst, runs)
	case 4:
		merger[uint32]{f, rankerOf[uint32](f)}.merge(w, dst, runs)
	default:
		merger[uint64]{f, rankerOf[uint64](f)}.merge(w, dst, runs)
	}
}

type merger[C key.Code] struct {
	Format
	ranker ranker[C]
}

func (m merger[C]) len(t Table) int { return len(t.Keys) / gpu.SizeOf[C]() }

func (m merger[C]) merge(w *workers.Team, dst Table, runs []Table) {
	n := 0
	for _, run := range runs {
		n += m.len(run)
	}
	stretches := stretchesPerThread * w.Chunks(n)
	size := gpu.DivideUp(n, stretches)
	w.Each(stretches, n, func(i int) {
		start, end := min(i*size, n), min((i+1)*size, n)
		starts, ends := m.split(runs, start), m.split(runs, end)
		parts := make([]Table, len(runs))
		for r, run := range runs {
			parts[r] = m.Slice(run, starts[r], ends[r])
		}
		m.mergeStretch(m.Slice(dst, start, end), parts, end-start)
	})
}

// split returns how many of the first n elements of the output come from each run. It bisects the ranks for that of
// the last of them, and shares the keys of that rank out in the order of the runs.
func (m merger[C]) split(runs []Table, n int) []int {
	below, through, middle := make([]int, len(runs)), make([]int, len(runs)), make([]int, len(runs))
	for r, run := range runs {
		through[r] = m.len(run)
	}
	for low, high := C(0), ^C(0); low < high; {
		rank, total := low+(high-low)/2, 0
		for r, run := range runs {
			middle[r] = below[r] + m.countBefore(view[C](run.Keys)[below[r]:through[r]], rank, true)
			total += middle[r]
		}
		if total < n {
			low, below, middle = rank+1, middle, below
		} else {
			high, through, middle = rank, middle, through
		}
	}
	for _, count := range below {
		n -= count
	}
	for r := range runs {
		ties := min(n, through[r]-below[r])
		below[r], n = below[r]+ties, n-ties
	}
	return below
}

// countBefore returns how many sorted keys rank below a bound, or with `ties` not above it.
func (m merger[C]) countBefore(keys []C, bound C, ties bool) int {
	return sort.Search(len(keys), func(i int) bool {
		rank := m.ranker.rank(keys[i])
		return rank > bound || rank == bound && !ties
	})
}

// mergeStretch merges runs of n elements in all, on one thread.
func (m merger[C]) mergeStretch(dst Table, runs []Table, n int) {
	capacity := min(n, max(blockLen, leastStep*len(runs)))
	b := newBlock(m, capacity)
	for done := 0; done < n; {
		runs = slices.DeleteFunc(runs, func(run Table) bool { return len(run.Keys) == 0 })
		for r, count := range m.nextBlock(runs, n-done, capacity) {
			b.add(m.Slice(runs[r], 0, count))
			runs[r] = m.Slice(runs[r], count, m.len(runs[r]))
		}
		count := b.len()
		b.flush(m.Slice(dst, done, done+count))
		done += count
	}
}

// nextBlock returns how many elements each run gives to the next block, when so many are left in all.
//
// Allowing each run an even share takes one search of each, and nearly fills the block if the runs interleave. With
// ties or nearly sorted input one run supplies almost all, and only the dearer split keeps blocks from being tiny.
func (m merger[C]) nextBlock(runs []Table, left, capacity int) []int {
	step := left
	if left > capacity {
		step = capacity / len(runs)
	}
	last, bound := m.blockEnd(runs, step)
	counts, total := make([]int, len(runs)), 0
	for r, run := range runs {
		counts[r] = min(step, m.len(run))
		if r != last && last < len(runs) {
			counts[r] = m.countBefore(view[C](run.Keys)[:counts[r]], bound, r < last)
		}
		total += counts[r]
	}
	if total < left && total*leastFill < capacity {
		return m.split(runs, capacity)
	}
	return counts
}

// blockEnd finds the first element of the output that is the step-th of its run, and has more behind it. No run has
// more than step elements up to there. If there is none, last is len(runs).
func (m merger[C]) blockEnd(runs []Table, step int) (last int, bound C) {
	last = len(runs)
	for r, run := range runs {
		if keys := view[C](run.Keys); len(keys) > step {
			if rank := m.ranker.rank(keys[step-1]); last == len(runs) || rank < bound {
				last, bound = r, rank
			}
		}
	}
	return last, bound
}
