package main

import (
	"fmt"
	"math/bits"
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/reg"
)

// A sortingNetwork sorts the keys of some vectors, which are its rows. It has a wire for each key, and sorts them by
// Batcher's bitonic merges. A step of such a merge compares all wires whose numbers differ in one bit.
//
// Each bit of a wire's number is a bit of its row's number or of its lane's. Comparing by a bit of the row is cheap: it takes
// the minima and maxima of two rows. So before comparing by a bit of the lane, the network transposes pairs of rows, which
// exchanges that bit with one of the row's. It never transposes back, and only notes where each bit now is.
//
// The methods record steps, and generate turns those into instructions.
type sortingNetwork struct {
	set               instructionSet
	rows              []*networkRow
	rowBits, laneBits []int // which bit of the wire's number each bit of the row's and of the lane's number is
	steps             []networkStep
}

// A networkRow is in a register, or else can be fetched.
type networkRow struct {
	register VecVirtual
	fetch    func() VecVirtual
}

// A networkStep changes the registers of one or two rows.
type networkStep struct {
	rows     []*networkRow
	generate func()
}

func newSortingNetwork(set instructionSet, rows int, fetch func(row int) VecVirtual) *sortingNetwork {
	n := &sortingNetwork{set: set}
	for row := range rows {
		n.rows = append(n.rows, &networkRow{fetch: func() VecVirtual { return fetch(row) }})
	}
	for bit := range bits.Len(uint(rows*set.shape().lanes() - 1)) {
		if 1<<bit < rows {
			n.rowBits = append(n.rowBits, bit)
		} else {
			n.laneBits = append(n.laneBits, bit)
		}
	}
	return n
}

// sort returns the rows in the order in which they hold the sorted keys.
func (n *sortingNetwork) sort() []*networkRow {
	n.sortColumns(n.rows)
	for top := len(n.rowBits); top < len(n.rowBits)+len(n.laneBits); top++ {
		n.bringToRows(top, 0)
		n.reverseUpperHalves(top)
		for bit := top; bit >= 0; bit-- {
			n.bringToRows(bit, bit+1)
			n.eachPair(slices.Index(n.rowBits, bit), n.set.order)
		}
	}
	return n.inMemoryOrder()
}

// sortColumns is Batcher's odd-even merge sort, which needs fewer comparisons than the bitonic one.
func (n *sortingNetwork) sortColumns(rows []*networkRow) {
	if len(rows) > 1 {
		n.sortColumns(rows[:len(rows)/2])
		n.sortColumns(rows[len(rows)/2:])
		n.mergeColumns(rows, 1)
	}
}

// mergeColumns merges the two sorted halves of the rows 0, stride, 2*stride and so on.
func (n *sortingNetwork) mergeColumns(rows []*networkRow, stride int) {
	if 2*stride >= len(rows) {
		n.changePair(rows[0], rows[stride], n.set.order)
		return
	}
	n.mergeColumns(rows, 2*stride)
	n.mergeColumns(rows[stride:], 2*stride)
	for i := stride; i+stride < len(rows); i += 2 * stride {
		n.changePair(rows[i], rows[i+stride], n.set.order)
	}
}

// reverseUpperHalves reverses each sorted run whose wires have the bit `top`, by inverting all lower bits of their numbers.
// That makes it a bitonic sequence together with the run before it.
func (n *sortingNetwork) reverseUpperHalves(top int) {
	lowerBits := func(wireBits []int) (mask int) {
		for i, bit := range wireBits {
			if bit < top {
				mask |= 1 << i
			}
		}
		return mask
	}
	before, upper := slices.Clone(n.rows), 1<<slices.Index(n.rowBits, top)
	rowMask, laneMask := lowerBits(n.rowBits), lowerBits(n.laneBits)
	for i := range n.rows {
		if i&upper != 0 {
			n.rows[i] = before[i^rowMask]
			n.change(n.rows[i], func(v VecVirtual) VecVirtual { return n.swapLanes(v, laneMask) })
		}
	}
}

