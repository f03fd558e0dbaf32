package host

import (
	"bytes"
	"encoding/binary"
)

const byteValues = 256

// MTF is reference.MTF, into dst[:len(src)].
func MTF(dst, src []byte) {
	list := newMTFList(nil)
	moveToFront(&list, dst[:copy(dst, src)])
}

// An mtfList is the list of move-to-front coding. It holds each byte value once.
type mtfList [byteValues]byte

// newMTFList returns a list that starts with the alphabet. The other values follow in order.
func newMTFList(alphabet []byte) (list mtfList) {
	listed := copy(list[:], alphabet)
	for value := range byteValues {
		if len(alphabet) > 0 && int(alphabet[0]) == value {
			alphabet = alphabet[1:]
		} else {
			list[listed] = byte(value)
			listed++
		}
	}
	return list
}

// moveToFrontGo replaces each byte of data with its index in the list, and moves that byte to the front.
func moveToFrontGo(l *mtfList, data []byte) {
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
