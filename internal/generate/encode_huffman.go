package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// These repeat constants of the packages format, reference and host.
const (
	groupSize   = 50
	maxTables   = 6
	switchCost  = 2
	costBits    = 10
	longestCode = 17
	symbolSlots = 512
)

// symbolAt returns a new register that holds a symbol of an array.
func symbolAt(symbols Register, i int) GPVirtual {
	symbol := GP64()
	MOVWLZX(at(symbols, i*symbolBytes), symbol.As32())
	return symbol
}

// findPaths keeps the totals of all tables in the 16-bit lanes of one vector, where one instruction finds the least.
func findPaths() {
	const lanes = 8
	TEXT("findPathsAsm", NOSPLIT, "func(steps []uint16, symbols []uint16, costOf *[512]uint64)")
	steps, left := slice("steps")
	symbols, costOf := base("symbols"), param("costOf")

	// A table's lane gets the two bytes that hold its field, and a multiplication shifts that to the top.
	var fieldBytes, shifts, noTable [lanes]uint16
	for lane := range uint16(lanes) {
		first := lane * costBits / 8
		fieldBytes[lane], shifts[lane] = first|(first+1)<<8, 1<<(16-costBits-lane*costBits%8)
		if lane >= maxTables {
			noTable[lane] = 1<<costBits - 1
		}
	}
	totals, switching := XMM(), broadcast(VPBROADCASTW, constant(switchCost)).AsX()
	VPXOR(totals, totals, totals)
	whileAtLeast(left, 1, 1, func() {
		costs, best, switches, step, cheapest := XMM(), XMM(), XMM(), GP32(), GP32()
		VMOVQ(priceGroup(symbols, costOf), costs)
		VPSHUFB(table("fieldBytes", fieldBytes[:]), costs, costs)
		VPMULLW(table("fieldShifts", shifts[:]), costs, costs)
		VPSRLW(U8(16-costBits), costs, costs)
		VPOR(table("noTable", noTable[:]), costs, costs)
		VPADDW(costs, totals, totals)

		VPHMINPOSUW(totals, best)
		VPEXTRW(U8(1), best, cheapest)
		VPBROADCASTW(best, best)
		VPSUBW(best, totals, totals)
		VPCMPGTW(switching, totals, switches)
		VPMINUW(switching, totals, totals)

		VPACKSSWB(switches, switches, switches)
		VPMOVMSKB(switches, step)
		ANDL(U8(1<<maxTables-1), step)
		SHLL(U8(8), cheapest)
		ORL(cheapest, step)
		MOVW(step.As16(), at(steps, 0))
		ADDQ(U8(2), steps)
		ADDQ(U8(groupSize*symbolBytes), symbols)
	})
	VZEROUPPER()
	RET()
}

// priceGroup returns a new register that holds the costs of a symbol group.
func priceGroup(symbols, costOf Register) Register {
	sums := []GPVirtual{zero(), zero()} // independent, so that the additions overlap
	for i := range groupSize {
		ADDQ(element(costOf, symbolAt(symbols, i), wordBytes), sums[i%len(sums)])
	}
	ADDQ(sums[1], sums[0])
	return sums[0]
}

// countGroups is unrolled over a symbol group.
func countGroups() {
	const counters = 4
	TEXT("countGroupsAsm", NOSPLIT, "func(counts *[4][512]int32, symbols []uint16, change int32)")
	counts, change := param("counts"), Load(Param("change"), GP32())
	symbols, left := slice("symbols")
	whileAtLeast(left, groupSize, groupSize, func() {
		for i := range groupSize {
			ADDL(change, element(counts, symbolAt(symbols, i), 4).Offset(i%counters*4*symbolSlots))
		}
		ADDQ(U8(groupSize*symbolBytes), symbols)
	})
	RET()
}

// packGroup stores a word only after as many symbols as always fit in one.
func packGroup() {
	const symbolsPerWord = (64 - 7) / longestCode
	TEXT("packGroupAsm", NOSPLIT, "func(out []byte, bit uint, symbols *[50]uint16, table *[2][512]uint32) uint")
	out, bit := base("out"), param("bit")
	symbols, codes := param("symbols"), param("table")

	// The low bits of `pending` are the last that were written, and `waiting` of them belong at out.
	pending, waiting := GP64(), GP64()
	// advance moves out past the whole bytes of so many bits, and leaves the others waiting.
	advance := func(bits Register) {
		whole := copyOf(bits)
		MOVQ(bits, waiting)
		SHRQ(U8(3), whole)
		ADDQ(whole, out)
		ANDL(U8(7), waiting.As32())
	}
	advance(bit)
	MOVBLZX(at(out, 0), pending.As32())
	SHLXQ(waiting, pending, pending)
	SHRQ(U8(8), pending)
	for i := range groupSize {
		symbol, length, code := symbolAt(symbols, i), GP64(), GP64()
		MOVL(element(codes, symbol, 4), code.As32())
		MOVL(element(codes, symbol, 4).Offset(4*symbolSlots), length.As32())
		SHLXQ(length, pending, pending)
		ORQ(code, pending)
		ADDQ(length, waiting)
		if (i+1)%symbolsPerWord == 0 || i+1 == groupSize {
			word := copyOf(waiting)
			NEGQ(word)
			SHLXQ(word, pending, word)
			BSWAPQ(word)
			MOVQ(word, at(out, 0))
			advance(waiting)
		}
	}
	SUBQ(base("out"), out)
	LEAQ(element(waiting, out, 8), waiting)
	Store(waiting, ReturnIndex(0))
	RET()
}
