package device

import (
	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/gpu"
)

// textStride is more than the block's length, since the place past its end may be where a run's count is due.
func textStride(block blockState) int {
	return (int(min(block.length, format.MaxLength))/linkTile + 1) * linkTile
}

// inverseBWT replaces each block's last column by its text.
func (b *batch) inverseBWT(r round) {
	tiles := r.stride / linkTile
	b.run("count_bytes", r, tiles, byteValues, b.states, r.first, b.text, r.stride, b.tileCounts)
	b.run("sum_counts", r, 1, byteValues, b.states, r.first, r.stride, b.tileCounts)
	b.run("link_rows", r, tiles, warpSize, b.states, r.first, b.text, r.stride, b.tileCounts, b.links)
	b.finished(Links, b.links)

	splitters, slots := r.stride/splitterRegion*warpSize, slotsFor(r.stride)
	b.queue.Fill(b.extras, 0, int64(r.count)*slotCounterStride*4, 0)
	b.run("walk_links", r, gpu.DivideUp(splitters, walkGroupSize), walkGroupSize,
		b.states, r.first, b.links, r.stride, b.slots, b.nodes, b.ranks, slots, b.extras)
	b.run("rank_slots", r, 1, b.tuning.RankGroupSize, b.states, r.first, b.nodes, b.ranks, slots, b.headEnds)
	b.run("place_slots", r, gpu.DivideUp(slots, placeGroupSize), placeGroupSize,
		b.states, r.first, b.slots, b.nodes, b.ranks, slots, b.extras, b.headEnds, b.text, r.stride)
	b.run("repeat_cycle", r, min(tiles, repeatCycleGroups), placeGroupSize, b.states, r.first, b.text, r.stride)
	b.finished(Walk, b.text)
}
