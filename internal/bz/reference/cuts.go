package reference

import "github.com/blocksort/blocksort/internal/bz/format"

// CutSpacing returns the distance between the boundaries of blocks, in bytes of text. It is bzip2's own limit, which
// leaves room for a block's last piece to run past the boundary.
func CutSpacing(level int) int { return level*format.LevelBytes - 19 }

// NextCut returns how many bytes of data the next block takes.
//
// The cuts depend on nothing but the stream's text, so a device can find them all with one scan. Boundaries lie every
// CutSpacing bytes of that text, and a block takes the pieces that start between two of them. So a block's last piece
// may run up to four bytes past its boundary. That is the overhang, which the next block needs to know. It is 0 at the
// start of a stream. If the block takes all of data, the overhang means nothing.
func NextCut(data []byte, level, overhang int) (size, nextOverhang int) {
	position := overhang
	for size < len(data) && position < CutSpacing(level) {
		piece := pieceLength(data[size:])
		size += piece
		position += collapsedLength(piece)
	}
	return size, position - CutSpacing(level)
}

// Compress returns data as one stream. It defines the bytes that the fast encoders must give.
func Compress(data []byte, level int) []byte {
	var w format.BitWriter
	w.BeginStream(level)
	var crc uint32
	var size, overhang int
	for ; len(data) > 0; data = data[size:] {
		size, overhang = NextCut(data, level, overhang)
		crc = format.CombineCRC(crc, WriteBlock(&w, data[:size]))
	}
	w.EndStream(crc)
	return w.Bytes()
}
