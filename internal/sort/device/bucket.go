package device

import (
	"math/bits"

	"github.com/blocksort/blocksort/internal/gpu"
)

// slicesPerPacker is the fewest slices that a packer, which is one work-item of pack_slices, packs into leaves.
const slicesPerPacker = 128

// mostSlices bounds the slices of a round.
func (e entrySorter) mostSlices() int { return e.Len/e.tuning.sliceLen() + 1 }

func (e entrySorter) bucketSource() gpu.Source {
	return e.roundSource(e.tuning.Bucket, defines{
		"BUCKET_SLICE_LENGTH":      e.tuning.sliceLen(),
		"BUCKET_SLICES_PER_PACKER": slicesPerPacker,
		"BUCKET_CACHE_BITS":        bits.Len(uint(e.tuning.Bucket.tileLen())) - 2, // a line for every two entries of a tile
	}, "sorting/bucket.cl")
}

// bucketLimits bounds the leaves by the two reasons for which a work-item of pack_slices ends one. Either the next slice
// does not fit, which can happen twice in each leaf's capacity of entries, or the work-item has no more slices.
func (e entrySorter) bucketLimits() roundLimits {
	packers := e.mostSlices()/slicesPerPacker + e.mostRanges()
	return e.roundLimits(e.tuning.Bucket, 2*e.mostRanges()+packers)
}

// bucketScratch has a counter for each slice.
func (e entrySorter) bucketScratch() ScratchSizes {
	sizes := e.roundScratch(e.bucketLimits())
	sizes.Counters = wordBytes(e.mostSlices())
	return sizes
}

// bucket sorts the entries in place with the adaptive bucket sort of bucket.cl.
func (e entrySorter) bucket(q *gpu.Queue, entries *gpu.Buffer, nearlySorted bool, scratch Scratch) {
	r := e.startRounds(q, e.bucketSource(), e.tuning.Bucket, e.bucketLimits(), entries, scratch)
	s := &r.scratch
	for r.more() {
		r.measure()
		zeroWords(q, s.Counters, e.mostSlices())
		q.Run(r.program, "count_slices", r.tileGrid(), r.from, s.Ranges, s.TileOwners, nearlySorted, s.Counters)
		q.Run(r.program, "pack_slices", r.rangeGrid(), s.Ranges, s.Counters, s.NextRanges, s.Leaves, s.Outcome)
		q.Run(r.program, "scatter_slices", r.tileGrid(), r.from, r.to, s.Ranges, s.TileOwners, nearlySorted, s.Counters)
		r.next()
	}
}
