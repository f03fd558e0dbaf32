package main

import (
	"math"
	"math/bits"
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

const (
	entryBytes  = 8
	entryLanes  = vectorBytes / entryBytes
	mostVectors = 8 // that a network has; the other registers are its scratch
	fewEntries  = mostVectors * entryLanes
)

// sortFew sorts the entries in registers, with the smallest network that holds them. AVX2 has no minimum of 64-bit
// integers, so it compares them as floating-point numbers.
func sortFew() {
	TEXT("sortFewAsm", NOSPLIT, "func(dst, src []uint64)")
	to := base("dst")
	from, count := slice("src")

	// padding points to -Inf for each entry, and then +Inf for each lane that is past them.
	infinities := func(sign int) []uint64 { return slices.Repeat([]uint64{math.Float64bits(math.Inf(sign))}, fewEntries) }
	padding, size := addressOf(table("padding", slices.Concat(infinities(-1), infinities(1))).Offset(fewEntries*entryBytes)), GP64()
	IMUL3Q(U8(entryBytes), count, size)
	SUBQ(size, padding)

	sortWith := func(vectors int) {
		n := make(network, vectors)
		for i := range n {
			n[i] = apply(VMAXPD, at(padding, i*vectorBytes), vectorOf(at(from, i*vectorBytes)))
		}
		n.sort()
		for i, v := range n.inMemoryOrder() {
			if vectors == 2 || i >= vectors/2 { // keep what dst has past the entries
				VBLENDVPD(vectorOf(at(padding, i*vectorBytes)), v, vectorOf(at(to, i*vectorBytes)), v)
			}
			VMOVDQU(v, at(to, i*vectorBytes))
		}
		VZEROUPPER()
		RET()
	}
	for vectors := 2; vectors < mostVectors; vectors *= 2 {
		CMPQ(count, U32(vectors*entryLanes))
		skipIf(JA, func() { sortWith(vectors) })
	}
	sortWith(mostVectors)
}

// A network is Batcher's bitonic sorting network, over a power of two of vectors. Wire w is in the vector w%len(n), at
// the lane w/len(n). Most comparisons are between near wires, so they compare whole vectors and need no shuffle.
type network []VecVirtual

// sort merges sorted halves into ever longer runs. A merge compares each wire with its mirror image in the run, and then
// with the wires at ever shorter distances.
func (n network) sort() {
	for run := 2; run <= len(n)*entryLanes; run *= 2 {
		Commentf("Sort runs of %d wires.", run)
		n.compare(run-1, run/2)
		for distance := run / 4; distance > 0; distance /= 2 {
			n.compare(distance, distance)
		}
	}
}

// compare orders each wire w with the wire w^partner. Of the two, the one with the bit `upper` gets the greater entry.
func (n network) compare(partner, upper int) {
	lanePartner := partner / len(n)
	upperLanes := U8([]byte{0, 0b1010, 0b1100}[upper/len(n)])
	for i := range n {
		other := i ^ partner%len(n)
		if other < i {
			continue
		}
		facing := swapLanes(n[other], lanePartner)
		least, greatest := apply(VMINPD, n[i], facing), apply(VMAXPD, n[i], facing)
		if other != i {
			n[other] = swapLanes(blend(upperLanes, least, greatest), lanePartner)
		}
		n[i] = blend(upperLanes, greatest, least)
	}
}

// blend returns a vector that has the lanes of a mask from one vector, and the others from another.
func blend(mask U8, masked, others VecVirtual) VecVirtual {
	if mask == 0 {
		return others
	}
	v := YMM()
	VBLENDPD(mask, masked, others, v)
	return v
}

// swapLanes returns a vector in which each lane l has moved to l^partner.
func swapLanes(v VecVirtual, partner int) VecVirtual {
	if partner&2 != 0 {
		v = joinHalves(v, 1, v, 0)
	}
	if partner&1 != 0 {
		v = apply(VPERMILPD, U8(0b0101), v)
	}
	return v
}

// inMemoryOrder returns vectors that hold the wires one after another.
func (n network) inMemoryOrder() []VecVirtual {
	var pairs [2][]VecVirtual // of wires, from the even lanes and from the odd lanes
	for i := 0; i < len(n); i += 2 {
		pairs[0] = append(pairs[0], apply(VUNPCKLPD, n[i+1], n[i]))
		pairs[1] = append(pairs[1], apply(VUNPCKHPD, n[i+1], n[i]))
	}
	ordered := make([]VecVirtual, len(n))
	both := slices.Concat(pairs[0], pairs[1])
	for i := range len(n) / 2 {
		for half := range 2 {
			ordered[half*len(n)/2+i] = joinHalves(both[2*i], half, both[2*i+1], half)
		}
	}
	return ordered
}

// partition shuffles a vector's low entries to its front and its high ones to its back, and stores it at both ends of
// the gap between the lows and the highs in dst. The lanes that do not belong at an end fall in the gap.
func partition() {
	TEXT("partitionAsm", NOSPLIT, "func(dst, src []uint64, pivot uint64) (low int)")
	to := base("dst")
	from, left := slice("src")
	pivot := broadcast(VPBROADCASTQ, param("pivot"))
	var halves []uint32 // VPERMD moves half an entry
	for mask := range 1 << entryLanes {
		for _, lane := range lanesOf(mask, entryLanes) {
			halves = append(halves, uint32(2*lane), uint32(2*lane+1))
		}
	}
	orders := addressOf(table("entryOrders", halves))
	packed := func(v VecVirtual, mask Register) VecVirtual {
		offset := copyOf(mask)
		SHLL(U8(bits.TrailingZeros(vectorBytes)), offset.As32())
		return apply(VPERMD, v, vectorOf(element(orders, offset, 1)))
	}
	load := func(i int) (v VecVirtual, isLow GPVirtual) {
		v, isLow = vectorOf(at(from, i*vectorBytes)), GP64()
		VMOVMSKPD(apply(VPCMPGTQ, v, pivot), isLow.As32())
		return v, isLow
	}

	Comment("The odd entries go first, so that the gap is always a whole number of vectors.")
	odd, lows, absent := copyOf(left), GP64(), GP64()
	ANDL(U8(entryLanes-1), odd.As32())
	v, isLow := load(0)
	BZHIQ(odd, isLow, isLow)
	VMOVDQU(packed(v, isLow), at(to, 0))
	POPCNTQ(isLow, lows)
	SHLXQ(odd, constant(1<<entryLanes-1), absent)
	ORQ(absent, isLow)
	ANDL(U8(1<<entryLanes-1), isLow.As32())
	VMOVDQU(packed(v, isLow), element(to, left, entryBytes).Offset(-vectorBytes))
	LEAQ(element(from, odd, entryBytes), from)
	SUBQ(odd, left)

	Comment("The gap starts at the entry `lows`, and is as long as what is left of src.")
	for _, vectors := range []int{4, 1} {
		whileAtLeast(left, vectors*entryLanes, vectors*entryLanes, func() {
			gapEnd := addressOf(element(to, left, entryBytes))
			for i := range vectors {
				v, isLow := load(i)
				v = packed(v, isLow)
				VMOVDQU(v, element(to, lows, entryBytes))
				VMOVDQU(v, element(gapEnd, lows, entryBytes).Offset(-(i+1)*vectorBytes))
				ADDQ(onesIn(isLow), lows)
			}
			ADDQ(U32(vectors*vectorBytes), from)
		})
	}
	Store(lows, Return("low"))
	VZEROUPPER()
	RET()
}

// commonLength compares two vectors of each side at a time.
func commonLength() {
	TEXT("commonLengthAsm", NOSPLIT, "func(a, b *byte, most int) int")
	a, b, most, same := param("a"), param("b"), param("most"), zero()
	equalBytes := func(offset int) GPVirtual {
		v, mask := vectorOf(element(a, same, 1).Offset(offset)), GP64()
		VPCMPEQB(element(b, same, 1).Offset(offset), v, v)
		VPMOVMSKB(v, mask.As32())
		return mask
	}
	Label("loop")
	mask, upper := equalBytes(0), equalBytes(vectorBytes)
	SHLQ(U8(vectorBytes), upper)
	ORQ(upper, mask)
	XORQ(I8(-1), mask)
	skipIf(JNZ, func() {
		ADDQ(U8(2*vectorBytes), same)
		CMPQ(same, most)
		JB(LabelRef("loop"))
	})
	TZCNTQ(mask, mask)
	ADDQ(mask, same)
	CMPQ(same, most)
	CMOVQHI(most, same)
	Store(same, ReturnIndex(0))
	VZEROUPPER()
	RET()
}
