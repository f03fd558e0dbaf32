package synth

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/blocksort/blocksort/internal/bz/format"
)

// longestFitted is the longest code that FitTables gives out, as in bzip2.
const longestFitted = 17

// FitTables gives b so many Huffman tables, and selectors, that suit its symbols. It returns b.
func (b *Block) FitTables(tables int) *Block {
	groups := b.groups()
	b.Selectors = make([]byte, len(groups))
	for g := range groups {
		b.Selectors[g] = byte(g * tables / len(groups))
	}
	for range 2 {
		b.fitLengths(groups, tables)
		for g, group := range groups {
			b.Selectors[g] = cheapestTable(b.Lengths, group)
		}
	}
	return b
}

// FlatTables gives b two tables whose codes all have one length, and selects the first. It returns b.
func (b *Block) FlatTables(length int) *Block {
	flat := bytes.Repeat([]byte{byte(length)}, len(b.Alphabet)+2)
	b.Lengths = [][]byte{flat, slices.Clone(flat)}
	b.Selectors = make([]byte, len(b.Symbols)/format.GroupSize+1)
	return b
}

// fitLengths makes each table the best for the groups that select it.
func (b *Block) fitLengths(groups [][]uint16, tables int) {
	b.Lengths = make([][]byte, tables)
	for t := range b.Lengths {
		counts := make([]int, len(b.Alphabet)+2)
		for g, group := range groups {
			if int(b.Selectors[g]) == t {
				for _, symbol := range group {
					counts[symbol]++
				}
			}
		}
		for b.Lengths[t] = huffman(counts); slices.Max(b.Lengths[t]) > longestFitted; b.Lengths[t] = huffman(counts) {
			for symbol := range counts {
				counts[symbol] /= 2
			}
		}
	}
}

func cheapestTable(tables [][]byte, group []uint16) byte {
	best, least := 0, 0
	for t, lengths := range tables {
		cost := 0
		for _, symbol := range group {
			cost += int(lengths[symbol])
		}
		if t == 0 || cost < least {
			best, least = t, cost
		}
	}
	return byte(best)
}

// huffman returns the lengths of a Huffman code in which every symbol has a place.
func huffman(counts []int) []byte {
	n := len(counts)
	weight, parent := make([]int, 2*n-1), make([]int, 2*n-1) // the leaves, then the joins
	queue := make([]int, n)
	for symbol, count := range counts {
		weight[symbol], queue[symbol] = count+1, symbol
	}
	lighter := func(a, b int) int { return cmp.Or(weight[a]-weight[b], a-b) }
	slices.SortFunc(queue, lighter)
	for join := n; join < len(weight); join++ {
		weight[join] = weight[queue[0]] + weight[queue[1]]
		parent[queue[0]], parent[queue[1]] = join, join
		place, _ := slices.BinarySearchFunc(queue[2:], join, lighter)
		queue = slices.Insert(queue[2:], place, join)
	}
	depth := make([]byte, len(weight))
	for node := len(weight) - 2; node >= 0; node-- {
		depth[node] = depth[parent[node]] + 1
	}
	return depth[:n:n]
}

// assignCodes gives out codes by length, then by symbol. In an over-full table
// the last of them are too large for their lengths.
func assignCodes(lengths []byte) []uint64 {
	codes := make([]uint64, len(lengths))
	next := uint64(0)
	for length := range slices.Max(lengths) {
		next <<= 1
		for symbol := range lengths {
			if lengths[symbol] == length+1 {
				codes[symbol] = next
				next++
			}
		}
	}
	return codes
}
