package device

import "github.com/blocksort/blocksort/internal/gpu"

// plainGroup is the size of the groups of the kernels that need no tuning.
const plainGroup = 256

// striding returns the grid for a kernel whose groups take pieces of `piece` elements in turn.
func (s sorter) striding(piece, group, groupsPerUnit int) gpu.Grid {
	return gpu.Groups(min(gpu.DivideUp(s.Len, piece), groupsPerUnit*s.device.Info().ComputeUnits), group)
}

// eachElement returns the grid for a kernel whose items take elements in turn.
func (s sorter) eachElement() gpu.Grid {
	const groupsPerUnit = 32
	return s.striding(plainGroup, plainGroup, groupsPerUnit)
}

// oneEach returns a grid of at least count items.
func oneEach(count int) gpu.Grid { return gpu.Groups(gpu.DivideUp(count, plainGroup), plainGroup) }

// readWords waits for the queue, and returns the start of a buffer. After an error the words are zero.
func readWords(q *gpu.Queue, b *gpu.Buffer, count int) []uint32 {
	words := make([]uint32, count)
	_ = q.Peek(gpu.Bytes(words), b) // the error stays on the queue
	return words
}

func zeroWords(q *gpu.Queue, b *gpu.Buffer, count int) { q.Fill(b, 0, wordBytes(count), 0) }

func wordBytes(count int) int64 { return wordSize * int64(count) }
