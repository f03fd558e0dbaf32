package device

import (
	"fmt"

	"github.com/blocksort/blocksort/internal/gpu"
)

// The quicksort and the bucket sort work in rounds, on the lists of open ranges and leaves that ranges.cl describes.

// roundOutputWords is the size of the kernels' RoundOutputCounts.
const roundOutputWords = 3

// roundLimits are bounds that a sort cannot pass unless the device is faulty. The lists are sized by them.
type roundLimits struct {
	ranges, tiles, leaves int // in one round
	rounds                int
}

// mostRanges bounds the open ranges of a round, each of which is longer than a leaf can be.
func (e entrySorter) mostRanges() int { return e.Len/e.tuning.bitonicTileLen() + 1 }

// roundLimits returns the limits for rounds that cut ranges into tiles of a shape, and make so many leaves at most.
//
// If entries are numbers, each round of either sort at least halves the distance between a range's extremes: quick.cl
// and bucket.cl say why. So after a round for each bit of an entry, the entries of every open range are all the same,
// and one more round drops those ranges.
func (e entrySorter) roundLimits(shape tileShape, leaves int) roundLimits {
	return roundLimits{
		ranges: e.mostRanges(),
		tiles:  e.Len/shape.tileLen() + e.mostRanges(), // each range may end with a tile that is not full
		leaves: leaves,
		rounds: 8*e.entrySize + 1,
	}
}

// rangeWords is the size of the kernels' Range: four words and two entries, rounded up to a multiple of four words.
func (e entrySorter) rangeWords() int { return 4 * (1 + gpu.DivideUp(2*e.entrySize, 4*wordSize)) }

// roundScratch sizes all the scratch of the rounds but Counters.
func (e entrySorter) roundScratch(limits roundLimits) ScratchSizes {
	sizes := ScratchSizes{
		SpareKeys:  e.bytes(e.entrySize),
		Ranges:     wordBytes(limits.ranges * e.rangeWords()),
		NextRanges: wordBytes(limits.ranges * e.rangeWords()),
		TileOwners: wordBytes(limits.tiles),
		Leaves:     wordBytes(2 * limits.leaves),
		Outcome:    wordBytes(roundOutputWords),
	}
	if !e.structs() {
		sizes.TileExtremes = int64(limits.tiles) * 2 * int64(e.entrySize)
	}
	return sizes
}

// roundSource returns the program of a file that includes ranges.cl. It adds that file's macros to the given ones.
func (e entrySorter) roundSource(shape tileShape, macros defines, file string) gpu.Source {
	macros["ROUND_GROUP_SIZE"] = shape.GroupSize
	macros["ROUND_PER_ITEM"] = shape.PerItem
	macros["BITONIC_TILE"] = e.tuning.bitonicTileLen()
	return e.source(macros, file)
}

// rounds is the state of a sort in rounds. A sort repeats its own launches and then next, for as long as more says so.
type rounds struct {
	sorter  entrySorter
	q       *gpu.Queue
	program *gpu.Program
	shape   tileShape
	limits  roundLimits

	scratch  Scratch     // Ranges and NextRanges change places after each round
	result   *gpu.Buffer // where the sorted entries must end
	from, to *gpu.Buffer // this round moves the open ranges from the one to the other

	finished      int // how many rounds have ended
	ranges, tiles int // how many this round has
}

// startRounds opens one range of all the entries. If they fit a leaf, it sorts them at once, and there is no round.
func (e entrySorter) startRounds(q *gpu.Queue, source gpu.Source, shape tileShape, limits roundLimits, entries *gpu.Buffer, scratch Scratch) *rounds {
	r := &rounds{sorter: e, q: q, shape: shape, limits: limits, scratch: scratch, result: entries, from: entries, to: scratch.SpareKeys}
	// A Range and a Leaf both begin with a start and a count.
	whole := make([]uint32, e.rangeWords())
	whole[1] = uint32(e.Len)
	if e.Len <= e.tuning.bitonicTileLen() {
		q.Write(scratch.Leaves, 0, gpu.Bytes(whole[:2]))
		r.sortLeaves(1)
		return r
	}
	r.program = e.program(q, source)
	q.Write(scratch.Ranges, 0, gpu.Bytes(whole))
	r.begin(1, gpu.DivideUp(e.Len, shape.tileLen()))
	return r
}

// more reports whether there is another round to run.
func (r *rounds) more() bool { return r.ranges > 0 && r.q.Err() == nil }

// rangeGrid has a work-group for each open range, and tileGrid one for each of their tiles.
func (r *rounds) rangeGrid() gpu.Grid { return gpu.Groups(r.ranges, r.shape.GroupSize) }
func (r *rounds) tileGrid() gpu.Grid  { return gpu.Groups(r.tiles, r.shape.GroupSize) }

// begin starts a round with so many open ranges and tiles.
func (r *rounds) begin(ranges, tiles int) {
	r.ranges, r.tiles = ranges, tiles
	zeroWords(r.q, r.scratch.Outcome, roundOutputWords)
	r.q.Run(r.program, "list_tiles", r.rangeGrid(), r.scratch.Ranges, r.scratch.TileOwners)
}

// measure finds the extremes of the open ranges.
func (r *rounds) measure() {
	s := &r.scratch
	r.q.Run(r.program, "measure_tiles", r.tileGrid(), r.from, s.Ranges, s.TileOwners, s.TileExtremes)
	r.q.Run(r.program, "measure_ranges", r.rangeGrid(), s.Ranges, s.TileExtremes)
}

// next waits for the round to end, sorts the leaves that it made, and begins the next round with the ranges that it
// made. If the round has passed a limit, next fails the queue instead.
func (r *rounds) next() {
	counts := readWords(r.q, r.scratch.Outcome, roundOutputWords)
	ranges, tiles, leaves := int64(counts[0]), int64(counts[1]), int64(counts[2])
	r.finished++
	switch limits := r.limits; {
	case ranges > int64(limits.ranges) || tiles > int64(limits.tiles) || leaves > int64(limits.leaves):
		r.q.Fail(fmt.Errorf("a round of the sort made %d ranges, %d tiles and %d leaves, where the most are %d, %d and %d",
			ranges, tiles, leaves, limits.ranges, limits.tiles, limits.leaves))
	case ranges > 0 && r.finished >= limits.rounds:
		r.q.Fail(fmt.Errorf("the sort has not ended after %d rounds, which are enough for any input", r.finished))
	default:
		r.from, r.to = r.to, r.from
		r.scratch.Ranges, r.scratch.NextRanges = r.scratch.NextRanges, r.scratch.Ranges
		r.sortLeaves(int(leaves))
		r.begin(int(ranges), int(tiles))
	}
}

func (r *rounds) sortLeaves(count int) {
	e := r.sorter
	grid := gpu.Groups(count, e.tuning.tileGroupSize())
	r.q.Run(e.program(r.q, e.bitonicTileSource()), "sort_leaves", grid, r.from, r.result, r.scratch.Leaves)
}
