// Package devicecrc has what the host must give to kernels/bzip2/crc.cl, which the decoder and the encoder share.
package devicecrc

import (
	"sync"
	"unsafe"

	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/gpu"
)

const (
	// Chunk is how many bytes one work-item takes. It is the macro CRC_CHUNK.
	Chunk = 128
	// GroupSize is the size of a work-group. It is the macro CRC_GROUP_SIZE.
	GroupSize = 256
	// TablesBytes is the length of Tables.
	TablesBytes = int64(unsafe.Sizeof(tables{}))
)

// Groups returns how many work-groups a range of size bytes takes.
func Groups(size int) int { return gpu.DivideUp(size, GroupSize*Chunk) }

// tables has the layout of the kernels' CrcTables, and crc.cl says what the fields mean. Each word is a polynomial over
// GF(2), whose bit n is the coefficient of x^n.
type tables struct {
	slices   [4][256]uint32
	byChunks [GroupSize]uint32
	byPowers [32]uint32
}

// Tables returns the bytes of the kernels' CrcTables. The caller must not change them.
var Tables = sync.OnceValue(func() []byte {
	var t tables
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
		t.byChunks[chunks] = format.ShiftCRC(1, int64(chunks*Chunk))
	}
	return gpu.Bytes([]tables{t})
})
