//go:build !purego

#include "go_asm.h"
#include "textflag.h"

#define ROWS_END SI  // just past the last cursor's row
#define CURSORS  R8  // their number, negated
#define LINKS    DI
#define OFFSETS  R9
#define PAGE     R10
#define LEFT     R11 // the room in each strip of the page
#define SEEN     R12 // the OR of the rows that were reached
#define CURSOR   CX  // an index from ROWS_END, which counts up to zero
#define OUT      DX  // where this cursor's byte goes

// func stepCursorsPrefetching(rows, links []uint32, offsets *[256]uint32, page []byte, left int) int
TEXT ·stepCursorsPrefetching(SB), NOSPLIT, $0-96
	MOVQ rows_base+0(FP), ROWS_END
	MOVQ rows_len+8(FP), CURSORS
	LEAQ (ROWS_END)(CURSORS*4), ROWS_END
	NEGQ CURSORS
	MOVQ links_base+24(FP), LINKS
	MOVQ offsets+48(FP), OFFSETS
	MOVQ page_base+56(FP), PAGE
	MOVQ left+80(FP), LEFT
	XORL SEEN, SEEN

step: // every cursor follows one link
	LEAQ -1(PAGE)(LEFT*1), OUT
	MOVQ CURSORS, CURSOR

	PCALIGN $64
cursor:
	MOVL       (ROWS_END)(CURSOR*4), AX
	MOVL       (LINKS)(AX*4), AX   // the link
	MOVL       AX, BX
	SHRL       $const_rankBits, BX // its byte
	ADDL       (OFFSETS)(BX*4), AX // the row that it leads to
	PREFETCHT0 (LINKS)(AX*4)       // at a cut this is outside the links, but a prefetch cannot fault
	MOVL       AX, (ROWS_END)(CURSOR*4)
	MOVB       BX, (OUT)
	ORL        AX, SEEN
	ADDQ       $const_cursorBytes, OUT
	INCQ       CURSOR
	JNZ        cursor

	DECQ LEFT
	JZ   stop
	CMPL SEEN, $const_firstCut
	JB   step

stop:
	MOVQ LEFT, ret+88(FP)
	RET
