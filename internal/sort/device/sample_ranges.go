package device

import "github.com/blocksort/blocksort/internal/gpu"

// The sample sort and the sort of segments both sort ranges that fit local memory, and merge longer ones from pieces.

// sortRanges sorts count ranges of a list in place, from the first-th on. They must fit work-groups of the given shape.
func (s sampleSorter) sortRanges(q *gpu.Queue, shape localSortShape, data Data, list *gpu.Buffer, first, count int) {
	if count == 0 {
		return // and so build no program
	}
	passes := 1
	if s.Order.Size == 8 && s.ValueSize > 0 {
		passes = 3 // sort_ranges.cl says why
	}
	s.tuning.Leaf = shape
	for pass := range passes {
		q.Run(s.programOf(q, s.recipe(sampleRanges)), "sort_ranges", gpu.Groups(count, shape.GroupSize),
			data.Keys, data.Values, s.Order.Flip(), list, first, pass)
	}
}

// mergePieces merges the sorted pieces that Pieces lists, of ranges up to a length. Each round moves them between the data
// and the spare buffers. If they end in the spare ones, one more round, which has nothing to merge, copies them back.
func (s sampleSorter) mergePieces(q *gpu.Queue, data Data, pieces, longest int, scratch Scratch) {
	from, to := data, Data{Keys: scratch.SpareKeys, Values: scratch.SpareValues}
	pieceLen, shape := s.tuning.Leaf.tileLen(), s.tuning.Merge
	grid := gpu.Grid{Groups: pieces, Rows: gpu.DivideUp(pieceLen, shape.tileLen()), Size: shape.GroupSize}
	for runLen := int64(pieceLen); runLen < int64(longest) || from != data; runLen *= 2 {
		q.Run(s.programOf(q, s.recipe(sampleLists)), "merge_pieces", grid,
			from.Keys, from.Values, to.Keys, to.Values, s.Order.Flip(), scratch.Pieces, int(min(runLen, int64(longest))))
		from, to = to, from
	}
}

// mergeSort cuts the job's keys into ranges of one length, and sorts each by merging its pieces.
func (s sampleSorter) mergeSort(q *gpu.Queue, data Data, rangeLen int, scratch Scratch) {
	pieceLen := s.tuning.Leaf.tileLen()
	pieces := s.Len / rangeLen * gpu.DivideUp(rangeLen, pieceLen)
	q.Run(s.programOf(q, s.recipe(sampleLists)), "cut_into_pieces", itemGrid(pieces), rangeLen, pieceLen, pieces, scratch.Pieces, scratch.Leaves)
	s.sortRanges(q, s.tuning.Leaf, data, scratch.Leaves, 0, pieces)
	s.mergePieces(q, data, pieces, rangeLen, scratch)
}
