#include "textflag.h"

#define SIGINFO_CODE 8 // the offset of si_code in siginfo_t
#define FPE_INTDIV 1   // the si_code of an integer division that faults
#define CONTEXT_PC 168 // the offset of the saved RIP in ucontext_t

// func divisionHandlerAddress() uintptr
TEXT ·divisionHandlerAddress(SB), NOSPLIT, $0-8
	LEAQ divisionHandler<>(SB), AX
	MOVQ AX, ret+0(FP)
	RET

// divisionHandler is the C function void (int signal, siginfo_t *info, ucontext_t *context), so its arguments are in DI,
// SI and DX. It may run on a thread that Go does not know, and so calls no Go code.
TEXT divisionHandler<>(SB), NOSPLIT|NOFRAME, $0
	CMPL ·kernelIsRunning(SB), $0
	JEQ  notOurs
	CMPL SIGINFO_CODE(SI), $FPE_INTDIV
	JNE  notOurs

	// The linker puts all of Go's code between these two symbols.
	MOVQ CONTEXT_PC(DX), R8
	LEAQ runtime·text(SB), AX
	CMPQ R8, AX
	JCS  ours
	LEAQ runtime·etext(SB), AX
	CMPQ R8, AX
	JCC  ours

notOurs:
	MOVQ ·nextHandler(SB), AX
	JMP  AX

ours:
	JMP skipDivision<>(SB)

// skipDivision moves the saved RIP, in the context at DX, past the DIV or IDIV instruction at R8. The registers for the
// quotient and the remainder keep what they held. The instruction consists of:
//
//	prefixes      any number, none of which is 0xF6 or 0xF7
//	opcode        0xF6 or 0xF7
//	ModRM byte    a mode in bits 7 and 6, and a base register in bits 2 to 0
//	SIB byte      only if the base is 4 and the mode is not 3; its bits 2 to 0 are then the real base
//	displacement  1 byte in mode 1; 4 bytes in mode 2, and in mode 0 if the base is 5; and else none
TEXT skipDivision<>(SB), NOSPLIT|NOFRAME, $0
findOpcode:
	MOVBLZX (R8), AX
	INCQ    R8
	ORL     $1, AX
	CMPL    AX, $0xF7
	JNE     findOpcode

	// AX is the mode, and CX the base.
	MOVBLZX (R8), AX
	INCQ    R8
	MOVL    AX, CX
	SHRL    $6, AX
	ANDL    $7, CX
	CMPL    AX, $3
	JEQ     done

	CMPL    CX, $4
	JNE     displacement
	MOVBLZX (R8), CX
	INCQ    R8
	ANDL    $7, CX

displacement:
	CMPL AX, $1
	JEQ  oneByte
	CMPL AX, $2
	JEQ  fourBytes
	CMPL CX, $5
	JNE  done

fourBytes:
	ADDQ $4, R8
	JMP  done

oneByte:
	INCQ R8

done:
	MOVQ R8, CONTEXT_PC(DX)
	RET
