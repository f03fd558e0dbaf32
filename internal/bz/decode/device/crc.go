package device

import (
	"sync"
	"unsafe"

	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/gpu"
)

// checkCRCs computes the CRC of each block's output, and gives the final verdict.
func (b *batch) checkCRCs(r round, output *gpu.Buffer) {
	largest := 0
	for _, block := range b.blocksOf(r) {
		if block.verdict == Good {
			largest = max(largest, int(block.size))
		}
	}
	tiles := gpu.DivideUp(largest, crcGroupSize*crcChunk)
	b.launch("sum_crcs", r, tiles, crcGroupSize, b.states, r.first, output, b.crcTables)
	b.launch("check_crcs", r, 1, 1, b.states, r.first, output, b.crcTables)
	b.endStage(CRC, output)
}

// uploadCRCTables must come before checkCRCs.
func (b *batch) uploadCRCTables() { b.queue.Write(b.crcTables, 0, crcTablesImage()) }

// crcTables has the layout of the kernels' CrcTables, and crc.cl says what the fields mean. Each word is a polynomial
// over GF(2), whose bit n is the coefficient of x^n.
type crcTables struct {
	slices   [4][byteValues]uint32
	byChunks [crcGroupSize]uint32
	byPowers [32]uint32
}

const crcTablesBytes = int64(unsafe.Sizeof(crcTables{}))

var crcTablesImage = sync.OnceValue(func() []byte {
	var t crcTables
	t.byPowers[0] = 1 << 8 // x^8, which appends one zero byte
	for i := 1; i < len(t.byPowers); i++ {
		t.byPowers[i] = multiply(t.byPowers[i-1], t.byPowers[i-1])
	}
	for zeros := range t.slices {
		for value := range t.slices[zeros] {
			// A byte is fed to a CRC by adding it to the top of the remainder, and then appending a zero byte.
			t.slices[zeros][value] = t.appendZeros(uint32(value)<<24, 1+zeros)
		}
	}
	for chunks := range t.byChunks {
		t.byChunks[chunks] = t.appendZeros(1, chunks*crcChunk)
	}
	return gpu.Bytes([]crcTables{t})
})

// appendZeros returns the remainder after so many more zero bytes. It needs t.byPowers.
func (t *crcTables) appendZeros(crc uint32, zeros int) uint32 {
	for power, factor := range t.byPowers {
		if zeros>>power&1 != 0 {
			crc = multiply(crc, factor)
		}
	}
	return crc
}

// multiply multiplies two polynomials, modulo the CRC's.
func multiply(a, b uint32) (product uint32) {
	for bit := 31; bit >= 0; bit-- {
		product = product<<1 ^ (product>>31)*format.CRCPolynomial ^ (b>>bit&1)*a
	}
	return product
}
