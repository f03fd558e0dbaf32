package verify

// pieceSize is how large the pieces of an inputCopy grow, so that small reads do not make many.
const pieceSize = 64 << 10

// An inputCopy is the part of the input that has been read and not yet dropped.
type inputCopy struct {
	pieces     [][]byte
	start, end int64 // offsets in the input
}

func (c *inputCopy) append(p []byte) {
	if len(c.pieces) == 0 || len(c.pieces[len(c.pieces)-1]) >= pieceSize {
		c.pieces = append(c.pieces, nil)
	}
	last := &c.pieces[len(c.pieces)-1]
	*last, c.end = append(*last, p...), c.end+int64(len(p))
}

func (c *inputCopy) dropBefore(offset int64) {
	for len(c.pieces) > 0 && c.start+int64(len(c.pieces[0])) <= offset {
		c.start += int64(len(c.pieces[0]))
		c.pieces[0], c.pieces = nil, c.pieces[1:]
	}
}

// copy returns as many of the bytes between two offsets as there are.
func (c *inputCopy) copy(from, to int64) []byte {
	data := make([]byte, 0, to-from)
	for i, at := 0, c.start; i < len(c.pieces) && at < to; i++ {
		size := int64(len(c.pieces[i]))
		data = append(data, c.pieces[i][min(max(from-at, 0), size):min(to-at, size)]...)
		at += size
	}
	return data
}

// number returns the n bits that start at a bit, for n up to 56, if they are all there.
func (c *inputCopy) number(bit, n int64) (value uint64, ok bool) {
	if bit+n > c.end*8 {
		return 0, false
	}
	for _, b := range c.copy(bit/8, (bit+n+7)/8) {
		value = value<<8 | uint64(b)
	}
	return value >> (-(bit + n) & 7) & (1<<n - 1), true
}
