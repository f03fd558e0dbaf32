package format

// A BitString is the first Bits bits of Data.
type BitString struct {
	Data []byte
	Bits int
}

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
			w.data[starts[i]/8] |= part.Data[0] >> used
		}
	}
}

// copyFrom fills dst with the bits that follow the first `skip`, which is below 8, and pads its last byte with zeros.
func (s BitString) copyFrom(skip int, dst []byte) {
	whole := (len(dst) - 1) &^ 7
	copyShifted(dst[:whole], s.Data, uint(skip))
	for i := whole; i < len(dst); i++ {
		n := min(8, s.Bits-skip-8*i)
		dst[i] = byte(Bits(s.Data, skip+8*i, n) << (8 - n))
	}
}

// WholeBytes returns what was written, without a last byte that is not full yet.
func (w *BitWriter) WholeBytes() []byte { return w.data[:w.Len()/8] }

// DropWholeBytes removes the bytes that WholeBytes returns, and reuses their memory.
func (w *BitWriter) DropWholeBytes() { w.data = append(w.data[:0], w.data[w.Len()/8:]...) }

func bytesFor(bits int) int { return (bits + 7) / 8 }
