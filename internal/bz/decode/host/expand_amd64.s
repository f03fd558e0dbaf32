//go:build !purego

#include "go_asm.h"
#include "textflag.h"

#define OUT      DI
#define LAST_OUT R8 // the last OUT that leaves expandSlack of room
#define IN       SI
#define LAST_IN  R9 // the last IN at which a vector, and the count of a run that starts in it, are in the text

// func expandAVX2(dst, text []byte) (written, used int)
TEXT ·expandAVX2(SB), NOSPLIT, $0-64
	MOVQ dst_base+0(FP), OUT
	MOVQ dst_len+8(FP), LAST_OUT
	LEAQ -const_expandSlack(OUT)(LAST_OUT*1), LAST_OUT
	MOVQ text_base+24(FP), IN
	MOVQ text_len+32(FP), LAST_IN
	LEAQ (-32-const_runThreshold)(IN)(LAST_IN*1), LAST_IN

	PCALIGN $32
vector: // copy 32 bytes, and look for a run among them
	CMPQ      IN, LAST_IN
	JGT       stop
	CMPQ      OUT, LAST_OUT
	JGT       stop
	VMOVDQU   (IN), Y0
	VMOVDQU   Y0, (OUT)
	VPCMPEQB  1(IN), Y0, Y1
	VPCMPEQB  2(IN), Y0, Y2
	VPCMPEQB  3(IN), Y0, Y3
	VPAND     Y2, Y1, Y1
	VPAND     Y3, Y1, Y1
	VPMOVMSKB Y1, AX // a bit for each place where four equal bytes start
	TESTL     AX, AX
	JNZ       run
	ADDQ      $32, IN
	ADDQ      $32, OUT
	JMP       vector

run: // move past the first run and its count; what was copied after the run will be overwritten
	TZCNTL       AX, AX
	VPBROADCASTB (IN)(AX*1), Y0
	MOVBLZX      const_runThreshold(IN)(AX*1), CX
	LEAQ         (const_runThreshold+1)(IN)(AX*1), IN
	ADDQ         OUT, AX
	LEAQ         const_runThreshold(AX)(CX*1), OUT

copies: // fill from the run's start, AX, to its end, OUT
	VMOVDQU Y0, (AX)
	ADDQ    $32, AX
	CMPQ    AX, OUT
	JB      copies
	JMP     vector

stop:
	SUBQ dst_base+0(FP), OUT
	SUBQ text_base+24(FP), IN
	MOVQ OUT, written+48(FP)
	MOVQ IN, used+56(FP)
	VZEROUPPER
	RET
