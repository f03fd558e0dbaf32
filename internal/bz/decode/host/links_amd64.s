//go:build !purego

#include "go_asm.h"
#include "textflag.h"

#define LINKER   DI
#define TABLE    SI
#define DATA     R8
#define BIT      R9
#define WINDOW   R10 // the input from BIT on
#define RELOADED R11 // the same, loaded afresh while the entry is looked up
#define OUT      R12 // the next link
#define WEIGHT   R13
#define LEFT     R14
#define VECTORS  R15
#define ENTRY    AX
#define COPIES   BX

#define FRONT    Y0 // the first 32 bytes of the move-to-front list
#define FRONT_X  X0
#define COUNTING Y14
#define EIGHTS   Y15

// LOAD_WINDOW sets window to the input from BIT on. It spoils CX.
#define LOAD_WINDOW(window) \
	MOVQ   BIT, CX              \
	SHRQ   $3, CX               \
	MOVQ   (DATA)(CX*1), window \
	BSWAPQ window               \
	MOVL   BIT, CX              \
	ANDL   $7, CX               \
	SHLXQ  CX, window, window

// MOVE_UP sets moved to vector, one place further on, with the last byte of before in front.
#define MOVE_UP(before, vector, moved) \
	VPERM2I128 $0x21, vector, before, moved \
	VPALIGNR   $15, moved, vector, moved

// MOVE_LIST moves up the list's vector at offset, where the mask at DX says so.
// It leaves the old vector in vector.
#define MOVE_LIST(offset, before, vector) \
	VMOVDQU   linker_list+offset(LINKER), vector \
	MOVE_UP(before, vector, Y3)                  \
	VMOVDQU   offset(DX), Y4                     \
	VPBLENDVB Y4, Y3, vector, Y3                 \
	VMOVDQU   Y3, linker_list+offset(LINKER)

// func linkGroupAVX2(l *linker, t *lookup, data *byte, bit int, v *vectors) (next, left int)
//
// Run digits and near symbols take one path with no branch between them: a digit
// moves nothing to the front, and a near symbol is a run of one.
TEXT ·linkGroupAVX2(SB), NOSPLIT, $0-56
	MOVQ         l+0(FP), LINKER
	MOVQ         t+8(FP), TABLE
	MOVQ         data+16(FP), DATA
	MOVQ         bit+24(FP), BIT
	MOVQ         linker_links(LINKER), OUT
	MOVQ         linker_length(LINKER), CX
	LEAQ         (OUT)(CX*4), OUT
	MOVQ         linker_weight(LINKER), WEIGHT
	MOVQ         $const_groupSize, LEFT
	MOVQ         v+32(FP), VECTORS
	VMOVDQU      linker_list(LINKER), FRONT
	VMOVDQU      vectors_counting(VECTORS), COUNTING
	VPBROADCASTD vectors_counting+32(VECTORS), EIGHTS
	LOAD_WINDOW(WINDOW)

	PCALIGN $32
symbol:
	LOAD_WINDOW(RELOADED)
	SHRQ    $(64-const_lookupBits), WINDOW
	MOVWLZX lookup_entries(TABLE)(WINDOW*2), ENTRY
	CMPL    ENTRY, $(const_nearSymbols<<const_lengthBits)
	JAE     notNear

near:
	MOVL       ENTRY, COPIES
	ANDL       $~const_lengthMask, COPIES // a symbol's shuffles take 1<<lengthBits bytes
	VPERM2I128 $1, FRONT, FRONT, Y1
	VPSHUFB    vectors_toFront(VECTORS)(COPIES*1), FRONT, FRONT
	VPSHUFB    vectors_toFront+32(VECTORS)(COPIES*1), Y1, Y1
	VPOR       Y1, FRONT, FRONT

	SHRL    $const_lengthBits, COPIES
	CMPL    COPIES, $const_runDigits
	SHLXL   COPIES, WEIGHT, COPIES
	LEAL    (WEIGHT)(WEIGHT*1), WEIGHT
	MOVL    $1, CX
	CMOVLCC CX, COPIES // if it is no digit
	CMOVLCC CX, WEIGHT

	VMOVD   FRONT_X, DX
	MOVBLZX DX, DX

