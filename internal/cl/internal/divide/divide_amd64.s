#include "textflag.h"

// func Unchecked(a, b uint64) uint64
TEXT ·Unchecked(SB), NOSPLIT, $0-24
	MOVQ a+0(FP), AX
	XORL DX, DX
	DIVQ b+8(FP)
	MOVQ AX, ret+16(FP)
	RET
