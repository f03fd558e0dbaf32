package reference

import "bytes"

const byteValues = 256

// MTFFrom is move-to-front coding. It keeps a list of byte values, which starts as the alphabet. Each byte of data
// becomes its index in the list, and then moves to the list's front. The alphabet must hold every byte of data.
func MTFFrom(alphabet, data []byte) []byte {
	list := bytes.Clone(alphabet)
	indices := make([]byte, len(data))
	for i, b := range data {
		index := bytes.IndexByte(list, b)
		MoveToFront(list, index)
		indices[i] = byte(index)
	}
	return indices
}

// InverseMTFFrom undoes MTFFrom, into dst[:len(indices)]. dst may be indices itself.
func InverseMTFFrom(dst, alphabet, indices []byte) {
	var list [byteValues]byte
	copy(list[:], alphabet)
	for i, index := range indices {
		dst[i] = MoveToFront(list[:], int(index))
	}
}

// MTF is MTFFrom with all 256 byte values as the alphabet.
func MTF(data []byte) []byte { return MTFFrom(FirstBytes(byteValues), data) }

// InverseMTF undoes MTF, into dst[:len(indices)]. dst may be indices itself.
func InverseMTF(dst, indices []byte) { InverseMTFFrom(dst, FirstBytes(byteValues), indices) }

// MoveToFront moves list[index] to the front of the list, and returns it.
func MoveToFront(list []byte, index int) byte {
	b := list[index]
	copy(list[1:], list[:index])
	list[0] = b
	return b
}

// FirstBytes returns the byte values from 0 to n-1.
func FirstBytes(n int) []byte {
	values := make([]byte, n)
	for i := range values {
		values[i] = byte(i)
	}
	return values
}
