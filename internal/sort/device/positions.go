package device

import (
	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/sort/key"
)

// The sorts in this file each run a simpler one, whose values are the keys' positions.

var positionSource = gpu.Source{Files: []string{"sorting/positions.cl"}}

// A permutation lists, for each place of the output, the position of the element that goes there. The positions are the
// first words of records of recordSize bytes.
type permutation struct {
	records    *gpu.Buffer
	recordSize int
}

// permute puts the job's elements, of so many bytes each, in the order of a permutation. It gathers them into spare,
// and copies them back.
func (s sorter) permute(q *gpu.Queue, elements *gpu.Buffer, size int, order permutation, spare *gpu.Buffer) {
	if size == 0 {
		return
	}
	q.Run(s.program(q, positionSource), "gather", s.elementGrid(), elements, spare, s.Len, size, order.records, order.recordSize/wordSize)
	q.Copy(elements, 0, spare, 0, s.bytes(size))
}

// withPositions returns the job of sorting the same keys with their positions as values.
func (s sorter) withPositions() sorter {
	s.ValueSize = wordSize
	s.Numbered = true
	s.EmptyValues = false
	return s
}

// planNumbered writes the keys' positions into the values, and sorts the pairs.
func planNumbered(s sorter) Plan {
	s.Numbered = false
	inner := s.plan()
	return Plan{inner.Scratch, func(q *gpu.Queue, data Data, scratch Scratch) {
		q.Run(s.program(q, positionSource), "number", s.elementGrid(), data.Values, s.Len)
		inner.Enqueue(q, data, scratch)
		if s.checked() && !s.structs() {
			s.checkKeys(q, data, s.checkedSegments(q, data, scratch), scratch)
		}
	}}
}

// planEmptyValues sorts keys stably. Only a sort of pairs is stable, so the keys get values that are then thrown away.
func planEmptyValues(s sorter) Plan {
	pairs := s.withPositions()
	inner := pairs.plan()
	sizes := inner.Scratch
	sizes.StandInValues = pairs.valueBytes()
	return Plan{sizes, func(q *gpu.Queue, data Data, scratch Scratch) {
		data.Values = scratch.StandInValues
		inner.Enqueue(q, data, scratch)
	}}
}

// planLargeValues sorts the keys with their positions, and then moves each value once.
func planLargeValues(s sorter) Plan {
	inner := s.withPositions().plan()
	sizes := inner.Scratch.Max(ScratchSizes{Positions: s.bytes(wordSize), SpareValues: s.valueBytes()})
	return Plan{sizes, func(q *gpu.Queue, data Data, scratch Scratch) {
		inner.Enqueue(q, Data{Keys: data.Keys, Values: scratch.Positions, Bounds: data.Bounds}, scratch)
		s.permute(q, data.Values, s.ValueSize, permutation{scratch.Positions, wordSize}, scratch.SpareValues)
	}}
}

// planSegmentsByLabels sorts segments with an algorithm that knows nothing of them. It sorts all positions by their keys,
// then stably by their segments, and moves the data once.
func planSegmentsByLabels(s sorter) Plan {
	whole := s.withPositions()
	whole.Segments = nil
	byKey := whole.plan()
	bySegment := Job{
		Algorithm: s.Algorithm, Len: s.Len, Order: key.OrderOf[uint32](false), ValueSize: wordSize,
		NoSurvey: s.NoSurvey, Checks: s.Checks, Tuning: s.Tuning,
	}.on(s.device).plan()

	sizes := byKey.Scratch.Max(bySegment.Scratch)
	sizes.Positions = s.bytes(wordSize)
	sizes.SegmentKeys = s.bytes(max(s.Order.Size, s.ValueSize, wordSize)) // in the end the data is gathered into it
	sizes.SegmentBounds = wordBytes(len(s.Segments.Bounds))
	return Plan{sizes, func(q *gpu.Queue, data Data, scratch Scratch) {
		segments := s.segmentArguments(q, data, scratch)
		pairs := Data{Keys: scratch.SegmentKeys, Values: scratch.Positions}
		q.Copy(pairs.Keys, 0, data.Keys, 0, s.keyBytes())
		byKey.Enqueue(q, pairs, scratch)
		q.Run(s.program(q, positionSource), "label_segments", s.elementGrid(), append(segments, scratch.Positions, pairs.Keys)...)
		bySegment.Enqueue(q, pairs, scratch)

		order := permutation{scratch.Positions, wordSize}
		s.permute(q, data.Keys, s.Order.Size, order, scratch.SegmentKeys)
		s.permute(q, data.Values, s.ValueSize, order, scratch.SegmentKeys)
	}}
}
