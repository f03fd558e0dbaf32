package reference

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/blocksort/blocksort/internal/bz/format"
)

// The constants of the search for Huffman tables. Every encoder uses these, so that all give the same bytes.
const (
	// LongestCode is the longest Huffman code that we write, as in bzip2.
	LongestCode = 17
	// SearchRounds is how often the search chooses the selectors and then fits the tables to them.
	SearchRounds = 4
	// OutOfRangeCost is what a seed table charges for a symbol outside its range. One inside is free.
	OutOfRangeCost = 15
	// SwitchCost is about how many more bits a selector takes when it differs from the one before.
	SwitchCost = 2
	// PathGroups is how many symbol groups have their selectors chosen together. Each such path is independent of the
	// others, so a device can work on all of them at once.
	PathGroups = 128
)

// SymbolsForExtraTable lists how many symbols, counting the end of the block, a block needs for its third table, its
// fourth, and so on. A table takes room in the header, which a short block does not win back.
var SymbolsForExtraTable = [format.MaxTables - format.MinTables]int{200, 600, 1200, 2400}

// TablesFor returns how many tables a block gets that has so many symbols, counting the end of the block.
func TablesFor(symbols int) int {
	tables := format.MinTables
	for _, least := range SymbolsForExtraTable {
		if symbols >= least {
			tables++
		}
	}
	return tables
}

// FitTables sets h.Lengths to so many Huffman tables that suit the symbols, and h.Selectors to match. It needs
// h.Alphabet. Each table is a complete code over all symbols, even if no selector names it.
func FitTables(h *format.Header, symbols []uint16, tables int) {
	groups := symbolGroups(h, symbols)
	h.Selectors = make([]byte, len(groups))
	h.Lengths = SeedTables(countSymbols(h, groups, 0), tables)
	for range SearchRounds {
		h.Selectors = h.Selectors[:0]
		for path := range slices.Chunk(groups, PathGroups) {
			h.Selectors = append(h.Selectors, cheapestPath(h.Lengths, path)...)
		}
		for table := range h.Lengths {
			h.Lengths[table] = CodeLengths(countSymbols(h, groups, table))
		}
	}
}

// SeedTables returns the costs that the first round uses in place of code lengths. Each table gets a range of symbols.
// The range grows until it holds at least an equal part, rounded down, of the count that no earlier table took. That
// always errs on the large side, so an odd table that is not the last gives back its last symbol, if it has two or more.
func SeedTables(counts []int, tables int) [][]byte {
	left := 0
	for _, count := range counts {
		left += count
	}
	costs := make([][]byte, tables)
	first := 0
	for table := range costs {
		end := first
		for leave := left - left/(tables-table); left > leave; end++ {
			left -= counts[end]
		}
		if table%2 == 1 && table < tables-1 && end-first >= 2 {
			end--
			left += counts[end]
		}
		costs[table] = bytes.Repeat([]byte{OutOfRangeCost}, len(counts))
		clear(costs[table][first:end])
		first = end
	}
	return costs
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

// cheapestPath returns the selectors that code the symbol groups in the fewest bits, when each change of table costs
// SwitchCost. This is Viterbi's algorithm. In a tie it stays with the same table, or else takes the lowest.
func cheapestPath(tables [][]byte, groups [][]uint16) []byte {
	total := make([]int, len(tables))       // for each table, the cost of the cheapest path so far that ends in it
	previous := make([][]byte, len(groups)) // for each symbol group and table, that path's selector one group earlier
	for g, group := range groups {
		cheapest := slices.Index(total, slices.Min(total))
		switching := total[cheapest] + SwitchCost
		previous[g] = FirstBytes(len(tables))
		for table, lengths := range tables {
			if switching < total[table] {
				total[table] = switching
				previous[g][table] = byte(cheapest)
			}
			for _, symbol := range group {
				total[table] += int(lengths[symbol])
			}
		}
	}
	selectors := make([]byte, len(groups))
	table := byte(slices.Index(total, slices.Min(total)))
	for g := len(groups) - 1; g >= 0; g-- {
		selectors[g] = table
		table = previous[g][table]
	}
	return selectors
}

// CodeLengths returns the lengths of a complete Huffman code of at most LongestCode bits.
//
// A symbol weighs twice its count, but no less than a floor. The floor starts at 1, so a symbol that never occurs
// weighs half a count. It doubles until the code is short enough.
func CodeLengths(counts []int) []byte {
	rarestFirst := make([]int, len(counts))
	for symbol := range rarestFirst {
		rarestFirst[symbol] = symbol
	}
	slices.SortStableFunc(rarestFirst, func(a, b int) int { return cmp.Compare(counts[a], counts[b]) })
	weights := make([]int, len(counts))
	for floor := 1; ; floor *= 2 {
		for i, symbol := range rarestFirst {
			weights[i] = max(2*counts[symbol], floor)
		}
		if depths := huffmanDepths(weights); slices.Max(depths) <= LongestCode {
			lengths := make([]byte, len(counts))
			for i, symbol := range rarestFirst {
				lengths[symbol] = depths[i]
			}
			return lengths
		}
	}
}

// huffmanDepths builds Huffman's tree over leaves that are sorted by weight, and returns the depth of each. It joins the
// two lightest nodes until one is left. Joined nodes are made in order of weight too, so the lightest node is the first
// unused leaf or the first unused joined node. In a tie it is the leaf.
func huffmanDepths(leafWeights []int) []byte {
	leaves := len(leafWeights)
	weight := slices.Concat(leafWeights, make([]int, leaves-1)) // of the leaves, and then of the joined nodes
	parent := make([]int, len(weight))
	nextLeaf, nextJoined := 0, leaves
	for node := leaves; node < len(weight); node++ {
		for range 2 {
			lightest := &nextJoined
			if nextLeaf < leaves && (nextJoined == node || weight[nextLeaf] <= weight[nextJoined]) {
				lightest = &nextLeaf
			}
			weight[node] += weight[*lightest]
			parent[*lightest] = node
			*lightest++
		}
	}
	depth := make([]byte, len(weight))
	for node := len(weight) - 2; node >= 0; node-- { // the last node is the root
		depth[node] = depth[parent[node]] + 1
	}
	return depth[:leaves]
}
