package format

import "encoding/binary"

// MaxBits is the most bits that one call reads or writes.
const MaxBits = 56

// Bits returns the n bits of data that start at bit, for n up to MaxBits.
// Bits past the end of data are zeros.
func Bits(data []byte, bit, n int) uint64 {
	return Window(data, bit) >> (64 - uint(n))
}

// Window returns the bits of data from bit on, starting at the top of a word. At least its top MaxBits are filled.
// Bits past the end of data are zeros.
func Window(data []byte, bit int) uint64 {
	i := bit >> 3
	if i+8 <= len(data) {
		return binary.BigEndian.Uint64(data[i:]) << (bit & 7)
	}
	var tail [8]byte
	copy(tail[:], data[min(i, len(data)):])
	return binary.BigEndian.Uint64(tail[:]) << (bit & 7)
}
