package device

// A Span is a stretch of one stream's input that starts where a block does, and the blocks that Encode makes of it.
type Span struct {
	// The caller sets these.
	Input    [][]byte // in slices of any lengths; it must have a byte at least
	Level    int
	Overhang int  // that of the block before, or 0 at the start of a stream
	Last     bool // the stream ends with Input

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

// A Block describes one encoded block. Its bits start with its magic number, and are padded with zeros to a whole byte.
type Block struct {
	Size   int // the bytes of input
	CRC    uint32
	Offset int // of its first byte in the span's Output
	Bits   int
}
