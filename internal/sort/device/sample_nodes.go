package device

import (
	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/primitive"
)

// A nodeList is the nodes of one level of a sample sort, and the strips that hold their keys. It starts with the roots,
// and each call of split replaces the nodes with their children. sample_lists.cl has its kernels.
type nodeList struct {
	sorter  sampleSorter
	q       *gpu.Queue
	program *gpu.Program
	forest  forest
	scratch Scratch

	level               int
	starts, childStarts *gpu.Buffer // change places after each level
	strips              *gpu.Buffer
	stripCount          int
}

func newNodeList(s sampleSorter, q *gpu.Queue, f forest, scratch Scratch) *nodeList {
	return &nodeList{
		sorter: s, q: q, program: s.programOf(q, s.recipe(sampleLists)), forest: f, scratch: scratch,
		starts: scratch.NodeStarts, childStarts: scratch.ChildStarts, strips: scratch.Roots, stripCount: f.roots,
	}
}

func (l *nodeList) perRoot() int { return l.forest.nodesAt(l.level) }
func (l *nodeList) count() int   { return l.forest.roots * l.perRoot() }

// run launches a kernel whose first parameters are NODE_PARAMETERS.
func (l *nodeList) run(kernel string, items int, args ...any) {
	l.q.Run(l.program, kernel, itemGrid(items), append([]any{l.starts, l.count(), l.scratch.Roots, l.perRoot()}, args...)...)
}

// regions returns into how many regions the keys' buffer is cut, to put tiles in order. A region is as long as a block.
func (s sampleSorter) regions() int { return gpu.DivideUp(s.Len, s.tuning.blockLen()) }

// cutIntoTiles fills OrderedTiles with the nodes' tiles, and returns the number of slots, some of which are empty. Below the
// roots, the tiles are ordered by region and the empty ones come last. A root is in one piece, so its tiles need no order.
func (l *nodeList) cutIntoTiles(tileLen, perBlock int) (slots int) {
	s, regions, regionLen := &l.scratch, l.sorter.regions(), l.sorter.tuning.blockLen()
	slots = (l.forest.keys/(tileLen*perBlock) + l.count()) * perBlock
	describe := func(tiles, regionCounts *gpu.Buffer) {
		l.run("describe_tiles", slots, l.strips, l.stripCount, tileLen, perBlock, slots, regionLen, tiles, regionCounts)
	}
	if l.level == 0 {
		describe(s.OrderedTiles, nil)
		return slots
	}
	zeroWords(l.q, s.Counters, regions+1)
	describe(s.SlotTiles, s.Counters)
	primitive.Scan(l.q, s.Counters, regions+1, s.ScanSums)
	l.q.Run(l.program, "order_tiles", itemGrid(slots), s.SlotTiles, slots, regionLen, regions, s.Counters, s.OrderedTiles)
	return slots
}

// split runs one level, which moves the keys from one pair of buffers to another.
func (l *nodeList) split(from, to Data) {
	t, s, ways := l.sorter.tuning, &l.scratch, l.forest.ways
	tileLen, leavesPerChild := t.Split.tileLen(), l.forest.nodesAt(l.forest.levels-l.level-1)
	slots := l.cutIntoTiles(tileLen, t.TilesPerBlock)
	l.q.Run(l.sorter.programOf(l.q, l.sorter.recipe(sampleSplit)), "split_tiles", gpu.Groups(slots, t.Split.GroupSize),
		from.Keys, from.Values, to.Keys, to.Values, l.sorter.Order.Flip(), l.level == 0,
		s.OrderedTiles, l.strips, s.Splitters, ways, leavesPerChild, s.StripEnds)

	columns := slots / t.TilesPerBlock * ways
	l.run("sum_strips", columns, tileLen, ways, columns, s.StripEnds, s.Counters)
	primitive.Scan(l.q, s.Counters, columns, s.ScanSums)
	l.run("list_strips", columns, tileLen, ways, columns, s.StripEnds, s.Counters, s.Strips, l.childStarts)

	l.level++
	l.starts, l.childStarts = l.childStarts, l.starts
	l.strips, l.stripCount = s.Strips, slots*ways
}
