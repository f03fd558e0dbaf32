package host

import (
	"encoding/binary"
	"math/bits"

	"github.com/blocksort/blocksort/internal/bz/format"
)

// expandSlack is the room that expand needs in dst to take another step. A step may write a vector of bytes that are
// in no run, then the longest run, and then up to a vector too much, since it writes whole vectors.
const expandSlack = 32 + 256 + 32

// expandGo expands the byte runs of text into dst, until text ends or dst has less than expandSlack left. It may also
// overwrite bytes of dst past those that it reports. It never stops inside a run, so another call can expand the rest
// of the text. If the text ends where a count is due, used is greater than len(text).
func expandGo(dst, text []byte) (written, used int) {
	const (
		word     = 8
		lowBits  = 0x0101010101010101 // of each byte of a word
		highBits = 0x8080808080808080
	)
	le := binary.LittleEndian
	for used < len(text) && written+expandSlack <= len(dst) {
		in, out := text[used:], (*[expandSlack]byte)(dst[written:])
		plain := 0 // the bytes before the next run
		if len(in) >= word+format.RunThreshold {
			// Copy a word, and see whether a run starts in it. Byte i of differ is zero if bytes i to i+3 are equal.
			here := le.Uint64(in)
			le.PutUint64(out[:], here)
			differ := (here ^ le.Uint64(in[1:])) | (here ^ le.Uint64(in[2:])) | (here ^ le.Uint64(in[3:]))
			runs := (differ - lowBits) &^ differ & highBits // its lowest set bit is in the first zero byte of differ
			if runs == 0 {
				written += word
				used += word
				continue
			}
			plain = bits.TrailingZeros64(runs) / 8
		} else if len(in) < format.RunThreshold || le.Uint32(in) != uint32(in[0])*0x01010101 {
			// Near the end, go a byte at a time. No run starts at this one.
			out[0] = in[0]
			written++
			used++
			continue
		}
		used += plain + format.RunThreshold + 1
		if used > len(text) {
			break
		}
		end := plain + format.RunThreshold + int(in[plain+format.RunThreshold])
		copies := uint64(in[plain]) * lowBits
		for i := plain; i < end; i += 2 * word {
			le.PutUint64(out[i:], copies)
			le.PutUint64(out[i+word:], copies)
		}
		written += end
	}
	return written, used
}
