package format

import "bytes"

// Write writes a block's magic number and then the header. It writes the fields as they are, valid or not.
func (h *Header) Write(w *BitWriter) { h.WritePadded(w, 0) }

// WritePadded is Write with `padding` needless pairs of steps, one up and one down, before each code length. The
// format allows them, which is why a header has no largest size. They take a length of MaxCodeLength out of range.
func (h *Header) WritePadded(w *BitWriter, padding int) {
	var randomised uint64
	if h.Randomised {
		randomised = 1
	}
	w.WriteBits(BlockMagic, MagicBits)
	w.WriteBits(uint64(h.CRC), CRCBits)
	w.WriteBits(randomised, 1)
	w.WriteBits(uint64(h.Origin), OriginBits)
	WriteSymbolMap(w, h.Alphabet)
	w.WriteBits(uint64(len(h.Lengths)), TableCountBits)
	w.WriteBits(uint64(len(h.Selectors)), SelectorCountBits)
	writeSelectors(w, h.Selectors)
	for _, lengths := range h.Lengths {
		writeLengths(w, lengths, padding)
	}
}

// WriteSymbolMap writes the part of a header that says which byte values are in use.
func WriteSymbolMap(w *BitWriter, alphabet []byte) {
	var rowsInUse uint64
	var rows [MapWidth]uint64
	for _, value := range alphabet {
		rowsInUse |= mapFirstBit >> (value / MapWidth)
		rows[value/MapWidth] |= mapFirstBit >> (value % MapWidth)
	}
	w.WriteBits(rowsInUse, MapWidth)
	for _, row := range rows {
		if row != 0 {
			w.WriteBits(row, MapWidth)
		}
	}
}

// writeSelectors takes selectors up to 7, the most that the count of tables can say.
func writeSelectors(w *BitWriter, selectors []byte) {
	const onesThenZero = ^uint64(1)
	list := []byte{0, 1, 2, 3, 4, 5, 6, 7}
	for _, table := range selectors {
		index := bytes.IndexByte(list, table)
		copy(list[1:], list[:index])
		list[0] = table
		w.WriteBits(onesThenZero, index+1)
	}
}

func writeLengths(w *BitWriter, lengths []byte, padding int) {
	current := lengths[0]
	w.WriteBits(uint64(current), FirstLengthBits)
	for _, length := range lengths {
		for range padding {
			w.WriteBits(stepUp, stepBits)
			w.WriteBits(stepDown, stepBits)
		}
		for ; current < length; current++ {
			w.WriteBits(stepUp, stepBits)
		}
		for ; current > length; current-- {
			w.WriteBits(stepDown, stepBits)
		}
		w.WriteBits(0, 1)
	}
}
