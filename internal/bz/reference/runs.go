package reference

import "github.com/blocksort/blocksort/internal/bz/format"

// LongestPiece is the most equal bytes that bzip2 writes as one byte run. The format would allow 259.
const LongestPiece = 255

// pieceLength returns the length of the piece that starts data: the equal bytes there, up to LongestPiece of them.
func pieceLength(data []byte) int {
	length := 1
	for length < min(LongestPiece, len(data)) && data[length] == data[0] {
		length++
	}
	return length
}

// collapsedLength returns how many bytes of text stand for a piece of that length.
func collapsedLength(piece int) int {
	if piece < format.RunThreshold {
		return piece
	}
	return format.RunThreshold + 1
}

// CollapseRuns writes each run of four or more equal bytes as four bytes and a count of further copies. It stops
// before the run that would make the text longer than limit, and returns how many bytes of data the text stands for.
func CollapseRuns(data []byte, limit int) (text []byte, used int) {
	for used < len(data) {
		run := pieceLength(data[used:])
		before := len(text)
		text = appendCopies(text, data[used], min(run, format.RunThreshold))
		if run >= format.RunThreshold {
			text = append(text, byte(run-format.RunThreshold))
		}
		if len(text) > limit {
			return text[:before], used
		}
		used += run
	}
	return text, used
}

// ExpandRuns undoes CollapseRuns. It is an error for the text to end where a count is due.
func ExpandRuns(text []byte) ([]byte, error) {
	data := make([]byte, 0, len(text))
	var last byte
	equal := 0 // how many bytes in a row have been equal to last, since the last count
	for _, b := range text {
		if equal == format.RunThreshold {
			data = appendCopies(data, last, int(b))
			equal = 0
			continue
		}
		if b != last {
			last = b
			equal = 0
		}
		equal++
		data = append(data, b)
	}
	if equal == format.RunThreshold {
		return nil, format.ErrNoRunCount
	}
	return data, nil
}

func appendCopies(dst []byte, b byte, n int) []byte {
	for range n {
		dst = append(dst, b)
	}
	return dst
}