link: // DX is the byte
	VPBROADCASTD linker_next(LINKER)(DX*4), Y1
	VPADDD       COUNTING, Y1, Y1
	VMOVDQU      Y1, (OUT)
	VPADDD       EIGHTS, Y1, Y1
	VMOVDQU      Y1, 32(OUT)
	CMPL         COPIES, $const_shortRun
	JA           longRun

consume:
	ADDL  COPIES, linker_next(LINKER)(DX*4)
	LEAQ  (OUT)(COPIES*4), OUT
	SHLXQ ENTRY, RELOADED, WINDOW
	ANDL  $const_lengthMask, ENTRY
	ADDQ  ENTRY, BIT
	DECL  LEFT
	JNZ   symbol

stop:
	VMOVDQU FRONT, linker_list(LINKER)
	SUBQ    linker_links(LINKER), OUT
	SHRQ    $2, OUT
	MOVQ    OUT, linker_length(LINKER)
	MOVQ    WEIGHT, linker_weight(LINKER)
	MOVQ    BIT, next+40(FP)
	MOVQ    LEFT, left+48(FP)
	VZEROUPPER
	RET

longRun: // a power of two, so whole pairs of vectors
	MOVQ linker_links+8(LINKER), CX
	MOVQ linker_links(LINKER), WINDOW
	LEAQ (-4*const_linkSlack)(WINDOW)(CX*4), WINDOW
	LEAQ (OUT)(COPIES*4), CX
	CMPQ CX, WINDOW
	JA   noRoom
	LEAQ (4*const_shortRun)(OUT), WINDOW

moreLinks:
	VPADDD  EIGHTS, Y1, Y1
	VMOVDQU Y1, (WINDOW)
	VPADDD  EIGHTS, Y1, Y1
	VMOVDQU Y1, 32(WINDOW)
	ADDQ    $64, WINDOW
	CMPQ    WINDOW, CX
	JB      moreLinks
	JMP     consume

noRoom:
	SHRL $1, WEIGHT
	JMP  stop

notNear:
	CMPL ENTRY, $const_searchEntry
	JAE  search

far: // every vector of the list is rewritten, because a loop's end could not be predicted
	MOVL         ENTRY, CX
	SHRL         $const_lengthBits, CX
	MOVBLZX      (linker_list-1)(LINKER)(CX*1), COPIES
	VPBROADCASTB (linker_list-1)(LINKER)(CX*1), Y5
	LEAQ         vectors_moved+256(VECTORS), DX
	SUBQ         CX, DX
	MOVE_LIST(32, FRONT, Y1)
	MOVE_LIST(64, Y1, Y2)
	MOVE_LIST(96, Y2, Y1)
	MOVE_LIST(128, Y1, Y2)
	MOVE_LIST(160, Y2, Y1)
	MOVE_LIST(192, Y1, Y2)
	MOVE_LIST(224, Y2, Y1)
	MOVE_UP(Y5, FRONT, Y1)
	VMOVDQA      Y1, FRONT
	MOVL         COPIES, DX
	MOVL         $1, COPIES
	MOVL         $1, WEIGHT
	JMP          link

search: // as format.Code.Match, from the length in the entry
	ANDL $const_lengthMask, ENTRY
	MOVQ RELOADED, DX
	SHRQ $(64-const_maxCodeLength), DX

longer:
	CMPL DX, (lookup_code+code_Limit)(TABLE)(ENTRY*4)
	JB   matched
	INCL ENTRY
	CMPL ENTRY, $const_maxCodeLength
	JBE  longer
	JMP  stop

matched:
	SUBL    (lookup_code+code_Limit-4)(TABLE)(ENTRY*4), DX
	MOVL    $const_maxCodeLength, CX
	SUBL    ENTRY, CX
	SHRXL   CX, DX, DX
	MOVWLZX (lookup_code+code_First)(TABLE)(ENTRY*2), CX
	ADDL    CX, DX
	MOVWLZX (lookup_code+code_Symbols)(TABLE)(DX*2), DX
	CMPW    DX, lookup_endOfBlock(TABLE)
	JEQ     stop
	SHLL    $const_lengthBits, DX
	ORL     DX, ENTRY
	CMPL    ENTRY, $(const_nearSymbols<<const_lengthBits)
	JB      near
	JMP     far
