package format

import (
	"encoding/binary"
	"hash/crc32"
	"math/bits"
	"sync"
)

// CRCPolynomial is that of CRC-32: bit n is the coefficient of x^n, and x^32 is implied. bzip2 feeds each byte to the
// CRC with its most significant bit first.
const CRCPolynomial = 0x04c11db7

// The CRC is computed in a register that starts as all ones, and is inverted at the end. Input of leastForVectors bytes
// or more is fed to it in vectors, with the processor's own instructions.
const (
	vectorBytes     = 16
	leastForVectors = 4 * vectorBytes
)

var crcTable = func() (table [256]uint32) {
	for i := range table {
		crc := uint32(i) << 24
		for range 8 {
			crc = crc<<1 ^ crc>>31*CRCPolynomial
		}
		table[i] = crc
	}
	return table
}()

// UpdateCRC returns the CRC of the bytes that gave crc, followed by p. The CRC of no bytes is 0.
func UpdateCRC(crc uint32, p []byte) uint32 {
	if len(p) < leastForVectors {
		return ^updateBytewise(^crc, p)
	}
	whole := len(p) &^ (vectorBytes - 1)
	return ^updateBytewise(updateVectors(^crc, p[:whole]), p[whole:])
}

// CombineCRC returns a stream's CRC, which starts at 0, after one more block.
func CombineCRC(stream, block uint32) uint32 {
	return bits.RotateLeft32(stream, 1) ^ block
}

// ShiftCRC multiplies crc by x^(8n), modulo the polynomial, which is what n zero bytes do to the CRC's register. It lets
// the parts of some data be checked separately: the CRC of a followed by b is ShiftCRC(CRC of a, len(b)) ^ CRC of b.
func ShiftCRC(crc uint32, n int64) uint32 {
	for factor := uint32(1 << 8); n > 0; n >>= 1 {
		if n&1 != 0 {
			crc = multiplyCRCs(crc, factor)
		}
		factor = multiplyCRCs(factor, factor)
	}
	return crc
}

// multiplyCRCs multiplies two polynomials, modulo the CRC's.
func multiplyCRCs(a, b uint32) (product uint32) {
	for bit := 31; bit >= 0; bit-- {
		product = product<<1 ^ product>>31*CRCPolynomial ^ (b>>bit&1)*a
	}
	return product
}

// updateBytewise feeds p to the CRC's register.
func updateBytewise(register uint32, p []byte) uint32 {
	for _, b := range p {
		register = register<<8 ^ crcTable[byte(register>>24)^b]
	}
	return register
}

var mirrorBuffers = sync.Pool{New: func() any { return new([4096]byte) }}

// updateMirrored feeds the register a multiple of 8 bytes by way of hash/crc32, which uses the processor's CRC
// instructions. That has the same polynomial but takes each byte's bits in the opposite order, so they are reversed
// first.
func updateMirrored(register uint32, p []byte) uint32 {
	buffer := mirrorBuffers.Get().(*[4096]byte)
	defer mirrorBuffers.Put(buffer)
	crc := ^bits.Reverse32(register)
	for len(p) > 0 {
		n := min(len(p), len(buffer))
		for i := 0; i < n; i += 8 {
			binary.LittleEndian.PutUint64(buffer[i:], bits.Reverse64(binary.BigEndian.Uint64(p[i:])))
		}
		crc = crc32.Update(crc, crc32.IEEETable, buffer[:n])
		p = p[n:]
	}
	return bits.Reverse32(^crc)
}
