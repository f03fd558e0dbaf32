package format

import "encoding/binary"

// At whatever bit a magic number starts, it covers at least five whole bytes. Among those is a pair of bytes whose
// offset is a multiple of four, called a probe. The search looks up each probe in a table of the pairs that can occur
// in a magic number. About one in a thousand can, and only around those does it try bit by bit.
const (
	probeStride = 4
	probeBits   = 16
	probeSpan   = 8 * probeStride // the bytes whose eight probes are tested together, with one branch
)

// inMagic is 1 for each pair of bytes, read little-endian, that occurs at any bit of a magic number.
var inMagic [1 << probeBits]uint8

func init() {
	for _, magic := range []uint64{BlockMagic, EndMagic} {
		for shift := range MagicBits - probeBits + 1 {
			pair := uint16(magic >> shift)
			inMagic[pair>>8|pair<<8] = 1
		}
	}
}

// FindMagic returns the position of the first magic number, of either kind, that starts at or after the bit `from`
// and lies wholly in data.
func FindMagic(data []byte, from int) (bit int, ok bool) {
	for span := from / 8 / probeSpan * probeSpan; span < len(data); span += probeSpan {
		if span+probeSpan <= len(data) && !mayHoldMagic((*[probeSpan]byte)(data[span:])) {
			continue
		}
		for probe := span; probe < span+probeSpan; probe += probeStride {
			first, last := startsAround(data, probe)
			if first > last {
				continue
			}
			if bit, ok := firstMagicIn(data, max(first, from), last); ok {
				return bit, true
			}
		}
	}
	return 0, false
}

// LastMagic returns the position of the last magic number, of either kind, that lies wholly in data.
func LastMagic(data []byte) (bit int, ok bool) {
	for span := len(data) / probeSpan * probeSpan; span >= 0; span -= probeSpan {
		if span+probeSpan <= len(data) && !mayHoldMagic((*[probeSpan]byte)(data[span:])) {
			continue
		}
		for probe := span + probeSpan - probeStride; probe >= span; probe -= probeStride {
			first, last := startsAround(data, probe)
			for bit := last; bit >= first; bit-- {
				if startsWithMagic(Window(data, bit)) {
					return bit, true
				}
			}
		}
	}
	return 0, false
}

// mayHoldMagic reports whether any probe of the span could be part of a magic number.
func mayHoldMagic(span *[probeSpan]byte) bool {
	le := binary.LittleEndian
	return inMagic[le.Uint16(span[0:])]|inMagic[le.Uint16(span[4:])]|
		inMagic[le.Uint16(span[8:])]|inMagic[le.Uint16(span[12:])]|
		inMagic[le.Uint16(span[16:])]|inMagic[le.Uint16(span[20:])]|
		inMagic[le.Uint16(span[24:])]|inMagic[le.Uint16(span[28:])] != 0
}

// startsAround returns the first and last bit at which a magic number could start, if the first probe that it covers is
// the one at this offset. If there can be none, last is below first.
func startsAround(data []byte, probe int) (first, last int) {
	if probe+2 > len(data) || inMagic[binary.LittleEndian.Uint16(data[probe:])] == 0 {
		return 0, -1
	}
	return max(0, 8*(probe-probeStride)+1), min(8*probe, 8*len(data)-MagicBits)
}

// firstMagicIn tries the bits from first to last. One Window is long enough for eight of them.
func firstMagicIn(data []byte, first, last int) (bit int, ok bool) {
	const startsPerWindow = MaxBits - MagicBits
	for bit = first; bit <= last; {
		window := Window(data, bit)
		for end := min(bit+startsPerWindow, last+1); bit < end; bit++ {
			if startsWithMagic(window) {
				return bit, true
			}
			window <<= 1
		}
	}
	return 0, false
}

func startsWithMagic(window uint64) bool {
	found := window >> (64 - MagicBits)
	return found == BlockMagic || found == EndMagic
}
