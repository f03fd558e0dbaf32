package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// collapse copies a vector at a time, until it finds four equal bytes in one. It stops further from the ends than
// collapseGo does.
func collapse() {
	const (
		step         = 32
		runThreshold = 4
		longestPiece = 255
	)
	TEXT("collapseAsm", NOSPLIT, "func(dst, data []byte) (written, read int)")
	to, lastTo := slice("dst")
	from, lastFrom := slice("data")
	LEAQ(element(to, lastTo, 1).Offset(-2*step), lastTo)
	LEAQ(element(from, lastFrom, 1).Offset(-3*step-longestPiece), lastFrom)
	longest := constant(longestPiece)
	JMP(LabelRef("check"))

	Label("loop")
	v, equal, found := YMM(), YMM(), GP64()
	VMOVDQU(at(from, 0), v)
	VMOVDQU(v, at(to, 0))
	PREFETCHT0(at(from, 1024))
	VPCMPEQB(at(from, 1), v, equal)
	for distance := 2; distance < runThreshold; distance++ {
		alsoEqual := YMM()
		VPCMPEQB(at(from, distance), v, alsoEqual)
		VPAND(alsoEqual, equal, equal)
	}
	VPMOVMSKB(equal, found.As32())
	TZCNTL(found.As32(), found.As32())
	JCC(LabelRef("run"))
	ADDQ(U8(step), from)
	ADDQ(U8(step), to)
	JMP(LabelRef("check"))

	Label("run")
	ADDQ(found, from)
	ADDQ(found, to)
	VPBROADCASTB(at(from, 0), v)
	VMOVD(v.AsX(), at(to, 0))
	length := zero()
	Label("measure")
	VPCMPEQB(element(from, length, 1), v, equal)
	VPMOVMSKB(equal, found.As32())
	XORL(I8(-1), found.As32())
	JNZ(LabelRef("measured"))
	ADDQ(U8(step), length)
	CMPQ(length, longest)
	JB(LabelRef("measure"))
	Label("measured")
	TZCNTL(found.As32(), found.As32())
	ADDQ(found, length)
	CMPQ(length, longest)
	CMOVQHI(longest, length)
	ADDQ(length, from)
	SUBL(U8(runThreshold), length.As32())
	MOVB(length.As8(), at(to, runThreshold))
	ADDQ(U8(runThreshold+1), to)

	Label("check")
	CMPQ(to, lastTo)
	JGT(LabelRef("done"))
	CMPQ(from, lastFrom)
	JLE(LabelRef("loop"))

	Label("done")
	SUBQ(base("dst"), to)
	SUBQ(base("data"), from)
	Store(to, Return("written"))
	Store(from, Return("read"))
	VZEROUPPER()
	RET()
}
