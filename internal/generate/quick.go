package main

import (
	"fmt"
	"slices"
	"strings"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

const (
	// mostRows is how many vectors the largest sorting network holds. Package quick has the same constant.
	mostRows = 16
	// batchRows is how many vectors a partition reads at a time. A range that is partitioned must have two batches.
	batchRows = 8
	// prefetchBatches is how far a partition fetches ahead of what it reads.
	prefetchBatches = 8
	cacheLineBytes  = 64
)

// quickLoops generates the loops of package quick, for one instruction set and one size of key.
type quickLoops struct {
	instructionSet
	vectorShape
}

func quickFunctions(set instructionSet) []func() {
	q := quickLoops{set, set.shape()}
	return []func(){q.partition, q.sortFew, q.encode, q.decode}
}

// text starts a function. In the signature, K stands for the type of key.
func (q quickLoops) text(name, signature string) {
	bits := fmt.Sprint(8 * q.keyBytes)
	TEXT(name+bits+q.name, 0, strings.ReplaceAll(signature, "K", "int"+bits))
}

func (q quickLoops) load(from Op) VecVirtual { return load(q.instructionSet, from) }

// broadcast returns a vector that has a parameter in each lane.
func (q quickLoops) broadcast(name string) VecVirtual {
	v := q.register()
	VMOVQ(param(name), v.AsX())
	q.pick(VPBROADCASTD, VPBROADCASTQ)(v.AsX(), v)
	return v
}

// alignedLocal returns a pointer to room for so many vectors on the stack.
func (q quickLoops) alignedLocal(vectors int) Register {
	pointer := addressOf(AllocLocal((vectors + 1) * q.bytes).Offset(q.bytes - 1))
	ANDQ(I32(-q.bytes), pointer)
	return pointer
}

// partition works in place, after Bramas, 2017, arXiv:1704.08579. It sets a batch or more aside from each end of the keys,
// which leaves room there. Low keys then fill the room from the front, and high keys from the back. Each batch is read from
// an end that has little room left. The keys that were set aside go last.
func (q quickLoops) partition() {
	q.text("partition", "func(keys []K, pivot K) (lows int)")
	keys, unplaced := slice("keys")
	batch, batchBytes := batchRows*q.lanes(), batchRows*q.bytes
	pivot, pack, lows := q.broadcast("pivot"), q.packer(), zero()

	// The gap between the lows and the highs starts at the key `lows`, and is as long as `unplaced`. A packed vector is
	// stored at both of its ends, and the lanes that do not belong at an end fall in the gap.
	place := func(vectors ...VecVirtual) {
		gapEnd := addressOf(element(keys, unplaced, q.keyBytes))
		for i, v := range vectors {
			packed, count := pack(v, pivot)
			q.move(packed, element(keys, lows, q.keyBytes))
			q.move(packed, element(gapEnd, lows, q.keyBytes).Offset(-(i+1)*q.bytes))
			ADDQ(count, lows)
		}
	}
	loadBatch := func(from Register) (vectors []VecVirtual) {
		for i := range batchRows {
			vectors = append(vectors, q.load(at(from, i*q.bytes)))
		}
		return vectors
	}

	Comment("Set aside a batch from the back. From the front take one and as many keys more as leave whole batches.")
	aside, back := q.alignedLocal(3*batchRows), addressOf(element(keys, unplaced, q.keyBytes).Offset(-batchBytes))
	for i := range batchRows {
		q.move(q.load(at(back, i*q.bytes)), at(aside, i*q.bytes))
	}
	for i := range 2 * batchRows {
		q.move(q.load(at(keys, i*q.bytes)), at(aside, batchBytes+i*q.bytes))
	}
	front := copyOf(unplaced)
	ANDL(U32(batch-1), front.As32())
	LEAQ(element(keys, front, q.keyBytes).Offset(batchBytes), front)

	Comment("The unread keys are between front and back.")
	whileAtLeast(unplaced, 3*batch, batch, func() {
		place(loadBatch(q.takeBatch(front, back, element(keys, lows, q.keyBytes)))...)
	})

	Comment("The odd keys go first, so that the gap is a whole number of vectors. The lanes past them count as high.")
	odd := copyOf(unplaced)
	ANDL(U32(q.lanes()-1), odd.As32())
	NEGQ(odd)
	padding := element(addressOf(q.extremes("paddingBehind", 1, false)), odd, q.keyBytes).Offset(q.bytes)
	oddKeys := addressOf(element(aside, unplaced, q.keyBytes))
	place(q.greater(q.load(element(oddKeys, odd, q.keyBytes)), q.load(padding)))
	ADDQ(odd, unplaced)
	for _, rows := range []int{batchRows, 1} {
		whileAtLeast(unplaced, rows*q.lanes(), rows*q.lanes(), func() {
			if rows == 1 {
				place(q.load(at(aside, 0)))
			} else {
				place(loadBatch(aside)...)
			}
			ADDQ(U32(rows*q.bytes), aside)
		})
	}
	Store(lows, Return("lows"))
	VZEROUPPER()
	RET()
}

// takeBatch returns a pointer to the next batch to read, and moves front or back past it. It takes the batch at the front
// unless there is room for a batch between the gap's start and the front. So both ends have that room afterwards.
func (q quickLoops) takeBatch(front, back Register, gapStart Mem) Register {
	batchBytes := batchRows * q.bytes
	batch, ahead := addressOf(at(back, -batchBytes)), addressOf(at(back, -prefetchBatches*batchBytes))
	nextFront, frontAhead := addressOf(at(front, batchBytes)), addressOf(at(front, prefetchBatches*batchBytes))
	CMPQ(front, addressOf(gapStart.Offset(batchBytes)))
	CMOVQHI(batch, back)
	CMOVQLS(front, batch)
	CMOVQLS(frontAhead, ahead)
	CMOVQLS(nextFront, front)
	for offset := 0; offset < batchBytes; offset += cacheLineBytes {
		PREFETCHT0(at(ahead, offset))
	}
	return batch
}

// sortFew sorts from one to mostRows vectors of keys, with the smallest network that holds them.
func (q quickLoops) sortFew() {
	q.text("sortFew", "func(keys []K)")
	keys, count := slice("keys")
	spills := q.alignedLocal(mostRows)
	for rows := 2; rows < mostRows; rows *= 2 {
		CMPQ(count, U32(rows*q.lanes()))
		skipIf(JA, func() { q.sortRows(keys, count, spills, rows) })
	}
	q.sortRows(keys, count, spills, mostRows)
}

// sortRows sorts keys that fill at least half of so many vectors. It touches no memory past them: a vector that would
// reach beyond their end is moved back until it ends with them. Its first lanes then repeat keys of earlier vectors, and are
// replaced by the greatest key. When such a vector is stored, those lanes are overwritten by the earlier vectors.
func (q quickLoops) sortRows(keys, count, spills Register, rows int) {
	const movable = mostRows / 2
	// movedBy returns by how many keys a vector is moved, which is zero or less.
	movedBy := func(row int) Register {
		by, none := copyOf(count), zero()
		SUBQ(U32((row+1)*q.lanes()), by)
		CMOVQGT(none, by)
		return by
	}
	moved := func(base, by Register, row int) Mem { return element(base, by, q.keyBytes).Offset(row * q.bytes) }

	Commentf("Sort %d vectors.", rows)
	padding := addressOf(q.extremes("paddingInFront", movable, true))
	rotations := addressOf(q.dwordTable("rotations", movable+1, func(i int) int { return i % q.dwords() }))
	n := newSortingNetwork(q.instructionSet, rows, func(row int) VecVirtual {
		if row < rows/2 {
			return q.load(at(keys, row*q.bytes))
		}
		by := movedBy(row)
		return q.greater(q.load(moved(keys, by, row)), q.load(moved(padding, by, movable)))
	})
	for row, sorted := range slices.Backward(n.sort()) {
		n.change(sorted, func(v VecVirtual) VecVirtual {
			if row < rows/2 {
				q.move(v, at(keys, row*q.bytes))
				return v
			}
			by := movedBy(row)
			q.move(q.apply(VPERMD, v, q.load(moved(rotations, by, movable))), moved(keys, by, row))
			return v
		})
	}
	n.generate(spills)
	VZEROUPPER()
	RET()
}

// encode and decode take whole vectors. Package quick explains their constants, at the type Coding.
func (q quickLoops) encode() {
	q.recode("encode", func(v, magnitude, nans, flip VecVirtual) VecVirtual {
		v = q.xor(v, q.and(q.negatives(v), magnitude))
		return q.xor(q.apply(q.pick(VPADDD, VPADDQ), nans, v), flip)
	})
}

func (q quickLoops) decode() {
	q.recode("decode", func(v, magnitude, nans, flip VecVirtual) VecVirtual {
		v = q.apply(q.pick(VPSUBD, VPSUBQ), nans, q.xor(v, flip))
		return q.xor(v, q.and(q.negatives(v), magnitude))
	})
}

func (q quickLoops) recode(name string, change func(v, magnitude, nans, flip VecVirtual) VecVirtual) {
	q.text(name, "func(keys []K, magnitude, nans, flip K)")
	keys, left := slice("keys")
	magnitude, nans, flip := q.broadcast("magnitude"), q.broadcast("nans"), q.broadcast("flip")
	whileAtLeast(left, q.lanes(), q.lanes(), func() {
		PREFETCHT0(at(keys, prefetchBatches*batchRows*q.bytes))
		q.move(change(q.load(at(keys, 0)), magnitude, nans, flip), at(keys, 0))
		ADDQ(U32(q.bytes), keys)
	})
	VZEROUPPER()
	RET()
}
