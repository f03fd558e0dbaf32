package host

import (
	"math/bits"

	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/bz/reference"
)

// symbolSlots is the length of an array that is indexed by a symbol. It is a power of two, so that a mask can stand in
// for a bounds check.
const symbolSlots = 512

// A costs has a number of bits for each table, in fields of costBits with table 0 in the lowest. One addition then serves
// all tables.
type costs uint64

// A field holds a symbol group of the longest codes, and the price of a switch.
const (
	costBits = 10
	mostCost = 1<<costBits - 1
)

// A tableSearch does what reference.FitTables does.
type tableSearch struct {
	symbols   []uint16
	selectors []byte
	tables    int
	counts    [format.MaxTables][symbolSlots]int32 // of each symbol, in the symbol groups that select each table
	lengths   [format.MaxTables][format.MaxTableSymbols]byte
	costOf    [symbolSlots]costs
}

// fit sets h.Lengths and h.Selectors, which are valid until the next call, and returns how many bits the symbols take.
// They include the end-of-block symbol.
func (s *tableSearch) fit(h *format.Header, symbols []uint16) (symbolBits int) {
	distinct := int(h.EndOfBlock()) + 1
	s.start(symbols)
	all := make([]int, distinct)
	for symbol := range all {
		all[symbol] = int(s.counts[0][symbol])
	}
	h.Lengths = reference.SeedTables(all, s.tables)
	h.Selectors = s.selectors
	for range reference.SearchRounds {
		s.setCosts(h.Lengths)
		for first := 0; first < len(s.selectors); first += reference.PathGroups {
			s.choosePath(first, min(reference.PathGroups, len(s.selectors)-first))
		}
		symbolBits = 0
		for table, lengths := range h.Lengths {
			counts := s.counts[table][:distinct]
			codeLengths(lengths, counts)
			for symbol, count := range counts {
				symbolBits += int(count) * int(lengths[symbol])
			}
		}
	}
	return symbolBits
}

// start makes every symbol group select table 0.
func (s *tableSearch) start(symbols []uint16) {
	s.symbols = symbols
	s.tables = reference.TablesFor(len(symbols))
	s.selectors = resized(s.selectors, (len(symbols)+format.GroupSize-1)/format.GroupSize)
	clear(s.selectors)
	clear(s.counts[:s.tables])
	for _, symbol := range symbols {
		s.counts[0][symbol%symbolSlots]++
	}
}

func (s *tableSearch) group(g int) []uint16 {
	return s.symbols[g*format.GroupSize : min((g+1)*format.GroupSize, len(s.symbols))]
}

func (s *tableSearch) setCosts(tables [][]byte) {
	clear(s.costOf[:len(tables[0])])
	for table, lengths := range tables {
		for symbol, length := range lengths {
			s.costOf[symbol] |= costs(length) << (costBits * table)
		}
	}
}

// choosePath chooses the selectors of `count` symbol groups, from `first` on, by Viterbi's algorithm.
func (s *tableSearch) choosePath(first, count int) {
	// For each symbol group, the table that ends the cheapest path before it, and a bit for each table that is best
	// reached by a switch from that one.
	var cheapest, switches [reference.PathGroups]byte
	var total [format.MaxTables]int
	best, least := 0, 0
	for g := range count {
		var sum costs
		for _, symbol := range s.group(first + g) {
			sum += s.costOf[symbol%symbolSlots]
		}
		cheapest[g] = byte(best)
		switching := least + reference.SwitchCost
		least = 1 << (bits.UintSize - 2)
		for table := range s.tables {
			if switching < total[table] {
				switches[g] |= 1 << table
			}
			total[table] = min(total[table], switching) + int(sum>>(costBits*table)&mostCost)
			if total[table] < least {
				best, least = table, total[table]
			}
		}
	}
	table := byte(best)
	for g := count - 1; g >= 0; g-- {
		s.choose(first+g, table)
		if switches[g]>>table&1 != 0 {
			table = cheapest[g]
		}
	}
}

// choose makes a symbol group select a table. After the first round most groups keep theirs, and need no counting.
func (s *tableSearch) choose(g int, table byte) {
	if s.selectors[g] == table {
		return
	}
	from, to := &s.counts[s.selectors[g]], &s.counts[table]
	for _, symbol := range s.group(g) {
		from[symbol%symbolSlots]--
		to[symbol%symbolSlots]++
	}
	s.selectors[g] = table
}
