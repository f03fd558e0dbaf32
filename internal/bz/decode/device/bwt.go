package device

import "github.com/blocksort/blocksort/internal/gpu"

// textStride returns the room that a block's text takes, in whole tiles of links. It is always more than the text's
// length, because measure_runs also looks at the position just past the end.
func textStride(block blockState) int { return (int(block.length)/linkTile + 1) * linkTile }

// inverseBWT replaces each block's last column by its text.
func (b *batch) inverseBWT(r round) {
	b.makeLinks(r)
	b.walkLinks(r)
}

// makeLinks links each row to the row one byte earlier in the text, by a counting sort of the last column.
func (b *batch) makeLinks(r round) {
	tiles := r.stride / linkTile
	b.launch("count_bytes", r, tiles, byteValues, b.states, r.first, b.text, r.stride, b.tileCounts)
	b.launch("sum_counts", r, 1, byteValues, b.states, r.first, r.stride, b.tileCounts)
	b.launch("link_rows", r, tiles, warpSize, b.states, r.first, b.text, r.stride, b.tileCounts, b.links)
	b.endStage(Links, b.links)
}

// walkLinks follows the links in many short walks, each of which stores its bytes in a slot. It then finds where the
// slots belong, and copies them into the text.
func (b *batch) walkLinks(r round) {
	slots := slotsFor(r.stride)
	b.queue.Fill(b.overflowCounts, 0, int64(r.count)*slotCounterStride*wordBytes, 0)
	b.launch("walk_links", r, gpu.DivideUp(splittersFor(r.stride), walkGroupSize), walkGroupSize,
		b.states, r.first, b.links, r.stride, b.slots, b.slotLinks, b.ranks, slots, b.overflowCounts)
	b.launch("rank_slots", r, 1, b.tuning.RankGroupSize, b.states, r.first, b.slotLinks, b.ranks, slots, b.headEnds)
	b.launch("place_slots", r, gpu.DivideUp(slots, placeGroupSize), placeGroupSize,
		b.states, r.first, b.slots, b.slotLinks, b.ranks, slots, b.overflowCounts, b.headEnds, b.text, r.stride)
	b.launch("repeat_cycle", r, min(r.stride/linkTile, repeatCycleGroups), placeGroupSize,
		b.states, r.first, b.text, r.stride)
	b.endStage(Walk, b.text)
}

// splittersFor returns how many walks start in so many rows.
func splittersFor(rows int) int { return rows / splitterRegion * clusterRows }

// slotsFor returns the most slots that the walks over so many rows can use, in whole clusters. Each walk starts with
// one, and takes another each time it has filled one.
func slotsFor(rows int) int {
	return gpu.DivideUp(splittersFor(rows)+rows/slotBytes, clusterRows) * clusterRows
}
