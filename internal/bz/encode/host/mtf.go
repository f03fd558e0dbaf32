package host

import (
	"bytes"
	"encoding/binary"

	"github.com/blocksort/blocksort/internal/bz/reference"
)

const byteValues = 256

// MTF is reference.MTF, into dst[:len(src)].
func MTF(dst, src []byte) {
	list := mtfList(reference.FirstBytes(byteValues))
	list.encode(dst[:copy(dst, src)])
}

// An mtfList is the list of move-to-front coding. If the alphabet is shorter, any values follow it.
type mtfList [byteValues]byte

// encode replaces each byte of data with its index in the list, and moves that byte to the front.
func (l *mtfList) encode(data []byte) {
	le := binary.LittleEndian
	front := le.Uint64(l[:]) // most bytes are found among these eight, so they stay in a register
	for i, value := range data {
		index := firstZeroByte(front ^ uint64(value)*lowBits)
		pushed := front<<8 | uint64(value)
		if index < wordBytes {
			staying := ^uint64(0xff) << (8 * index & 63)
			front = pushed&^staying | front&staying
		} else {
			rest := l[wordBytes:]
			behind := bytes.IndexByte(rest, value)
			copy(rest[1:], rest[:behind])
			rest[0] = byte(front >> 56)
			front = pushed
			index += behind
		}
		data[i] = byte(index)
	}
	le.PutUint64(l[:], front)
}
