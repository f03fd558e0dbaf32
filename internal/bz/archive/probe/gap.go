package probe

import "github.com/blocksort/blocksort/internal/bz/format"

// HeaderBits is the length of a stream's header.
const HeaderBits = 8 * int64(format.StreamHeaderBytes)

// A Stop is what follows a Gap.
type Stop int

// The stops.
const (
	AtBlock    Stop = iota // a block's magic number
	AtEnd                  // the end of the file, after a stream
	AtTrailing             // other data, after a stream
	AtDamage               // anything else
)

// A Gap is the ends and headers of streams that lie between two blocks. Most are empty.
type Gap struct {
	End  int64 // in bits
	Stop Stop

	Closes bool   // it starts with the end of a stream
	CRC    uint32 // of that stream
}

// Cross returns the gap that starts at a block's end, or with bit 0 at the start of the file.
func (f *File) Cross(bit int64) Gap {
	gap := Gap{End: bit, Stop: AtDamage}
	if bit == 0 {
		if !f.IsHeader(0) {
			return gap
		}
		gap.End = HeaderBits
	}
	for {
		magic, whole := f.bits(gap.End, format.MagicBits)
		if whole && magic == format.BlockMagic {
			gap.Stop = AtBlock
			return gap
		}
		crc, whole := f.bits(gap.End+format.MagicBits, format.CRCBits)
		empty := gap.End != bit // only the first stream that ends here can have had blocks
		if !whole || magic != format.EndMagic || empty && crc != 0 {
			return gap
		}
		if !empty {
			gap.Closes, gap.CRC = true, uint32(crc)
		}
		gap.End = (gap.End + format.MagicBits + format.CRCBits + 7) / 8 * 8
		if !f.IsHeader(gap.End) {
			gap.Stop = AtTrailing
			if len(f.bytes(gap.End/8, 1)) == 0 {
				gap.Stop = AtEnd
			}
			return gap
		}
		gap.End += HeaderBits
	}
}

// IsHeader reports whether a stream's header starts at a bit. The bit may be negative, or past the end.
func (f *File) IsHeader(bit int64) bool {
	return bit >= 0 && bit%8 == 0 && format.StreamLevel(f.bytes(bit/8, format.StreamHeaderBytes)) > 0
}
