package device

import (
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/blocksort/blocksort/internal/gpu"
)

func (e entrySorter) quickSource() gpu.Source {
	return e.roundSource(e.tuning.Quick, defines{}, "sorting/quick.cl")
}

// quickLimits allows each range to split into two leaves.
func (e entrySorter) quickLimits() roundLimits {
	limits := e.roundLimits(e.tuning.Quick, 2*e.mostRanges())
	if e.structs() {
		limits.rounds = math.MaxInt // sampled pivots promise no progress, so quick itself ends the rounds
	}
	return limits
}

// quickScratch has a counter for each side of each range.
func (e entrySorter) quickScratch() ScratchSizes {
	sizes := e.roundScratch(e.quickLimits())
	sizes.Counters = wordBytes(2 * e.mostRanges())
	return sizes
}

// quick sorts the entries in place with the quicksort of quick.cl.
func (e entrySorter) quick(q *gpu.Queue, entries *gpu.Buffer, scratch Scratch) {
	r := e.startRounds(q, e.quickSource(), e.tuning.Quick, e.quickLimits(), entries, scratch)
	s := &r.scratch
	if !e.structs() {
		r.measure() // in later rounds, split_ranges has given each range its extremes
	}
	evenDepth := bits.Len(uint(e.mostRanges())) // the rounds that are needed if every pivot splits its range in half
	for r.more() {
		if e.structs() {
			if r.finished > e.Tuning.DepthFactor*evenDepth {
				r.finishWithBitonic()
				return
			}
			q.Run(r.program, "sample_pivots", itemGrid(r.ranges), r.from, s.Ranges, r.ranges)
		}
		zeroWords(q, s.Counters, 2*r.ranges)
		q.Run(r.program, "partition_tiles", r.tileGrid(), r.from, r.to, s.Ranges, s.TileOwners, s.Counters, s.TileExtremes)
		q.Run(r.program, "split_ranges", r.rangeGrid(), s.Ranges, s.Counters, s.TileExtremes, s.NextRanges, s.Leaves, s.Outcome)
		r.next()
	}
}

// finishWithBitonic sorts each open range with the bitonic sort, in place of further rounds. Sampled pivots can be
// unlucky, and a comparison that is not a valid order may never split a range.
func (r *rounds) finishWithBitonic() {
	e := r.sorter
	entrySize := int64(e.entrySize)
	for words := range slices.Chunk(readWords(r.q, r.scratch.Ranges, r.ranges*e.rangeWords()), e.rangeWords()) {
		start, count := int64(words[0]), int64(words[1])
		if count == 0 || start+count > int64(e.Len) {
			r.q.Fail(fmt.Errorf("the quicksort of %d entries left a range from %d to %d", e.Len, start, start+count))
			return
		}
		if r.from != r.result {
			r.q.Copy(r.result, start*entrySize, r.from, start*entrySize, count*entrySize)
		}
		e.bitonic(r.q, r.result, int(start), int(count))
	}
}
