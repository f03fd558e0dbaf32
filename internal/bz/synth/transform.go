package synth

import (
	"bytes"

	"github.com/blocksort/blocksort/internal/bz/format"
)

// longestRun is the longest run of a byte that bzip2 writes as one.
const longestRun = 255

// collapseRuns writes runs of a byte as four copies and a count, until the text
// would pass limit. It returns the text, and how many bytes of data that holds.
func collapseRuns(data []byte, limit int) (text []byte, used int) {
	for used < len(data) {
		run := 1
		for run < longestRun && used+run < len(data) && data[used+run] == data[used] {
			run++
		}
		before := len(text)
		text = append(text, data[used:used+min(run, format.RunThreshold)]...)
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

// BWT returns the last column of text's sorted rotations, and the row that holds text.
func BWT(text []byte) (column []byte, origin int) {
	column = make([]byte, len(text))
	for row, start := range sortRotations(text) {
		if start == 0 {
			origin, start = row, int32(len(text))
		}
		column[row] = text[start-1]
	}
	return column, origin
}

// sortRotations returns where each rotation starts, in order. Each round doubles
// the width that they are sorted by, until one tells no more of them apart.
func sortRotations(text []byte) []int32 {
	n := int32(len(text))
	order, shifted := make([]int32, n), make([]int32, n)
	rank, newRank := make([]int32, n), make([]int32, n)
	for i, b := range text {
		shifted[i], rank[i] = int32(i), int32(b)
	}
	sortByRank(order, shifted, rank, 256)
	for width, ranks, known := int32(1), int32(256), int32(0); width < n && known < n; width *= 2 {
		for row, start := range order {
			shifted[row] = wrap(start+n-width, n)
		}
		sortByRank(order, shifted, rank, ranks)
		ranks = 0
		previous := [2]int32{-1, -1}
		for _, start := range order {
			if halves := [2]int32{rank[start], rank[wrap(start+width, n)]}; halves != previous {
				previous = halves
				ranks++
			}
			newRank[start] = ranks - 1
		}
		if ranks == known {
			break
		}
		rank, newRank, known = newRank, rank, ranks
	}
	return order
}

func wrap(i, n int32) int32 {
	if i >= n {
		return i - n
	}
	return i
}

// sortByRank is a stable counting sort of starts into dst.
func sortByRank(dst, starts, rank []int32, ranks int32) {
	next := make([]int32, ranks+1)
	for _, r := range rank {
		next[r+1]++
	}
	for r := range ranks {
		next[r+1] += next[r]
	}
	for _, start := range starts {
		dst[next[rank[start]]] = start
		next[rank[start]]++
	}
}

// MTF returns data's move-to-front indices, starting from the list 0, 1, ... 255.
func MTF(data []byte) []byte { return mtfFrom(firstBytes(256), data) }

func mtfFrom(list, data []byte) []byte {
	indices := make([]byte, len(data))
	for i, b := range data {
		if b != list[0] {
			index := bytes.IndexByte(list, b)
			copy(list[1:], list[:index])
			list[0], indices[i] = b, byte(index)
		}
	}
	return indices
}

// firstBytes returns the byte values below n.
func firstBytes(n int) []byte {
	values := make([]byte, n)
	for i := range values {
		values[i] = byte(i)
	}
	return values
}

// toSymbols applies move-to-front coding and zero runs to a column.
func toSymbols(column []byte) (alphabet []byte, symbols []uint16) {
	var used [256]bool
	for _, b := range column {
		used[b] = true
	}
	for value := range used {
		if used[value] {
			alphabet = append(alphabet, byte(value))
		}
	}
	zeros := 0
	for _, index := range mtfFrom(bytes.Clone(alphabet), column) {
		if index == 0 {
			zeros++
			continue
		}
		symbols = append(AppendZeroRun(symbols, zeros), uint16(index)+1)
		zeros = 0
	}
	return alphabet, AppendZeroRun(symbols, zeros)
}

// AppendZeroRun appends the digits that stand for a run of n zeros.
func AppendZeroRun(symbols []uint16, n int) []uint16 {
	for ; n > 0; n = (n - 1) / 2 {
		symbols = append(symbols, uint16((n-1)%2))
	}
	return symbols
}
