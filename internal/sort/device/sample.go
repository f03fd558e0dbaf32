package device

import (
	"fmt"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/primitive"
	"github.com/blocksort/blocksort/internal/sort/key"
)

// A sampleSorter runs the sample sort. A sorted sample gives splitters, which cut the keys into leaves of about equal
// length however they are distributed. A few levels, usually two, split the keys among those leaves, and a work-group
// sorts each leaf in local memory. It is stable if there are values. strips.cl explains the terms and the layout.
//
// The sample decides only how long the sort takes. A leaf that turns out too long is sorted in pieces, which are merged.
type sampleSorter struct {
	sorter
	tuning sampleTuning
}

// maxSampleValueSize is the size of the largest value that the sample sort, and the sort of segments, move themselves.
const maxSampleValueSize = 8

// SampledFrom returns a length from which a device may give keys of 8 bytes the sample sort, with values or without.
func SampledFrom(d *gpu.Device) int {
	t := tuningOf(d.Traits())
	return max(t.SurveyFrom/2, t.Sample.KeysOf8.FromLen, t.Sample.ValuesUpTo4.FromLen)
}

func newSampleSorter(s sorter) sampleSorter {
	return sampleSorter{s, s.Tuning.sampleFor(s.Order.Size, s.ValueSize)}
}

// A keyRange is the kernels' KeyRange.
type keyRange struct{ start, length uint32 }

const keyRangeBytes = 8

// A tree is the shape in which a root is split: on each of so many levels, every node has so many children.
type tree struct{ levels, ways int }

// nodesAt returns how many nodes the tree has after so many levels.
func (t tree) nodesAt(level int) int {
	nodes := 1
	for range level {
		nodes *= t.ways
	}
	return nodes
}

func (t tree) leaves() int { return t.nodesAt(t.levels) }

// treeFor returns the tree for a root of a length. It has as few levels as possible, and then as few ways. A longer root
// never gets fewer leaves.
func (t sampleTuning) treeFor(length int) tree {
	shape := tree{levels: 1, ways: t.MostWays}
	for shape.leaves() < gpu.DivideUp(length, t.MostLeafLen) {
		shape.levels++
	}
	for shape.ways > 2 && (tree{shape.levels, shape.ways - 1}).leaves() >= gpu.DivideUp(length, t.LeafLen) {
		shape.ways--
	}
	return shape
}

// A forest is roots that are sorted together, all with the same tree.
type forest struct {
	tree
	roots int
	keys  int // in all roots
}

func (f forest) allLeaves() int { return f.roots * f.leaves() }

// forestLimits bounds the forests that some scratch is enough for.
type forestLimits struct {
	leaves, ways int
	parents      int // the nodes of any level but the last
}

// wholeScratch is the scratch for sorting all the job's keys as one root.
func (s sampleSorter) wholeScratch() ScratchSizes {
	t := s.tuning.treeFor(s.Len)
	return s.scratchFor(forestLimits{leaves: t.leaves(), ways: t.ways, parents: t.nodesAt(t.levels - 1)})
}

// scratchFor sizes the scratch for any forest within limits, whose roots lie in the job's keys.
func (s sampleSorter) scratchFor(limits forestLimits) ScratchSizes {
	const stripBytes, stripEndBytes, tileBytes, pieceBytes = 8, 2, 32, 16
	perBlock, fullBlocks := s.tuning.TilesPerBlock, s.Len/s.tuning.blockLen()
	columns := fullBlocks*limits.ways + limits.leaves
	leafSlots := s.Len/s.tuning.Leaf.tileLen() + limits.leaves
	slots := max((fullBlocks+limits.parents)*perBlock, leafSlots)
	sampleSort := s.sampleJob(limits.leaves)
	return newSweepSorter(sampleSort).scratch().Max(ScratchSizes{
		SpareKeys: s.keyBytes(), SpareValues: s.valueBytes(),
		Counters: wordBytes(max(columns, s.regions()+1)), ScanSums: primitive.ScanScratch,
		Outcome:        wordBytes(leftoverCountWords),
		SplitterSample: sampleSort.keyBytes(),
		Splitters:      int64(limits.leaves) * int64(s.Order.Size),
		Roots:          int64(limits.parents+1) * stripBytes,
		NodeStarts:     wordBytes(limits.leaves + 1),
		ChildStarts:    wordBytes(limits.leaves + 1),
		Strips:         (int64(columns)*int64(perBlock) + 1) * stripBytes,
		StripEnds:      int64(columns) * int64(perBlock) * stripEndBytes,
		SlotTiles:      int64(slots) * tileBytes,
		OrderedTiles:   int64(slots) * tileBytes,
		Leaves:         int64(leafSlots) * keyRangeBytes,
		Pieces:         int64(leafSlots) * pieceBytes,
	})
}

// sampleJob returns the job of sorting the sample for so many leaves. Its keys are codes.
func (s sampleSorter) sampleJob(leaves int) sorter {
	job := Job{Algorithm: Radix, Len: leaves * s.tuning.SamplePerLeaf, Order: key.Order{Size: s.Order.Size}, Tuning: s.Tuning}
	return job.on(s.device)
}

