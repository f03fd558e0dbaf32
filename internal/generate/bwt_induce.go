package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

const (
	rowBytes = 4
	rowLanes = vectorBytes / rowBytes
)

// selectRows packs the wanted rows of each vector together with one shuffle.
func selectRows() {
	TEXT("selectRowsAsm", NOSPLIT, "func(selected, rows []uint32, least, end int) (count int)")
	from, left := slice("rows")
	to, count, orders := base("selected"), zero(), packingOrders()
	least, end := broadcast(VPBROADCASTD, param("least")), broadcast(VPBROADCASTD, param("end"))
	lowByte := broadcast(VPBROADCASTD, constant(0xff))
	selectVector := func(isLast bool) {
		v, value, wanted := vectorOf(at(from, 0)), YMM(), GP64()
		VPAND(lowByte, v, value)
		VPANDN(apply(VPCMPGTD, value, end), apply(VPCMPGTD, value, least), value)
		VMOVMSKPS(value, wanted.As32())
		if isLast {
			BZHIQ(left, wanted, wanted)
		}
		VMOVDQU(apply(VPERMD, v, apply(VPMOVZXBD, element(orders, wanted, wordBytes))), element(to, count, rowBytes))
		ADDQ(onesIn(wanted), count)
		ADDQ(U8(vectorBytes), from)
	}
	whileAtLeast(left, rowLanes+1, rowLanes, func() { selectVector(false) })
	selectVector(true)
	Store(count, Return("count"))
	VZEROUPPER()
	RET()
}

// placeRows returns the generator of a loop that goes forward or backward, for a step of 1 or -1.
func placeRows(name string, step int) func() {
	const (
		unrolled = 4
		ahead    = 24 // how many sources ahead the text is prefetched
	)
	return func() {
		TEXT(name, NOSPLIT, "func(rows, sources []uint32, data []byte, next *[256]uint32)")
		rows, data, next := base("rows"), base("data"), param("next")
		from, left := slice("sources")
		if step < 0 {
			LEAQ(element(from, left, rowBytes).Offset(-rowBytes), from)
		}
		place := func(i int) {
			source, value, row, position := GP64(), GP64(), GP64(), GP64()
			MOVL(at(from, i*step*rowBytes), source.As32())
			MOVBLZX(source.As8(), value.As32())
			MOVL(source.As32(), position.As32())
			SHRL(U8(8), position.As32())
			SUBL(U32(1<<8), source.As32())
			MOVB(element(data, position, 1).Offset(-2), source.As8())
			MOVL(element(next, value, rowBytes), row.As32())
			MOVL(source.As32(), element(rows, row, rowBytes).Offset(min(step, 0)*rowBytes))
			ADDL(I8(step), row.As32())
			MOVL(row.As32(), element(next, value, rowBytes))
		}
		whileAtLeast(left, ahead+unrolled, unrolled, func() {
			for i := range unrolled {
				position := GP64()
				MOVL(at(from, (i+ahead)*step*rowBytes), position.As32())
				SHRL(U8(8), position.As32())
				PREFETCHT0(element(data, position, 1).Offset(-2))
				place(i)
			}
			ADDQ(I8(unrolled*step*rowBytes), from)
		})
		whileAtLeast(left, 1, 1, func() {
			place(0)
			ADDQ(I8(step*rowBytes), from)
		})
		RET()
	}
}

// lastColumn packs the low bytes of four vectors of rows into one.
func lastColumn() {
	TEXT("lastColumnAsm", NOSPLIT, "func(column []byte, rows []uint32, original uint64) (near int)")
	column, left := slice("column")
	rows, done, near := base("rows"), zero(), zero()
	original, lowByte := broadcast(VPBROADCASTD, param("original")), broadcast(VPBROADCASTD, constant(0xff))
	order := vectorOf(table("unpackedOrder", []uint32{0, 4, 1, 5, 2, 6, 3, 7})) // packing works on each half separately
	whileAtLeast(left, vectorBytes, vectorBytes, func() {
		var low [rowBytes]VecVirtual
		for i := range low {
			low[i] = vectorOf(element(rows, done, rowBytes).Offset(i * vectorBytes))
			found := apply(VPCMPEQD, original, low[i])
			VTESTPS(found, found)
			CMOVQNE(done, near)
			VPAND(lowByte, low[i], low[i])
		}
		packed := apply(VPACKUSWB, apply(VPACKUSDW, low[3], low[2]), apply(VPACKUSDW, low[1], low[0]))
		VMOVDQU(apply(VPERMD, packed, order), element(column, done, 1))
		ADDQ(U8(vectorBytes), done)
	})
	Store(near, Return("near"))
	VZEROUPPER()
	RET()
}
