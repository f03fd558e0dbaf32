package verify

// chunkSize is how large the chunks of a streamCopy grow, so that small appends do not make many.
const chunkSize = 64 << 10

// A streamCopy is the bytes of a stream that have arrived, and have not been dropped yet.
type streamCopy struct {
	chunks     [][]byte
	start, end int64 // offsets in the stream
}

func (c *streamCopy) append(p []byte) {
	if len(c.chunks) == 0 || len(c.chunks[len(c.chunks)-1]) >= chunkSize {
		c.chunks = append(c.chunks, nil)
	}
	last := &c.chunks[len(c.chunks)-1]
	*last, c.end = append(*last, p...), c.end+int64(len(p))
}

func (c *streamCopy) dropBefore(offset int64) {
	for len(c.chunks) > 0 && c.start+int64(len(c.chunks[0])) <= offset {
		c.start += int64(len(c.chunks[0]))
		c.chunks[0], c.chunks = nil, c.chunks[1:]
	}
}

// copy returns as many of the bytes between two offsets as there are.
func (c *streamCopy) copy(from, to int64) []byte {
	data := make([]byte, 0, to-from)
	for i, at := 0, c.start; i < len(c.chunks) && at < to; i++ {
		size := int64(len(c.chunks[i]))
		data = append(data, c.chunks[i][min(max(from-at, 0), size):min(to-at, size)]...)
		at += size
	}
	return data
}

// number returns the n bits that start at a bit, for n up to 56, if they are all there.
func (c *streamCopy) number(bit, n int64) (value uint64, ok bool) {
	if bit+n > c.end*8 {
		return 0, false
	}
	for _, b := range c.copy(bit/8, (bit+n+7)/8) {
		value = value<<8 | uint64(b)
	}
	return value >> (-(bit + n) & 7) & (1<<n - 1), true
}
