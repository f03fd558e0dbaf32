//go:build !purego

#include "go_asm.h"
#include "textflag.h"

#define IN      SI
#define LEFT    CX
#define VECTORS DX
#define FACTORS X6
#define REVERSE X7

// LOAD reads 16 bytes as a polynomial, whose highest term is the first bit.
#define LOAD(offset, vector) \
	VMOVDQU offset(IN), vector \
	VPSHUFB REVERSE, vector, vector

// FOLD multiplies sum by FACTORS, which has the effect of appending zeros to it, and then adds vector.
#define FOLD(vector, sum) \
	VPCLMULQDQ $0x00, FACTORS, sum, X5  \
	VPCLMULQDQ $0x11, FACTORS, sum, sum \
	VPXOR      vector, X5, X5           \
	VPXOR      X5, sum, sum

// func fold(folded *[16]byte, register uint32, p []byte, v *vectors)
TEXT ·fold(SB), NOSPLIT, $0-48
	MOVQ    p_base+16(FP), IN
	MOVQ    p_len+24(FP), LEFT
	MOVQ    v+40(FP), VECTORS
	VMOVDQU vectors_reverse(VECTORS), REVERSE
	VMOVDQU vectors_byFour(VECTORS), FACTORS
	LOAD(0, X0)
	LOAD(16, X1)
	LOAD(32, X2)
	LOAD(48, X3)
	MOVL    register+8(FP), AX // add the register to the first 32 bits of the input
	VMOVD   AX, X4
	VPSLLDQ $12, X4, X4
	VPXOR   X4, X0, X0

fourVectors: // keep four sums, so that their multiplications overlap
	ADDQ $64, IN
	SUBQ $64, LEFT
	CMPQ LEFT, $64
	JB   merge
	LOAD(0, X4)
	FOLD(X4, X0)
	LOAD(16, X4)
	FOLD(X4, X1)
	LOAD(32, X4)
	FOLD(X4, X2)
	LOAD(48, X4)
	FOLD(X4, X3)
	JMP  fourVectors

merge: // fold the four sums into one
	VMOVDQU vectors_byOne(VECTORS), FACTORS
	FOLD(X1, X0)
	FOLD(X2, X0)
	FOLD(X3, X0)

oneVector: // fold in the last vectors, of which there are up to three
	TESTQ LEFT, LEFT
	JZ    done
	LOAD(0, X4)
	FOLD(X4, X0)
	ADDQ  $16, IN
	SUBQ  $16, LEFT
	JMP   oneVector

done:
	MOVQ    folded+0(FP), AX
	VPSHUFB REVERSE, X0, X0
	VMOVDQU X0, (AX)
	RET
