package host

import (
	"encoding/binary"
	"math/bits"

	"github.com/blocksort/blocksort/internal/bz/format"
)

// expandSlack is the room that expand wants before each step: enough for the
// longest run after a vector of other bytes, written in whole vectors.
const expandSlack = 32 + 32 + 256

// expandGo expands the byte runs of text into dst, until text ends or dst has
// less than expandSlack left. It may write anywhere in dst. The text that it did
// not use may be expanded on its own. If the last run has no count, used is past the end.
func expandGo(dst, text []byte) (written, used int) {
	const word, ones, highs = 8, 0x0101010101010101, 0x8080808080808080
	le := binary.LittleEndian
	for used < len(text) && written+expandSlack <= len(dst) {
		in, out := text[used:], (*[expandSlack]byte)(dst[written:])
		plain := 0 // the bytes before a run
		if len(in) >= word+format.RunThreshold {
			here := le.Uint64(in)
			le.PutUint64(out[:], here)
			differ := (here ^ le.Uint64(in[1:])) | (here ^ le.Uint64(in[2:])) | (here ^ le.Uint64(in[3:]))
			runs := (differ - ones) &^ differ & highs // its lowest bit marks the first zero byte
			if runs == 0 {
				written, used = written+word, used+word
				continue
			}
			plain = bits.TrailingZeros64(runs) / 8
		} else if len(in) < format.RunThreshold || le.Uint32(in) != uint32(in[0])*0x01010101 {
			out[0] = in[0]
			written, used = written+1, used+1
			continue
		}
		if used += plain + format.RunThreshold + 1; used > len(text) {
			break
		}
		end := plain + format.RunThreshold + int(in[plain+format.RunThreshold])
		for i, copies := plain, uint64(in[plain])*ones; i < end; i += 2 * word {
			le.PutUint64(out[i:], copies)
			le.PutUint64(out[i+word:], copies)
		}
		written += end
	}
	return written, used
}