// swapLanes returns a vector in which each lane l has moved to l^mask.
func (n *sortingNetwork) swapLanes(v VecVirtual, mask int) VecVirtual {
	s := n.set.shape()
	mask *= s.keyBytes / dwordBytes
	order := s.dwordTable(fmt.Sprint("swap", mask), 1, func(i int) int { return i ^ mask })
	return s.apply(VPERMD, v, load(n.set, order))
}

// bringToRows makes a wire's bit a bit of the row, unless it is one. The bit `evicted` goes to the lane in its place. If that
// is not a bit of the row, the lowest one goes.
func (n *sortingNetwork) bringToRows(bit, evicted int) {
	if lane := slices.Index(n.laneBits, bit); lane >= 0 {
		if !slices.Contains(n.rowBits, evicted) {
			evicted = slices.Min(n.rowBits)
		}
		n.exchange(slices.Index(n.rowBits, evicted), lane)
	}
}

// exchange exchanges a bit of the row's number with one of the lane's.
func (n *sortingNetwork) exchange(row, lane int) {
	n.eachPair(row, func(a, b VecVirtual) (VecVirtual, VecVirtual) {
		return n.set.transpose(a, b, n.set.shape().keyBytes<<lane)
	})
	n.rowBits[row], n.laneBits[lane] = n.laneBits[lane], n.rowBits[row]
}

// inMemoryOrder makes the wire's lowest bits those of the lane, and returns the rows in the order of their wires.
func (n *sortingNetwork) inMemoryOrder() []*networkRow {
	for firstMisplaced(n.laneBits) < len(n.laneBits) {
		if low := slices.IndexFunc(n.rowBits, func(bit int) bool { return bit < len(n.laneBits) }); low >= 0 {
			n.exchange(low, n.rowBits[low])
		} else {
			n.exchange(0, firstMisplaced(n.laneBits))
		}
	}
	ordered := make([]*networkRow, len(n.rows))
	for i, row := range n.rows {
		wire := 0
		for at, bit := range n.rowBits {
			wire |= i >> at & 1 << bit
		}
		ordered[wire>>len(n.laneBits)] = row
	}
	return ordered
}

// firstMisplaced returns the first index that holds another number than its own, or else the length.
func firstMisplaced(numbers []int) int {
	i := 0
	for i < len(numbers) && numbers[i] == i {
		i++
	}
	return i
}

// eachPair changes all pairs of rows whose numbers differ in one bit.
func (n *sortingNetwork) eachPair(rowBit int, change func(a, b VecVirtual) (VecVirtual, VecVirtual)) {
	for i, row := range n.rows {
		if other := i | 1<<rowBit; other != i {
			n.changePair(row, n.rows[other], change)
		}
	}
}

func (n *sortingNetwork) changePair(a, b *networkRow, change func(a, b VecVirtual) (VecVirtual, VecVirtual)) {
	n.steps = append(n.steps, networkStep{[]*networkRow{a, b}, func() { a.register, b.register = change(a.register, b.register) }})
}

func (n *sortingNetwork) change(row *networkRow, change func(VecVirtual) VecVirtual) {
	n.steps = append(n.steps, networkStep{[]*networkRow{row}, func() { row.register = change(row.register) }})
}

// generate generates the steps. Where the rows do not all fit in registers, it spills the one that is needed last.
func (n *sortingNetwork) generate(spills Register) {
	const scratchRegisters = 3
	s := n.set.shape()
	var held []*networkRow
	for i, step := range n.steps {
		nextUse := func(row *networkRow) int {
			return slices.IndexFunc(n.steps[i:], func(later networkStep) bool { return slices.Contains(later.rows, row) })
		}
		held = slices.DeleteFunc(held, func(row *networkRow) bool { return nextUse(row) < 0 })
		for _, row := range step.rows {
			if slices.Contains(held, row) {
				continue
			}
			if len(held) == s.registers-scratchRegisters {
				slices.SortStableFunc(held, func(a, b *networkRow) int { return nextUse(b) - nextUse(a) })
				slot := at(spills, slices.Index(n.rows, held[0])*s.bytes)
				n.set.move(held[0].register, slot)
				held[0].fetch = func() VecVirtual { return load(n.set, slot) }
				held = held[1:]
			}
			row.register, held = row.fetch(), append(held, row)
		}
		step.generate()
	}
}
