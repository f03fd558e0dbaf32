package device

import "github.com/blocksort/blocksort/internal/gpu"

// bitonicSource is the program for the steps that compare entries of different tiles.
func (e entrySorter) bitonicSource() gpu.Source {
	return e.source(defines{"BITONIC_DEGREE": e.tuning.GlobalDegree}, "sorting/bitonic.cl")
}

// bitonicTileSource is the program for the steps within a tile, which also sorts the leaves of the other two sorts.
func (e entrySorter) bitonicTileSource() gpu.Source {
	macros := defines{"BITONIC_DEGREE": e.tuning.TileDegree, "BITONIC_TILE": e.tuning.bitonicTileLen()}
	return withRegisterLimit(e.source(macros, "sorting/bitonic_tiles.cl"), e.tuning.TileRegisters)
}

// bitonic sorts count entries from entries[first] on, in place. network.cl explains its phases, steps and windows.
func (e entrySorter) bitonic(q *gpu.Queue, entries *gpu.Buffer, first, count int) {
	t := e.tuning
	tileProgram := e.program(q, e.bitonicTileSource())
	tileGrid := gpu.Groups(gpu.DivideUp(count, t.bitonicTileLen()), t.tileGroupSize())
	q.Run(tileProgram, "sort_tiles", tileGrid, entries, uint64(first), uint64(count))

	// Phase p is needed if the sorted runs that it starts from, of 2^(p-1) entries, are shorter than count.
	for phase := t.TileBits + 1; (count-1)>>(phase-1) > 0; phase++ {
		stepsLeft := phase
		for ; stepsLeft > t.TileBits; stepsLeft -= t.GlobalDegree {
			lowBit, mirrored := stepsLeft-t.GlobalDegree, stepsLeft == phase
			windows := ((count-1)>>stepsLeft + 1) << lowBit // 2^lowBit in every 2^stepsLeft entries
			grid := gpu.Groups(gpu.DivideUp(windows, t.GlobalGroupSize), t.GlobalGroupSize)
			q.Run(e.program(q, e.bitonicSource()), "merge_across_tiles", grid, entries, uint64(first), uint64(count), lowBit, mirrored)
		}
		q.Run(tileProgram, "merge_tiles", tileGrid, entries, uint64(first), uint64(count), stepsLeft)
	}
}
