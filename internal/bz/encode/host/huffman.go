package host

import (
	"math"
	"slices"

	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/bz/reference"
)

// codeLengths is reference.CodeLengths, into lengths and with no allocation.
func codeLengths(lengths []byte, counts []int) {
	var store [format.MaxTableSymbols]int32
	rarestFirst := store[:len(counts)] // a count, times symbolSlots, plus its symbol
	absent, present := 0, len(counts)
	for symbol, count := range counts {
		if count == 0 {
			rarestFirst[absent] = int32(symbol)
			absent++
		} else {
			present--
			rarestFirst[present] = int32(count*symbolSlots + symbol)
		}
	}
	slices.Sort(rarestFirst[present:])

	var tree huffmanTree
	for floor := int32(1); ; floor *= 2 {
		for leaf, entry := range rarestFirst {
			tree.leafWeights[leaf] = max(2*(entry/symbolSlots), floor)
		}
		if depths := tree.build(len(counts)); depths[0] <= reference.LongestCode {
			for leaf, entry := range rarestFirst {
				lengths[entry%symbolSlots] = depths[leaf]
			}
			return
		}
	}
}

// A huffmanTree has leaves, which are sorted by weight, and joined nodes, which are made in order of weight.
type huffmanTree struct {
	leafWeights, joinedWeights [format.MaxTableSymbols + 1]int32
	leafParents, joinedParents [format.MaxTableSymbols + 1]uint16
	leafDepths, joinedDepths   [format.MaxTableSymbols]byte
}

// build returns the depth of each leaf. None is deeper than the first.
func (t *huffmanTree) build(leaves int) []byte {
	const never = math.MaxInt32 // the weight that ends each queue
	t.leafWeights[leaves] = never
	leaf, joined, root := 0, 0, leaves-2
	for node := range root + 1 {
		t.joinedWeights[node] = never
		weight := int32(0)
		for range 2 {
			// The heads of both queues get this parent. The one that is not taken gets another later.
			t.leafParents[leaf], t.joinedParents[joined] = uint16(node), uint16(node)
			weight += min(t.leafWeights[leaf], t.joinedWeights[joined])
			isLeaf := oneIf(t.leafWeights[leaf] <= t.joinedWeights[joined])
			leaf += isLeaf
			joined += 1 - isLeaf
		}
		t.joinedWeights[node] = weight
	}
	t.joinedDepths[root] = 0
	for node := root - 1; node >= 0; node-- {
		t.joinedDepths[node] = t.joinedDepths[t.joinedParents[node]] + 1
	}
	for leaf, parent := range t.leafParents[:leaves] {
		t.leafDepths[leaf] = t.joinedDepths[parent] + 1
	}
	return t.leafDepths[:leaves]
}

// oneIf compiles to code with no branch.
func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