// sortWhole sorts all the job's keys, of which `codes` is the survey's sample.
func (s sampleSorter) sortWhole(q *gpu.Queue, data Data, codes sample, scratch Scratch) {
	if s.tuning.EvenLeafLen > 0 && codes.mayBeEven() && s.trySortEven(q, data, scratch) {
		return
	}
	s.sort(q, data, []keyRange{{0, uint32(s.Len)}}, s.tuning.treeFor(s.Len), scratch)
}

// sort sorts each of some ranges in place. They must not overlap, and the scratch must be enough for their forest.
func (s sampleSorter) sort(q *gpu.Queue, data Data, roots []keyRange, shape tree, scratch Scratch) {
	f := forest{shape, len(roots), uploadRoots(q, roots, scratch.Roots)}
	s.drawSample(q, f, data.Keys, scratch)
	q.Run(s.programOf(q, s.recipe(sampleLists)), "pick_splitters", itemGrid(f.allLeaves()),
		scratch.SplitterSample, s.tuning.SamplePerLeaf, f.leaves(), f.allLeaves(), scratch.Splitters)
	s.splitAndFinish(q, f, data, scratch)
}

// splitAndFinish sorts a forest whose Roots and Splitters are filled in.
func (s sampleSorter) splitAndFinish(q *gpu.Queue, f forest, data Data, scratch Scratch) {
	// The last level must leave the keys in the spare buffers. With an even number of levels, the first works in place.
	spare := Data{Keys: scratch.SpareKeys, Values: scratch.SpareValues}
	nodes, from := newNodeList(s, q, f, scratch), data
	for levelsLeft := f.levels; levelsLeft > 0; levelsLeft-- {
		to := spare
		if levelsLeft%2 == 0 {
			to = data
		}
		nodes.split(from, to)
		from = to
	}
	s.finish(q, nodes, spare, data, scratch)
}

// uploadRoots writes the first list of strips, and returns how many keys it has.
func uploadRoots(q *gpu.Queue, roots []keyRange, to *gpu.Buffer) (keys int) {
	strips := make([]uint32, 0, 2*(len(roots)+1))
	for _, root := range roots {
		strips = append(strips, uint32(keys), root.start)
		keys += int(root.length)
	}
	q.Write(to, 0, gpu.Bytes(append(strips, uint32(keys), 0)))
	return keys
}

// drawSample fills SplitterSample with a sorted sample of each root, and returns the length of them all.
func (s sampleSorter) drawSample(q *gpu.Queue, f forest, keys *gpu.Buffer, scratch Scratch) int {
	program, sampleSort := s.programOf(q, s.recipe(sampleLists)), s.sampleJob(f.allLeaves())
	perRoot, codes := sampleSort.Len/f.roots, Data{Keys: scratch.SplitterSample}
	q.Run(program, "draw_sample", itemGrid(sampleSort.Len), keys, s.Order.Flip(), scratch.Roots, perRoot, s.tuning.SampleRun, sampleSort.Len, codes.Keys)
	if s.Segments.Whole() {
		newSweepSorter(sampleSort).sort(q, codes, nil, scratch)
	} else {
		newSampleSorter(sampleSort).mergeSort(q, codes, perRoot, scratch)
	}
	return sampleSort.Len
}

// leftoverCounts is the kernels' LeftoverCounts.
type leftoverCounts struct{ tiles, ranges, pieces, longestLeaf uint32 }

const leftoverCountWords = 4

// finish sorts the leaves, from the spare buffers into the data's.
func (s sampleSorter) finish(q *gpu.Queue, leaves *nodeList, spare, data Data, scratch Scratch) {
	flip, perRoot := s.Order.Flip(), leaves.forest.leaves()
	slots := leaves.cutIntoTiles(s.tuning.Leaf.tileLen(), 1)
	zeroWords(q, scratch.Outcome, leftoverCountWords)
	q.Run(leaves.program, "list_leftovers", itemGrid(slots), scratch.OrderedTiles, slots, leaves.starts,
		scratch.Splitters, perRoot, flip, scratch.Leaves, scratch.Pieces, scratch.Outcome)
	left := s.readLeftovers(q, scratch.Outcome, slots)

	q.Run(s.programOf(q, s.recipe(sampleFinish)), "finish_leaves", gpu.Groups(int(left.tiles), s.tuning.Leaf.GroupSize),
		spare.Keys, spare.Values, data.Keys, data.Values, flip, scratch.OrderedTiles, scratch.Strips, scratch.Splitters, perRoot,
		scratch.SplitterSample, s.tuning.SamplePerLeaf)
	s.sortRanges(q, s.tuning.Leaf, data, scratch.Leaves, 0, int(left.ranges))
	s.mergePieces(q, data, int(left.pieces), int(left.longestLeaf), scratch)
}

// readLeftovers waits for the counts of list_leftovers, which looked at so many slots. After an error they are 0.
func (s sampleSorter) readLeftovers(q *gpu.Queue, outcome *gpu.Buffer, slots int) leftoverCounts {
	words := readWords(q, outcome, leftoverCountWords)
	c := leftoverCounts{words[0], words[1], words[2], words[3]}
	if c.tiles == 0 || int64(c.tiles) > int64(slots) || max(c.ranges, c.pieces) > c.tiles || int64(c.longestLeaf) > int64(s.Len) {
		q.Fail(fmt.Errorf("the sample sort of %d keys in at most %d tiles counted %+v", s.Len, slots, c))
		return leftoverCounts{}
	}
	return c
}
