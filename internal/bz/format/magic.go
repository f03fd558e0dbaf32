package format

import "encoding/binary"

// Wherever a magic starts, it covers five whole bytes, and so a pair of bytes
// whose offset is a multiple of four. The search looks up only those pairs, and
// tries bit by bit only around the one in a thousand that could be part of a magic.
const (
	probeStride = 4
	probeBits   = 16
	probeSpan   = 8 * probeStride // bytes whose probes share one branch
)

// inMagic is 1 for each pair of bytes, read little-endian, that occurs in a magic.
var inMagic [1 << probeBits]uint8

func init() {
	for _, magic := range []uint64{BlockMagic, EndMagic} {
		for shift := range MagicBits - probeBits + 1 {
			pair := uint16(magic >> shift)
			inMagic[pair>>8|pair<<8] = 1
		}
	}
}

// FindMagic returns the first block or end magic that starts at or after bit
// from and lies wholly in data.
func FindMagic(data []byte, from int) (bit int, ok bool) {
	for span := from / 8 / probeSpan * probeSpan; span < len(data); span += probeSpan {
		if span+probeSpan <= len(data) && !mayHoldMagic((*[probeSpan]byte)(data[span:])) {
			continue
		}
		for probe := span; probe < span+probeSpan; probe += probeStride {
			first, last := startsAround(data, probe)
			for bit := max(first, from); bit <= last; bit++ {
				if isMagic(data, bit) {
					return bit, true
				}
			}
		}
	}
	return 0, false
}

// LastMagic returns the last block or end magic that lies wholly in data.
func LastMagic(data []byte) (bit int, ok bool) {
	for span := len(data) / probeSpan * probeSpan; span >= 0; span -= probeSpan {
		if span+probeSpan <= len(data) && !mayHoldMagic((*[probeSpan]byte)(data[span:])) {
			continue
		}
		for probe := span + probeSpan - probeStride; probe >= span; probe -= probeStride {
			first, last := startsAround(data, probe)
			for bit := last; bit >= first; bit-- {
				if isMagic(data, bit) {
					return bit, true
				}
			}
		}
	}
	return 0, false
}

func mayHoldMagic(span *[probeSpan]byte) bool {
	le := binary.LittleEndian
	return inMagic[le.Uint16(span[0:])]|inMagic[le.Uint16(span[4:])]|
		inMagic[le.Uint16(span[8:])]|inMagic[le.Uint16(span[12:])]|
		inMagic[le.Uint16(span[16:])]|inMagic[le.Uint16(span[20:])]|
		inMagic[le.Uint16(span[24:])]|inMagic[le.Uint16(span[28:])] != 0
}

// startsAround returns the range of bits where a magic could start whose first
// probe is the pair of bytes at probe. The range is empty if there can be none.
func startsAround(data []byte, probe int) (first, last int) {
	if probe+2 > len(data) || inMagic[binary.LittleEndian.Uint16(data[probe:])] == 0 {
		return 0, -1
	}
	return max(0, 8*(probe-probeStride)+1), min(8*probe, 8*len(data)-MagicBits)
}

func isMagic(data []byte, bit int) bool {
	found := Bits(data, bit, MagicBits)
	return found == BlockMagic || found == EndMagic
}
