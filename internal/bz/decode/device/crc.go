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
	for power := range t.byPowers {
		t.byPowers[power] = format.ShiftCRC(1, 1<<power)
	}
	for zeros := range t.slices {
		for value := range t.slices[zeros] {
			// A byte is fed to a CRC by adding it to the top of the remainder, and then appending a zero byte.
			t.slices[zeros][value] = format.ShiftCRC(uint32(value)<<24, int64(1+zeros))
		}
	}
	for chunks := range t.byChunks {
		t.byChunks[chunks] = format.ShiftCRC(1, int64(chunks*crcChunk))
	}
	return gpu.Bytes([]crcTables{t})
})
