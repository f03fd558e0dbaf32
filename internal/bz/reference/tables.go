package reference

import (
	"cmp"
	"slices"

	"github.com/blocksort/blocksort/internal/bz/format"
)

// longestCode is the longest code that FitTables gives out, as in bzip2.
const longestCode = 17

// FitTables sets h.Lengths to so many Huffman tables that suit the symbols, and h.Selectors to match. It needs
// h.Alphabet. Each table is a complete code over all symbols.
//
// Each table starts with an equal part of the block. Then, twice over, each table is fitted to its symbol groups, and
// each symbol group moves to the table that codes it in the fewest bits.
func FitTables(h *format.Header, symbols []uint16, tables int) {
	const rounds = 2
	groups := symbolGroups(h, symbols)
	h.Selectors = make([]byte, len(groups))
	for g := range groups {
		h.Selectors[g] = byte(g * tables / len(groups))
	}
	h.Lengths = make([][]byte, tables)
	for range rounds {
		for table := range h.Lengths {
			h.Lengths[table] = limitedLengths(countSymbols(h, groups, table))
		}
		for g, group := range groups {
			h.Selectors[g] = cheapestTable(h.Lengths, group)
		}
	}
}

// countSymbols returns how often each symbol occurs in the symbol groups that select the table.
func countSymbols(h *format.Header, groups [][]uint16, table int) []int {
	counts := make([]int, h.EndOfBlock()+1)
	for g, group := range groups {
		if int(h.Selectors[g]) == table {
			for _, symbol := range group {
				counts[symbol]++
			}
		}
	}
	return counts
}

// cheapestTable returns the first of the tables that code a symbol group in the fewest bits.
func cheapestTable(tables [][]byte, group []uint16) byte {
	costs := make([]int, len(tables))
	for t, lengths := range tables {
		for _, symbol := range group {
			costs[t] += int(lengths[symbol])
		}
	}
	return byte(slices.Index(costs, slices.Min(costs)))
}

// limitedLengths returns the lengths of a Huffman code of at most longestCode bits. While the code is longer it halves
// the counts, which evens them out.
func limitedLengths(counts []int) []byte {
	for {
		lengths := huffmanLengths(counts)
		if slices.Max(lengths) <= longestCode {
			return lengths
		}
		for symbol := range counts {
			counts[symbol] /= 2
		}
	}
}

// huffmanLengths builds Huffman's tree by joining the two lightest nodes until one is left, and returns the depth of
// each symbol. A symbol weighs one more than its count, so that those that never occur get a code too.
func huffmanLengths(counts []int) []byte {
	// Nodes are numbered with the symbols first, and then the joined nodes in the order in which they are made.
	symbols, nodes := len(counts), 2*len(counts)-1
	weight, parent := make([]int, nodes), make([]int, nodes)
	queue := make([]int, symbols) // the nodes that have no parent yet, lightest first
	for symbol, count := range counts {
		weight[symbol] = count + 1
		queue[symbol] = symbol
	}
	byWeight := func(a, b int) int { return cmp.Or(weight[a]-weight[b], a-b) }
	slices.SortFunc(queue, byWeight)
	for joined := symbols; joined < nodes; joined++ {
		for _, child := range queue[:2] {
			weight[joined] += weight[child]
			parent[child] = joined
		}
		queue = queue[2:]
		place, _ := slices.BinarySearchFunc(queue, joined, byWeight)
		queue = slices.Insert(queue, place, joined)
	}
	depth := make([]byte, nodes)
	for node := nodes - 2; node >= 0; node-- { // the last node is the root
		depth[node] = depth[parent[node]] + 1
	}
	return slices.Clip(depth[:symbols])
}
