package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

const symbolBytes = 2

// findHeads compares a vector of the chunk with the bytes before it, and packs the heads of each word together.
func findHeads() {
	TEXT("findHeadsAsm", NOSPLIT, "func(values []byte, offsets []uint16, chunk []byte, previous byte) (count int)")
	chunk, left := slice("chunk")
	values, offsets, count, orders := base("values"), base("offsets"), zero(), packingOrders()
	earlier := broadcast(VPBROADCASTB, Load(Param("previous"), GP64()))
	start, step := broadcast(VPBROADCASTW, zero()).AsX(), broadcast(VPBROADCASTW, constant(wordBytes)).AsX()
	whileAtLeast(left, vectorBytes, vectorBytes, func() {
		v, isHead := vectorOf(at(chunk, 0)), GP64()
		before, equal := apply(VPALIGNR, U8(15), joinHalves(earlier, 1, v, 0), v), YMM()
		VMOVDQA(v, earlier)
		VPCMPEQB(before, v, equal)
		VPMOVMSKB(equal, isHead.As32())
		NOTL(isHead.As32())
		for word := range vectorBytes / wordBytes {
			mask, order, packed := GP64(), XMM(), XMM()
			MOVBLZX(isHead.As8(), mask.As32())
			SHRL(U8(wordBytes), isHead.As32())
			VMOVQ(element(orders, mask, wordBytes), order)
			VMOVQ(at(chunk, word*wordBytes), packed)
			VPSHUFB(order, packed, packed)
			VMOVQ(packed, element(values, count, 1))
			VPMOVZXBW(order, order)
			VPADDW(start, order, order)
			VMOVDQU(order, element(offsets, count, symbolBytes))
			VPADDW(step, start, start)
			ADDQ(onesIn(mask), count)
		}
		ADDQ(U8(vectorBytes), chunk)
	})
	Store(count, Return("count"))
	VZEROUPPER()
	RET()
}

// moveToFront works on each value's index in the list, and not on the list. Moving a value to the front adds 1 to every
// index below its own, which takes two instructions for a vector of them, and no search or branch.
//
// It takes a batch of bytes at a time. A further vector follows the indices of the batch's own values, so that each step
// finds its index in a register. Only there is an index set to 0, and at the batch's end those replace the table's.
func moveToFront() {
	const (
		batch = vectorBytes / 2 // a shuffle reaches only so far
		front = 0x80            // indices have their top bit flipped, since AVX2 compares only signed bytes
	)
	TEXT("moveToFrontAsm", NOSPLIT, "func(indexOf *[256]byte, data []byte)")
	indexOf := param("indexOf")
	data, left := slice("data")
	saved, fronts := AllocLocal(batch), broadcast(VPBROADCASTB, constant(front))
	var laneNumbers []byte
	for i := range batch * vectorBytes {
		laneNumbers = append(laneNumbers, byte(i/vectorBytes))
	}
	whileAtLeast(left, batch, batch, func() {
		own, results := YMM(), XMM()
		VPXOR(own, own, own)
		VPXOR(results, results, results)
		for i := range batch {
			VPINSRB(U8(i), element(indexOf, byteAt(at(data, i)), 1), own.AsX(), own.AsX())
		}
		own = joinHalves(own, 0, own, 0)
		var all [256 / vectorBytes]VecVirtual
		for part := range all {
			all[part] = vectorOf(at(indexOf, part*vectorBytes))
		}
		for i := range batch {
			index := apply(VPSHUFB, table("laneNumbers", laneNumbers).Offset(i*vectorBytes), own)
			moved := YMM()
			VPCMPEQB(index, own, moved)
			VPBLENDVB(moved, fronts, apply(VPSUBB, apply(VPCMPGTB, own, index), own), own)
			for _, part := range all {
				VPSUBB(apply(VPCMPGTB, part, index), part, part)
			}
			VPALIGNR(U8(1), results, index.AsX(), results)
		}
		for part := range all {
			VMOVDQU(all[part], at(indexOf, part*vectorBytes))
		}
		VMOVDQU(own.AsX(), saved)
		for i := range batch {
			MOVB(byteAt(saved.Offset(i)).As8(), element(indexOf, byteAt(at(data, i)), 1))
		}
		VPXOR(fronts.AsX(), results, results)
		VMOVDQU(results, at(data, 0))
		ADDQ(U8(batch), data)
	})
	VZEROUPPER()
	RET()
}

// writeSymbols stores the digits for a byte of a distance at once.
func writeSymbols() {
	const digitsBytes = 8 * symbolBytes
	TEXT("writeSymbolsAsm", NOSPLIT,
		"func(symbols []uint16, indices []byte, offsets []uint16, lastHead int, digitsOf *[256][8]uint16) (count int)")
	indices, left := slice("indices")
	symbols, offsets, lastHead, digitsOf := base("symbols"), base("offsets"), param("lastHead"), param("digitsOf")
	i, count := zero(), zero()
	whileAtLeast(left, 1, 1, func() {
		offset, digits, length := GP64(), XMM(), GP64()
		MOVWLZX(element(offsets, i, symbolBytes), offset.As32())
		distance := copyOf(offset)
		SUBQ(lastHead, distance)
		MOVQ(offset, lastHead)
		storeDigits := func(value GPVirtual) {
			ADDL(value.As32(), value.As32())
			VMOVDQU(element(digitsOf, value, digitsBytes/2), digits)
			VMOVDQU(digits, element(symbols, count, symbolBytes))
		}
		Label("digits")
		CMPQ(distance, U32(256))
		skipIf(JB, func() {
			low := GP64()
			MOVBLZX(distance.As8(), low.As32())
			storeDigits(low)
			ADDQ(U8(8), count)
			SHRQ(U8(8), distance)
			JMP(LabelRef("digits"))
		})
		LZCNTL(distance.As32(), length.As32())
		XORL(U8(31), length.As32())
		storeDigits(distance)
		LEAQ(element(count, length, 1).Offset(1), count)
		symbol := byteAt(element(indices, i, 1))
		INCL(symbol.As32())
		MOVW(symbol.As16(), element(symbols, count, symbolBytes).Offset(-symbolBytes))
		INCQ(i)
	})
	Store(count, Return("count"))
	RET()
}
