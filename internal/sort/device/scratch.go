package device

import "github.com/blocksort/blocksort/internal/gpu"

// scratchOf names every scratch buffer that any sort uses. One sort uses only some of them.
//
// A sort that runs another sort must not keep anything in the other's buffers meanwhile. So the fields come in two
// groups: those of the outer sorts, and those of the algorithms that they run.
type scratchOf[T any] struct {
	Checks T // what the checks have found; its size is always 0, since withChecks supplies it

	// The outer sorts of positions.go and segments.go.
	StandInValues T // positions that take the place of values of size 0
	Positions     T // where each element came from
	SegmentKeys   T // a copy of the keys, and then each key's segment number
	SegmentBounds T // if they come from the host
	SegmentLists  T // the segments that are not short, by their length

	// Any algorithm.
	SpareKeys   T // the second buffer that keys, or entries, move back and forth between
	SpareValues T // the same for values; elements are also gathered into it when they are put in a known order
	Sample      T // what the survey reads back
	Counters    T // for digits, buckets, slices or the sides of pivots; the algorithm's kernels give the layout
	Outcome     T // the few words that the host reads back to learn how to go on
	Leaves      T // ranges that one work-group each is to sort
	ScanSums    T // primitive.Scan's scratch

	// The MSD radix sort.
	Reservations T // how much room the MSD partition has taken in each child range

	// The sample sort. strips.cl describes the lists.
	SplitterSample, Splitters T
	Roots, Strips             T
	StripEnds                 T // where the strips of each tile end, until they are listed
	NodeStarts, ChildStarts   T
	SlotTiles, OrderedTiles   T
	Pieces                    T // of leaves that are too long

	// The bitonic sort, the quicksort and the bucket sort. ranges.cl describes the lists.
	Entries                  T // keys with their positions, for a stable sort
	Ranges, NextRanges       T
	TileOwners, TileExtremes T
}

const scratchFields = 29

func (s *scratchOf[T]) fields() [scratchFields]*T {
	return [...]*T{
		&s.Checks,
		&s.StandInValues, &s.Positions, &s.SegmentKeys, &s.SegmentBounds, &s.SegmentLists,
		&s.SpareKeys, &s.SpareValues, &s.Sample, &s.Counters, &s.Outcome, &s.Leaves, &s.ScanSums,
		&s.Reservations,
		&s.SplitterSample, &s.Splitters, &s.Roots, &s.Strips, &s.StripEnds, &s.NodeStarts, &s.ChildStarts,
		&s.SlotTiles, &s.OrderedTiles, &s.Pieces,
		&s.Entries, &s.Ranges, &s.NextRanges, &s.TileOwners, &s.TileExtremes,
	}
}

// Scratch is the scratch buffers of a sort. Each must be at least as large as the plan's ScratchSizes says, and may be
// nil where that is 0. What they hold before and after the sort does not matter.
type Scratch scratchOf[*gpu.Buffer]

// ScratchSizes is the size in bytes of each buffer of a Scratch.
type ScratchSizes scratchOf[int64]

func (s *Scratch) fields() [scratchFields]**gpu.Buffer { return (*scratchOf[*gpu.Buffer])(s).fields() }

func (s ScratchSizes) fields() [scratchFields]*int64 { return (*scratchOf[int64])(&s).fields() }

// Max returns the larger size of each buffer. Two sorts that run one after the other can share such a Scratch.
func (s ScratchSizes) Max(other ScratchSizes) ScratchSizes {
	result, others := scratchOf[int64](s), other.fields()
	for i, size := range result.fields() {
		*size = max(*size, *others[i])
	}
	return ScratchSizes(result)
}

// Total returns the sum of the sizes.
func (s ScratchSizes) Total() (total int64) {
	for _, size := range s.fields() {
		total += *size
	}
	return total
}

// List returns the sizes that are not 0. A job must ask the budget for all its memory at once, so the caller adds its
// own sizes to these, and gives the buffers that it gets for these to Assign.
func (s ScratchSizes) List() []int64 {
	list := make([]int64, 0, scratchFields)
	for _, size := range s.fields() {
		if *size > 0 {
			list = append(list, *size)
		}
	}
	return list
}

// Assign gives their names to buffers that were allocated with the sizes of List, in that order.
func (s ScratchSizes) Assign(buffers gpu.Buffers) Scratch {
	var scratch Scratch
	named := scratch.fields()
	for i, size := range s.fields() {
		if *size > 0 {
			*named[i] = buffers[0]
			buffers = buffers[1:]
		}
	}
	return scratch
}
