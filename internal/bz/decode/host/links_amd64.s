//go:build !purego

#include "go_asm.h"
#include "textflag.h"

#define LINKER   DI
#define TABLE    SI  // the lookup
#define DATA     R8
#define BIT      R9  // where the next code starts
#define WINDOW   R10 // the input from BIT on
#define RELOADED R11 // the same bits, loaded again during the lookup so that the next WINDOW is full
#define OUT      R12 // where the next link goes
#define WEIGHT   R13 // as linker.weight
#define LEFT     R14 // the symbols that remain in the symbol group
#define VECTORS  R15 // the constants
#define ENTRY    AX  // the lookup's entry for this symbol
#define COPIES   BX  // how many links this symbol stands for

#define FRONT    Y0  // the first 32 bytes of the move-to-front list
#define FRONT_X  X0
#define COUNTING Y14 // the words 0 to 7
#define EIGHTS   Y15 // eight words of 8

// LOAD_WINDOW sets window to the input from BIT on. It overwrites CX.
#define LOAD_WINDOW(window) \
	MOVQ   BIT, CX              \
	SHRQ   $3, CX               \
	MOVQ   (DATA)(CX*1), window \
	BSWAPQ window               \
	MOVL   BIT, CX              \
	ANDL   $7, CX               \
	SHLXQ  CX, window, window

// MOVE_UP sets `moved` to the last byte of `before`, followed by the first 31 bytes of `vector`.
#define MOVE_UP(before, vector, moved) \
	VPERM2I128 $0x21, vector, before, moved \
	VPALIGNR   $15, moved, vector, moved

// MOVE_LIST updates the 32 bytes of the list at an offset. Those that the mask at DX selects take the value of the byte
// before them. `before` must hold the old values of the previous 32 bytes, and `vector` gets the old values of these.
#define MOVE_LIST(offset, before, vector) \
	VMOVDQU   linker_list+offset(LINKER), vector \
	MOVE_UP(before, vector, Y3)                  \
	VMOVDQU   offset(DX), Y4                     \
	VPBLENDVB Y4, Y3, vector, Y3                 \
	VMOVDQU   Y3, linker_list+offset(LINKER)

// func linkGroupAVX2(l *linker, t *lookup, data *byte, bit int, v *vectors) (next, left int)
//
// Each symbol is looked up, moves a byte to the front of the list, and writes links for that byte. A near symbol is one
// whose byte is among the list's first 32, which stay in a register. Run digits and near symbols are too mixed for a
// branch between them to be predicted, so they share one path: a digit moves index 0, and a near symbol is a run of
// one.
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

near: // move the byte to the front with two shuffles, and find the number of copies
	MOVL       ENTRY, COPIES
	ANDL       $~const_lengthMask, COPIES // symbol*64, which is the offset of its two shuffles
	VPERM2I128 $1, FRONT, FRONT, Y1
	VPSHUFB    vectors_toFront(VECTORS)(COPIES*1), FRONT, FRONT
	VPSHUFB    vectors_toFront+32(VECTORS)(COPIES*1), Y1, Y1
	VPOR       Y1, FRONT, FRONT

	SHRL    $const_lengthBits, COPIES
	CMPL    COPIES, $const_runDigits
	SHLXL   COPIES, WEIGHT, COPIES
	LEAL    (WEIGHT)(WEIGHT*1), WEIGHT
	MOVL    $1, CX
	CMOVLCC CX, COPIES // unless the symbol is a digit, there is one copy and the weight starts again
	CMOVLCC CX, WEIGHT

	VMOVD   FRONT_X, DX
	MOVBLZX DX, DX

link: // write shortRun links for the byte in DX, however few are needed
	VPBROADCASTD linker_next(LINKER)(DX*4), Y1
	VPADDD       COUNTING, Y1, Y1
	VMOVDQU      Y1, (OUT)
	VPADDD       EIGHTS, Y1, Y1
	VMOVDQU      Y1, 32(OUT)
	CMPL         COPIES, $const_shortRun
	JA           longRun

consume: // keep COPIES of those links, and move past the code
	ADDL  COPIES, linker_next(LINKER)(DX*4)
	LEAQ  (OUT)(COPIES*4), OUT
	SHLXQ ENTRY, RELOADED, WINDOW
	ANDL  $const_lengthMask, ENTRY
	ADDQ  ENTRY, BIT
	DECL  LEFT
	JNZ   symbol

stop: // store the state in the linker, so that the Go code can go on from here
	VMOVDQU FRONT, linker_list(LINKER)
	SUBQ    linker_links(LINKER), OUT
	SHRQ    $2, OUT
	MOVQ    OUT, linker_length(LINKER)
	MOVQ    WEIGHT, linker_weight(LINKER)
	MOVQ    BIT, next+40(FP)
	MOVQ    LEFT, left+48(FP)
	VZEROUPPER
	RET

longRun: // COPIES is a power of two above shortRun, so the further links fill whole pairs of vectors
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

noRoom: // take back the doubling of the weight, and leave this digit to the Go code, which can grow the links
	SHRL $1, WEIGHT
	JMP  stop

notNear:
	CMPL ENTRY, $const_searchEntry
	JAE  search

far: // the byte is beyond FRONT; rewrite the whole list under a mask, because a loop's end would be mispredicted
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

search: // do what format.Code.Match does, starting at the length in the entry
	ANDL $const_lengthMask, ENTRY
	MOVQ RELOADED, DX
	SHRQ $(64-const_maxCodeLength), DX

longer:
	CMPL DX, (lookup_code+code_Limit)(TABLE)(ENTRY*4)
	JB   matched
	INCL ENTRY
	CMPL ENTRY, $const_maxCodeLength
	JBE  longer
	JMP  stop // no code matches, which the Go code reports

matched: // make the entry that the lookup did not have; the end-of-block symbol is left to the Go code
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
