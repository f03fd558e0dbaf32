package device

import (
	"sync"
	"unsafe"

	"github.com/blocksort/blocksort/internal/gpu"
)

// checkCRCs gives the last verdict on each block.
func (b *batch) checkCRCs(r round, output *gpu.Buffer) {
	largest := 0
	for _, block := range b.of(r) {
		if block.verdict == Good {
			largest = max(largest, int(block.size))
		}
	}
	b.run("sum_crcs", r, gpu.DivideUp(largest, crcGroupSize*crcChunk), crcGroupSize, b.states, r.first, output, b.crcTables)
	b.run("check_crcs", r, 1, 1, b.states, r.first, output, b.crcTables)
	b.finished(CRC, output)
}

// crcTables is the kernels' struct CrcTables.
type crcTables struct {
	slices   [4][byteValues]uint32
	byParts  [crcGroupSize]uint32
	byPowers [32]uint32
}

const crcTablesBytes = int64(unsafe.Sizeof(crcTables{}))

var crcTablesImage = sync.OnceValue(func() []byte {
	const one, oneZeroByte = 1, 1 << 8 // the polynomials 1 and x^8
	var t crcTables
	t.byPowers[0] = oneZeroByte
	for i := 1; i < len(t.byPowers); i++ {
		t.byPowers[i] = multiply(t.byPowers[i-1], t.byPowers[i-1])
	}
	appendZeros := func(crc uint32, zeros int) uint32 {
		for power := 0; zeros != 0; power, zeros = power+1, zeros/2 {
			if zeros&1 != 0 {
				crc = multiply(crc, t.byPowers[power])
			}
		}
		return crc
	}
	for zeros := range t.slices {
		for value := range t.slices[zeros] {
			t.slices[zeros][value] = appendZeros(uint32(value)<<24, 1+zeros)
		}
	}
	for parts := range t.byParts {
		t.byParts[parts] = appendZeros(one, parts*crcChunk)
	}
	return gpu.Bytes([]crcTables{t})
})

// multiply multiplies polynomials over GF(2), modulo bzip2's.
func multiply(a, b uint32) (product uint32) {
	const polynomial = 0x04C11DB7
	for bit := 31; bit >= 0; bit-- {
		product = product<<1 ^ (product>>31)*polynomial ^ (b>>bit&1)*a
	}
	return product
}
