package host

import (
	"math"
	"slices"

	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/bz/reference"
)

// A costs has a number of bits for each table, in fields of costBits with table 0 in the lowest. One addition then serves
// all tables.
type costs uint64

// A field holds a symbol group of the longest codes, and the price of a switch.
const (
	costBits = 10
	mostCost = 1<<costBits - 1
)

// noTable is the selector of a symbol group that has not been counted yet.
const noTable = format.MaxTables

// A tableSearch does what reference.FitTables does.
type tableSearch struct {
	symbols   []uint16
	selectors []byte
	counts    [format.MaxTables]histogram // of the symbol groups that select each table
	costOf    [symbolSlots]costs
}

// fit sets h.Lengths and h.Selectors, which are valid until the next call, and returns how many bits the symbols take.
// They include the end-of-block symbol.
func (s *tableSearch) fit(h *format.Header, symbols []uint16) (symbolBits int) {
	var store [format.MaxTableSymbols]int
	counts := store[:h.EndOfBlock()+1]
	s.start(symbols, counts)
	h.Lengths = reference.SeedTables(counts, reference.TablesFor(len(symbols)))
	h.Selectors = s.selectors
	for range reference.SearchRounds {
		s.setCosts(h.Lengths)
		if !s.chooseSelectors() {
			break // every later round would give the same tables again
		}
		symbolBits = 0
		for table, lengths := range h.Lengths {
			s.counts[table].read(counts)
			codeLengths(lengths, counts)
			for symbol, count := range counts {
				symbolBits += count * int(lengths[symbol])
			}
		}
	}
	return symbolBits
}

// start leaves every symbol group with no table, and fills counts with how often each symbol occurs.
func (s *tableSearch) start(symbols []uint16, counts []int) {
	s.symbols = padded(symbols)
	s.selectors = resized(s.selectors, len(s.symbols)/format.GroupSize)
	for g := range s.selectors {
		s.selectors[g] = noTable
	}
	all := &s.counts[0]
	all.reset(len(counts))
	countGroups(all, s.symbols, 1)
	all.read(counts)
	for table := range reference.TablesFor(len(symbols)) {
		s.counts[table].reset(len(counts))
	}
}

// setCosts makes the tables that the block does not have so dear that they are never the cheapest.
func (s *tableSearch) setCosts(tables [][]byte) {
	var missing costs
	for table := len(tables); table < format.MaxTables; table++ {
		missing |= reference.LongestCode << (costBits * table)
	}
	for symbol := range tables[0] {
		s.costOf[symbol] = missing
	}
	for table, lengths := range tables {
		for symbol, length := range lengths {
			s.costOf[symbol] |= costs(length) << (costBits * table)
		}
	}
}

// A pathStep is the state of Viterbi's algorithm after a symbol group.
type pathStep struct {
	switches byte // a bit for each table that is best reached, in the next symbol group, by a switch from the cheapest
	cheapest byte // the table that ends the cheapest path so far
}

// findPathsGo fills in a step for each of the first symbol groups.
func findPathsGo(steps []pathStep, symbols []uint16, costOf *[symbolSlots]costs) {
	var totals [format.MaxTables]int
	for g := range steps {
		var sum costs
		for group := groupOf(symbols, g)[:]; len(group) >= 5; group = group[5:] {
			sum += costOf[group[0]%symbolSlots] + costOf[group[1]%symbolSlots] + costOf[group[2]%symbolSlots] +
				costOf[group[3]%symbolSlots] + costOf[group[4]%symbolSlots]
		}
		best := math.MaxInt // the least of the totals, times 8, plus its table
		for table := range totals {
			totals[table] += int(sum & mostCost)
			best = min(best, totals[table]<<3|table)
			sum >>= costBits
		}
		switching, switches := best>>3+reference.SwitchCost, 0
		for table := len(totals) - 1; table >= 0; table-- {
			switches = switches<<1 | oneIf(switching < totals[table])
			totals[table] = min(totals[table], switching)
		}
		steps[g] = pathStep{switches: byte(switches), cheapest: byte(best & 7)}
	}
}

// chooseSelectors gives each symbol group its table on the cheapest path, and reports whether any has changed.
func (s *tableSearch) chooseSelectors() (changed bool) {
	var store [reference.PathGroups]pathStep
	for first := 0; first < len(s.selectors); first += len(store) {
		steps := store[:min(len(store), len(s.selectors)-first)]
		findPaths(steps, s.symbols[first*format.GroupSize:], &s.costOf)
		table := steps[len(steps)-1].cheapest
		for g, step := range slices.Backward(steps) {
			if step.switches>>table&1 != 0 {
				table = step.cheapest
			}
			if s.selectors[first+g] != table {
				s.choose(first+g, table)
				changed = true
			}
		}
	}
	return changed
}

// choose makes a symbol group select a table. After the first round most groups keep theirs, and need no counting.
func (s *tableSearch) choose(g int, table byte) {
	group := groupOf(s.symbols, g)[:]
	if former := s.selectors[g]; former != noTable {
		countGroups(&s.counts[former], group, -1)
	}
	countGroups(&s.counts[table], group, 1)
	s.selectors[g] = table
}
