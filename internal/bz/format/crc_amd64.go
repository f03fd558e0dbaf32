//go:build !purego

package format

import "golang.org/x/sys/cpu"

// vectors are the constants of fold.
type vectors struct {
	// Multiplying a vector's low and high halves by these has the effect of appending four vectors of zeros, or one.
	byFour, byOne [2]uint64
	// reverse is a shuffle that reverses the order of bytes.
	reverse [16]byte
}

var foldVectors = vectors{
	byFour:  [2]uint64{powerOfX(512), powerOfX(512 + 64)},
	byOne:   [2]uint64{powerOfX(128), powerOfX(128 + 64)},
	reverse: [16]byte{15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0},
}

// powerOfX returns x to the n, modulo the polynomial, for n a multiple of 8.
func powerOfX(n int) uint64 { return uint64(updateBytewise(1, make([]byte, n/8))) }

// updateVectors feeds the register four or more whole vectors of 16 bytes.
func updateVectors(register uint32, p []byte) uint32 {
	if !cpu.X86.HasPCLMULQDQ || !cpu.X86.HasAVX {
		return updateMirrored(register, p)
	}
	var folded [16]byte
	fold(&folded, register, p, &foldVectors)
	return updateBytewise(0, folded[:])
}

// fold reduces p to 16 bytes with the same CRC: feeding them to a register of 0 gives what feeding p to `register`
// would. See Gopal et al., "Fast CRC Computation for Generic Polynomials Using PCLMULQDQ Instruction", Intel, 2009.
//
//go:noescape
func fold(folded *[16]byte, register uint32, p []byte, v *vectors)
