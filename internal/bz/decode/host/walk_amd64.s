//go:build !purego

#include "go_asm.h"
#include "textflag.h"

#define ROWS_END SI
#define LANES    R8 // negated
#define LINKS    DI
#define OFFSETS  R9
#define PAGE     R10
#define LEFT     R11
#define SEEN     R12
#define LANE     CX // counts up to zero
#define OUT      DX

// func stepLanesPrefetching(rows, links []uint32, offsets *[256]uint32, page []byte, left int) int
TEXT ·stepLanesPrefetching(SB), NOSPLIT, $0-96
	MOVQ rows_base+0(FP), ROWS_END
	MOVQ rows_len+8(FP), LANES
	LEAQ (ROWS_END)(LANES*4), ROWS_END
	NEGQ LANES
	MOVQ links_base+24(FP), LINKS
	MOVQ offsets+48(FP), OFFSETS
	MOVQ page_base+56(FP), PAGE
	MOVQ left+80(FP), LEFT
	XORL SEEN, SEEN

step:
	LEAQ -1(PAGE)(LEFT*1), OUT
	MOVQ LANES, LANE

	PCALIGN $64
lane:
	MOVL       (ROWS_END)(LANE*4), AX
	MOVL       (LINKS)(AX*4), AX
	MOVL       AX, BX
	SHRL       $const_rankBits, BX
	ADDL       (OFFSETS)(BX*4), AX
	PREFETCHT0 (LINKS)(AX*4) // harmless at a cut, where the address is not ours
	MOVL       AX, (ROWS_END)(LANE*4)
	MOVB       BX, (OUT)
	ORL        AX, SEEN
	ADDQ       $const_laneBytes, OUT
	INCQ       LANE
	JNZ        lane

	DECQ LEFT
	JZ   stop
	CMPL SEEN, $const_cutRow
	JB   step

stop:
	MOVQ LEFT, ret+88(FP)
	RET
