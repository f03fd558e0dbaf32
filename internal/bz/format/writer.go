package format

import (
	"encoding/binary"
	"slices"
)

// A BitWriter gathers bits, most significant first. The zero value is empty.
type BitWriter struct {
	data []byte // the unused bits of its last byte are zeros
	free int    // how many of those there are
}

// Len returns the number of bits written.
func (w *BitWriter) Len() int { return 8*len(w.data) - w.free }

// Bytes returns what was written, padded with zeros to a whole byte. The slice
// is the writer's own, and later writes may change its last byte.
func (w *BitWriter) Bytes() []byte { return w.data }

// Grow makes room for n more bytes.
func (w *BitWriter) Grow(n int) { w.data = slices.Grow(w.data, n) }

// WriteBits writes the low n bits of value, for n up to MaxBits.
func (w *BitWriter) WriteBits(value uint64, n int) {
	value <<= 64 - uint(n)
	if w.free > 0 {
		w.data[len(w.data)-1] |= byte(value >> (64 - uint(w.free)))
		value <<= uint(w.free)
	}
	n -= w.free
	for ; n > 0; n -= 8 {
		w.data = append(w.data, byte(value>>56))
		value <<= 8
	}
	w.free = -n
}

// CopyBits writes the n bits of data that start at from.
func (w *BitWriter) CopyBits(data []byte, from, n int) {
	end := from + n
	from += w.copyFew(data, from, min(n, w.free)) // fill the last byte, so that whole words can follow
	if whole := (end - from) / 64 * 8; whole > 8 {
		whole -= 8 // a shifted word takes bits from the byte after it, which must still be in data
		w.Grow(whole)
		w.data = w.data[:len(w.data)+whole]
		copyShifted(w.data[len(w.data)-whole:], data[from>>3:], uint(from&7))
		from += 8 * whole
	}
	for from < end {
		from += w.copyFew(data, from, min(end-from, MaxBits))
	}
}

// copyFew copies up to MaxBits, and returns n.
func (w *BitWriter) copyFew(data []byte, from, n int) int {
	w.WriteBits(Bits(data, from, n), n)
	return n
}

// copyShifted fills dst, a whole number of words, with the bits of src that follow its first `shift` bits.
func copyShifted(dst, src []byte, shift uint) {
	shift &= 7
	for len(dst) >= 8 && len(src) > 8 {
		binary.BigEndian.PutUint64(dst, binary.BigEndian.Uint64(src)<<shift|uint64(src[8])>>(8-shift))
		dst, src = dst[8:], src[8:]
	}
}

// BeginStream writes the four bytes that open a stream.
func (w *BitWriter) BeginStream(level int) {
	for _, c := range append([]byte(Signature), byte('0'+level)) {
		w.WriteBits(uint64(c), 8)
	}
}

// EndStream closes a stream with its CRC, and pads it to a whole byte.
func (w *BitWriter) EndStream(crc uint32) {
	w.WriteBits(EndMagic, MagicBits)
	w.WriteBits(uint64(crc), CRCBits)
	w.free = 0
}

// Wrap returns the block that lies from startBit, where its magic number is, up to endBit as a
// level-9 stream of its own.
func Wrap(data []byte, startBit, endBit int) []byte {
	var w BitWriter
	w.BeginStream(MaxLevel)
	w.CopyBits(data, startBit, endBit-startBit)
	w.EndStream(uint32(Bits(data, startBit+MagicBits, CRCBits)))
	return w.Bytes()
}
