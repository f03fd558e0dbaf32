package entropy

import "github.com/blocksort/blocksort/internal/gpu"

// MoveToFront enqueues move-to-front coding alone, with all byte values as the alphabet. It writes an index for each byte of
// the batch's Columns to the same offset of `indices`. The batch needs no Origins or CRCs.
func MoveToFront(q *gpu.Queue, b Batch, indices *gpu.Buffer) error {
	m, err := start(q, b)
	if err != nil {
		return err
	}
	s, chunks := m.scratch, gpu.DivideUp(m.longest(), columnChunk)
	q.Fill(s.blocks, 0, int64(len(b.Lengths))*codedBlockBytes, ^uint32(0)) // symbol maps that mark every value
	m.launch(q, "find_column_runs", chunks, byteValues, s.extents, b.Stride, b.Columns, s.runs, s.chunks)
	m.launch(q, "start_lists", 1, byteValues, s.extents, b.Stride, s.blocks, s.chunks)
	m.launch(q, "index_bytes", chunks, warpSize, s.extents, b.Stride, b.Columns, s.chunks, indices)
	return q.Err()
}
