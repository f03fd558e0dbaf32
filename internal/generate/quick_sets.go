package main

import (
	"fmt"
	"math"
	"math/bits"
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// dwordBytes is the size of the lanes that VPERMD moves.
const dwordBytes = 4

// An instructionSet is all that differs between the quicksort's loops for AVX2 and for AVX-512. It works on vectors of
// signed keys. Its methods return new registers, and leave their operands as they were.
type instructionSet interface {
	shape() vectorShape
	move(from, to Op)
	xor(a, b VecVirtual) VecVirtual
	and(a, b VecVirtual) VecVirtual
	// negatives has all bits set in the lanes whose keys are negative.
	negatives(v VecVirtual) VecVirtual
	greater(a, b VecVirtual) VecVirtual
	order(a, b VecVirtual) (lesser, greater VecVirtual)
	// transpose cuts both vectors into parts of so many bytes, and exchanges the odd parts of a with the even parts of b.
	transpose(a, b VecVirtual, partBytes int) (VecVirtual, VecVirtual)
	// packer prepares the registers that its result needs.
	packer() packFunc
}

// A packFunc shuffles a vector so that the keys below the pivot come first, and the others follow in reverse order.
type packFunc func(v, pivot VecVirtual) (packed VecVirtual, lows GPVirtual)

// A vectorShape is the sizes of an instruction set's vectors.
type vectorShape struct {
	name            string
	bytes, keyBytes int
	registers       int
}

func (s vectorShape) shape() vectorShape { return s }

func (s vectorShape) lanes() int { return s.bytes / s.keyBytes }

func (s vectorShape) dwords() int { return s.bytes / dwordBytes }

func (s vectorShape) register() VecVirtual {
	if s.bytes == vectorBytes {
		return YMM()
	}
	return ZMM()
}

// apply is like the function apply, but its result has this size.
func (s vectorShape) apply(instruction func(...Op), operands ...Op) VecVirtual {
	v := s.register()
	instruction(append(operands, v)...)
	return v
}

// pick chooses between the forms of an instruction for keys of 4 and of 8 bytes.
func (s vectorShape) pick(for4, for8 func(...Op)) func(...Op) {
	if s.keyBytes == dwordBytes {
		return for4
	}
	return for8
}

// dwordTable returns a table of so many vectors, whose dword i is entry(i).
func (s vectorShape) dwordTable(name string, vectors int, entry func(i int) int) Mem {
	entries := make([]uint32, vectors*s.dwords())
	for i := range entries {
		entries[i] = uint32(entry(i))
	}
	return table(name, entries)
}

// extremes returns a table of so many vectors of the least key, and as many of the greatest, in the order that is asked.
func (s vectorShape) extremes(name string, vectors int, greatestFirst bool) Mem {
	least, greatest := uint64(1)<<63, uint64(math.MaxInt64)
	if s.keyBytes == dwordBytes {
		least, greatest = 1<<63|1<<31, math.MaxInt32<<32|math.MaxInt32
	}
	words := vectors * s.bytes / wordBytes
	both := slices.Concat(slices.Repeat([]uint64{least}, words), slices.Repeat([]uint64{greatest}, words))
	if greatestFirst {
		slices.Reverse(both)
	}
	return table(name, both)
}

// packingTable returns a pointer to the order of a packFunc for each mask of low lanes. An order has a byte for each of
// eight equal parts of the vector.
func (s vectorShape) packingTable() Register {
	const parts = 8
	var orders []byte
	for mask := range 1 << s.lanes() {
		order := lanesOf(mask, s.lanes())
		slices.Reverse(order[bits.OnesCount(uint(mask)):])
		for part := range parts {
			perLane := parts / s.lanes()
			orders = append(orders, order[part/perLane]*byte(perLane)+byte(part%perLane))
		}
	}
	return addressOf(table("packingOrders", orders))
}

type avx2 struct{ vectorShape }

func newAVX2(keyBytes int) instructionSet {
	return avx2{vectorShape{"AVX2", vectorBytes, keyBytes, 16}}
}

func (avx2) move(from, to Op) { VMOVDQU(from, to) }

func (avx2) xor(a, b VecVirtual) VecVirtual { return apply(threeOperands(VPXOR), a, b) }

func (avx2) and(a, b VecVirtual) VecVirtual { return apply(threeOperands(VPAND), a, b) }

func (s avx2) less(a, b VecVirtual) VecVirtual { return apply(s.pick(VPCMPGTD, VPCMPGTQ), a, b) }

func (s avx2) negatives(v VecVirtual) VecVirtual { return s.less(v, s.xor(v, v)) }

// choose takes the lanes of a mask from one vector, and the others from another. AVX2 has no minimum or maximum of 8-byte
// integers, so those take a comparison and this.
func (avx2) choose(mask, masked, others VecVirtual) VecVirtual {
	v := YMM()
	VBLENDVPD(mask, masked, others, v)
	return v
}

func (s avx2) greater(a, b VecVirtual) VecVirtual {
	if s.keyBytes == dwordBytes {
		return apply(VPMAXSD, a, b)
	}
	return s.choose(s.less(a, b), b, a)
}

func (s avx2) order(a, b VecVirtual) (lesser, greater VecVirtual) {
	if s.keyBytes == dwordBytes {
		return apply(VPMINSD, a, b), apply(VPMAXSD, a, b)
	}
	less := s.less(a, b)
	return s.choose(less, a, b), s.choose(less, b, a)
}

func (avx2) transpose(a, b VecVirtual, partBytes int) (VecVirtual, VecVirtual) {
	switch partBytes {
	case dwordBytes:
		const oddDwords = U8(0b10101010)
		evens, odds := apply(VMOVSLDUP, b), apply(VMOVSHDUP, a)
		VPBLENDD(oddDwords, evens, a, evens)
		VPBLENDD(oddDwords, b, odds, odds)
		return evens, odds
	case wordBytes:
		return apply(VPUNPCKLQDQ, b, a), apply(VPUNPCKHQDQ, b, a)
	}
	return joinHalves(a, 0, b, 0), joinHalves(a, 1, b, 1)
}

func (s avx2) packer() packFunc {
	orders := s.packingTable()
	return func(v, pivot VecVirtual) (VecVirtual, GPVirtual) {
		isLow := GP64()
		if s.keyBytes == dwordBytes {
			VMOVMSKPS(s.less(v, pivot), isLow.As32())
		} else {
			VMOVMSKPD(s.less(v, pivot), isLow.As32())
		}
		return apply(VPERMD, v, apply(VPMOVZXBD, element(orders, isLow, wordBytes))), onesIn(isLow)
	}
}

// avx512 uses only the instructions of AVX512F.
type avx512 struct{ vectorShape }

func newAVX512(keyBytes int) instructionSet {
	return avx512{vectorShape{"AVX512", 2 * vectorBytes, keyBytes, 32}}
}

func (avx512) move(from, to Op) { VMOVDQU64(from, to) }

func (s avx512) xor(a, b VecVirtual) VecVirtual { return s.apply(VPXORQ, a, b) }

func (s avx512) and(a, b VecVirtual) VecVirtual { return s.apply(VPANDQ, a, b) }

func (s avx512) negatives(v VecVirtual) VecVirtual {
	return s.apply(s.pick(VPSRAD, VPSRAQ), U8(8*s.keyBytes-1), v)
}

func (s avx512) greater(a, b VecVirtual) VecVirtual { return s.apply(s.pick(VPMAXSD, VPMAXSQ), a, b) }

// order finds the greater key as a^b^lesser, since Intel's processors have only one unit for minima and maxima.
func (s avx512) order(a, b VecVirtual) (lesser, greater VecVirtual) {
	const xorOfThree = U8(0x96)
	lesser, greater = s.apply(s.pick(VPMINSD, VPMINSQ), a, b), load(s, a)
	VPTERNLOGQ(xorOfThree, b, lesser, greater)
	return lesser, greater
}

func (s avx512) transpose(a, b VecVirtual, partBytes int) (VecVirtual, VecVirtual) {
	part := partBytes / dwordBytes
	gather := func(odd int) VecVirtual {
		v := load(s, s.dwordTable(fmt.Sprintf("transpose%d_%d", partBytes, odd), 1, func(i int) int {
			fromB := i & part / part
			return fromB*s.dwords() + i&^part + odd*part
		}))
		VPERMI2D(b, a, v)
		return v
	}
	return gather(0), gather(1)
}

// packer looks the order of 8 lanes up in a table. For 16 lanes that would be too large, so it compresses the low and the
// high keys. It does so in registers, since compressing to memory is very slow on AMD's Zen 4.
func (s avx512) packer() packFunc {
	compare := func(v, pivot VecVirtual) (mask OpmaskVirtual, isLow GPVirtual) {
		mask, isLow = K(), GP64()
		s.pick(VPCMPGTD, VPCMPGTQ)(v, pivot, mask)
		KMOVW(mask, isLow.As32())
		return mask, isLow
	}
	if s.keyBytes == wordBytes {
		orders := s.packingTable()
		return func(v, pivot VecVirtual) (VecVirtual, GPVirtual) {
			_, isLow := compare(v, pivot)
			return s.apply(VPERMQ, v, s.apply(VPMOVZXBQ, element(orders, isLow, wordBytes))), onesIn(isLow)
		}
	}
	reverse := load(s, s.dwordTable("reverse", 1, func(i int) int { return s.dwords() - 1 - i }))
	return func(v, pivot VecVirtual) (VecVirtual, GPVirtual) {
		lows, isLow := compare(v, pivot)
		highs, packed := K(), load(s, v)
		KNOTW(lows, highs)
		VPCOMPRESSD(v, highs, packed)
		VPERMD(packed, reverse, packed)
		VPCOMPRESSD(v, lows, packed)
		return packed, onesIn(isLow)
	}
}

// load returns a new register that holds a copy of a vector.
func load(set instructionSet, from Op) VecVirtual {
	v := set.shape().register()
	set.move(from, v)
	return v
}

// threeOperands gives an instruction that has only one form the type of those that have many.
func threeOperands(instruction func(a, b, c Op)) func(...Op) {
	return func(operands ...Op) { instruction(operands[0], operands[1], operands[2]) }
}
