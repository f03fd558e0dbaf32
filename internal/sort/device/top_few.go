package device

import (
	"math/bits"
	"slices"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/sort/key"
)

// kernels/sorting/top_few.cl explains how the first k keys are found if k is small.

const (
	// mostFewTileBits bounds the length of a tile, whose elements may all be compared with each other in local memory.
	mostFewTileBits   = 10
	topCandidateBytes = 16
)

// A topLevel is the keys, or the best of each tile of the level below.
type topLevel struct {
	count    int
	tileBits int // 0 at the top
}

// mostListed returns how many of a level's elements list_candidates may list.
func mostListed(k int) int { return k * (k + 1) / 2 }

// pickingGrid returns a grid with a warp for each candidate.
func pickingGrid(candidates int) gpu.Grid {
	return gpu.Groups(gpu.DivideUp(candidates, topGroupSize/warp), topGroupSize)
}

// topLevels returns the levels for the first k of n keys, from the keys up. Each has at least k elements.
func topLevels(n, k int) (levels []topLevel) {
	mostBits := min(topTileBits(n, k), mostFewTileBits)
	for topTileBits(n, k) > 0 {
		tileBits := min(mostBits, bits.Len(uint(n/k))-2) // which leaves at least 2k tiles
		levels = append(levels, topLevel{n, tileBits})
		n = gpu.DivideUp(n, 1<<tileBits)
	}
	return append(levels, topLevel{n, 0})
}

// fewSizes lists the buffers that findFew needs.
func (p TopPlan) fewSizes() []int64 {
	listed := 0
	if len(p.levels) > 1 {
		listed = mostListed(p.K)
	}
	sizes := []int64{wordBytes(p.K), int64(p.K) * topCandidateBytes, int64(listed) * topCandidateBytes, wordBytes(len(p.levels))}
	for _, level := range p.levels[1:] {
		sizes = append(sizes, int64(level.count)*int64(p.Order.Size))
	}
	return sizes
}

// findFew returns the buffer in which it leaves the positions.
func (p TopPlan) findFew(q *gpu.Queue, keys *gpu.Buffer, buffers gpu.Buffers, _ Scratch) *gpu.Buffer {
	positions, winners, list, listLengths := buffers[0], buffers[1], buffers[2], buffers[3]
	elements := append([]*gpu.Buffer{keys}, buffers[4:]...)
	orders := append([]key.Order{p.Order}, slices.Repeat([]key.Order{{Size: p.Order.Size}}, len(p.levels)-1)...)
	programFor := func(level int) *gpu.Program { return topProgram(q, keys.Device(), orders[level]) }

	top := len(p.levels) - 1
	for i, level := range p.levels[:top] {
		findBestOfTiles(q, elements[i], level.count, orders[i], level.tileBits, elements[i+1])
	}
	q.Run(programFor(top), "pick_top_winners", pickingGrid(p.levels[top].count), elements[top], p.levels[top].count, orders[top].Flip(),
		top, listLengths, p.K, winners, positions)
	for i, level := range slices.Backward(p.levels[:top]) {
		q.Run(programFor(i), "list_candidates", gpu.Groups(p.K, topGroupSize), elements[i], level.count, orders[i].Flip(),
			winners, p.K, level.tileBits, i, listLengths, list)
		q.Run(programFor(i), "pick_winners", pickingGrid(mostListed(p.K)), list, listLengths, i, p.K, winners, positions)
	}
	return positions
}
