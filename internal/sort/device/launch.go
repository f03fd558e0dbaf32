package device

import "github.com/blocksort/blocksort/internal/gpu"

// plainGroupSize is the work-group size of the kernels that need no tuning.
const plainGroupSize = 256

// stridingGrid returns the grid for a kernel whose work-groups take tiles of the job's elements in turn. It has a
// work-group for each tile, but at most groupsPerUnit for each compute unit.
func (s sorter) stridingGrid(tileLen, groupSize, groupsPerUnit int) gpu.Grid {
	return gpu.Groups(min(gpu.DivideUp(s.Len, tileLen), groupsPerUnit*s.device.Info().ComputeUnits), groupSize)
}

// elementGrid returns the grid for a kernel whose work-items take the job's elements in turn.
func (s sorter) elementGrid() gpu.Grid {
	const groupsPerUnit = 32
	return s.stridingGrid(plainGroupSize, plainGroupSize, groupsPerUnit)
}

// itemGrid returns a grid of at least count work-items.
func itemGrid(count int) gpu.Grid {
	return gpu.Groups(gpu.DivideUp(count, plainGroupSize), plainGroupSize)
}

// readWords waits for the queue, and returns the first words of a buffer. If the queue has an error, they are zero.
//
// A faulty device, or a kernel that its compiler got wrong, can return any words. So check them before they become an
// index, the size of a launch, or the reason for one more launch.
func readWords(q *gpu.Queue, b *gpu.Buffer, count int) []uint32 {
	words := make([]uint32, count)
	_ = q.ReadPinned(gpu.Bytes(words), b, 0) // the error stays on the queue
	return words
}

func zeroWords(q *gpu.Queue, b *gpu.Buffer, count int) { q.Fill(b, 0, wordBytes(count), 0) }

func wordBytes(count int) int64 { return wordSize * int64(count) }
