package format

// A BitString is so many Bits of Data, which start at the bit From.
type BitString struct {
	Data       []byte
	From, Bits int
}

// End returns the bit of Data just past the string.
func (s BitString) End() int { return s.From + s.Bits }

// Join writes bit strings, each of at least 8 bits, one after another. It leaves the copying to `each`, which must call
// do for every number below count, and may do so on several threads at once.
func (w *BitWriter) Join(parts []BitString, each func(count int, do func(i int))) {
	starts := make([]int, len(parts)+1)
	starts[0] = w.Len()
	for i, part := range parts {
		starts[i+1] = starts[i] + part.Bits
	}
	end := starts[len(parts)]
	w.Grow(bytesFor(end) - len(w.data))
	w.data, w.free = w.data[:bytesFor(end)], -end&7

	// Each part fills the bytes that start within it. Its first few bits belong in the byte before those, and come last.
	each(len(parts), func(i int) {
		parts[i].copyFrom(-starts[i]&7, w.data[bytesFor(starts[i]):bytesFor(starts[i+1])])
	})
	for i, part := range parts {
		if used := starts[i] & 7; used > 0 {
			w.data[starts[i]/8] |= byte(Bits(part.Data, part.From, 8-used))
		}
	}
}

// copyFrom fills dst with the bits that follow the first `skip`, which is below 8, and pads its last byte with zeros.
func (s BitString) copyFrom(skip int, dst []byte) {
	whole := (len(dst) - 1) &^ 7
	from := s.From + skip
	copyShifted(dst[:whole], s.Data[from/8:], uint(from%8))
	for i := whole; i < len(dst); i++ {
		n := min(8, s.End()-from-8*i)
		dst[i] = byte(Bits(s.Data, from+8*i, n) << (8 - n))
	}
}

// Splice is like writing a string of at least 8 bits and taking the WholeBytes, but it copies nothing: the bytes that it
// returns are the string's own, and it changes the first. The writer must hold less than a byte, and exactly as many bits
// as come before the string in its first byte.
func (w *BitWriter) Splice(s BitString) []byte {
	whole := s.Data[s.From/8 : s.End()/8]
	if len(w.data) > 0 {
		whole[0] = w.data[0] | whole[0]&(0xFF>>w.Len())
	}
	w.data, w.free = w.data[:0], 0
	w.CopyBits(s.Data, s.End()&^7, s.End()%8)
	return whole
}

// WholeBytes returns what was written, without a last byte that is not full yet.
func (w *BitWriter) WholeBytes() []byte { return w.data[:w.Len()/8] }

// DropWholeBytes removes the bytes that WholeBytes returns, and reuses their memory.
func (w *BitWriter) DropWholeBytes() { w.data = append(w.data[:0], w.data[w.Len()/8:]...) }

func bytesFor(bits int) int { return (bits + 7) / 8 }
