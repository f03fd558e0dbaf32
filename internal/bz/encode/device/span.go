package device

// A Span is a stretch of one stream's input that starts where a block does, and the blocks that Encode makes of it.
type Span struct {
	// The caller sets these.
	Input    [][]byte // in slices of any lengths; it must have a byte at least
	Level    int
	Overhang int  // that of the block before, or 0 at the start of a stream
	Last     bool // the stream ends with Input

	// Place may be nil. It is told the size of the span's next blocks, in bits, and returns the bit of the stream at which
	// they are expected. In Output they then start at the same bit of a byte, so the caller need not shift them.
	Place func(bits int64) (start int64)

	// Encode sets these before it calls `cut`.
	Taken        int64 // how many bytes of Input the blocks hold
	TextLength   int64 // how many bytes of text those give
	NextOverhang int   // for the span that starts after them

	// Encode has set these when it returns nil. It reuses the memory that they have.
	Blocks []Block
	Output []byte
}

// Size returns how many bytes Input has.
func (s *Span) Size() (size int64) {
	for _, part := range s.Input {
		size += int64(len(part))
	}
	return size
}

// firstBit returns the bit of a byte at which to start blocks that have so many bits.
func (s *Span) firstBit(bits int) int {
	if s.Place == nil {
		return 0
	}
	return int(s.Place(int64(bits)) % 8)
}

// A Block describes one encoded block. Its bits start with its magic number.
type Block struct {
	Size  int // the bytes of input
	CRC   uint32
	Start int // its first bit in the span's Output
	Bits  int
}
