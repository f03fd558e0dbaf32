package bwt

import (
	"slices"
	"sort"
)

// A row holds the position of its rotation, shifted left by 8, and the byte before that position in its low byte. So the
// low bytes of the sorted rows are the last column, and a row says in which bucket the rotation before its own belongs.
func rowOf(data []byte, position uint32) uint32 { return position<<8 | uint32(data[position-1]) }

// chunkRows is how many rows are read before the rotations that they induce are placed.
const chunkRows = 1024

// A selection holds those rows of a chunk that induce a rotation. The assembly may write a vector past them.
type selection [chunkRows + 8]uint32

// induce sorts all rotations into rows, given the positions of the seeds in order. It returns the row at which
// each bucket's rising rotations start.
func (t *text) induce(rows, seeds []uint32) (firstRising [byteValues]uint32) {
	var selected selection
	firstRising = t.induceFalling(rows, seeds, &selected)
	t.induceRising(rows, &firstRising, &selected)
	return firstRising
}

// induceFalling fills each bucket from its start with its falling rotations, and returns where those end. Each comes before
// a seed, or before a falling rotation whose row is earlier than its own.
func (t *text) induceFalling(rows, seeds []uint32, selected *selection) (next [byteValues]uint32) {
	data := t.data
	copy(next[:], t.bucketStart[:])
	for value := range byteValues {
		for row := t.bucketStart[value]; row < next[value]; {
			end := min(row+chunkRows, next[value])
			count := selectRows(selected, rows[row:end], value, byteValues)
			placeForward(rows, selected[:count], data, &next)
			row = end
		}
		for len(seeds) > 0 && int(data[seeds[0]]) == value {
			chunk := seeds[:min(len(seeds), chunkRows)]
			if int(data[chunk[len(chunk)-1]]) != value {
				chunk = chunk[:sort.Search(len(chunk), func(i int) bool { return int(data[chunk[i]]) != value })]
			}
			findRows(selected[:len(chunk)], chunk, data)
			placeForward(rows, selected[:len(chunk)], data, &next)
			seeds = seeds[len(chunk):]
		}
	}
	return next
}

// findRows writes the rows of the rotations at the positions.
func findRows(rows, positions []uint32, data []byte) {
	for i, position := range positions[:len(rows)] {
		rows[i] = rowOf(data, position)
	}
}

// induceRising fills each bucket from its end with its rising rotations. Each comes before a rotation whose row is later
// than its own.
func (t *text) induceRising(rows []uint32, firstRising *[byteValues]uint32, selected *selection) {
	next := [byteValues]uint32(t.bucketStart[1:])
	for value := byteValues - 1; value >= 0; value-- {
		for row := t.bucketStart[value+1]; row > t.bucketStart[value]; {
			start, end := t.bucketStart[value], value
			if row > firstRising[value] { // before a rising rotation, an equal byte starts another
				start, end = next[value], value+1
			}
			start = row - min(row-start, chunkRows)
			count := selectRows(selected, rows[start:row], 0, end)
			placeBackward(rows, selected[:count], t.data, &next)
			row = start
		}
	}
}

// selectRowsGo copies the rows whose low byte is at least `least` and less than `end`, and returns their number.
func selectRowsGo(selected *selection, rows []uint32, least, end int) int {
	count := uint32(0)
	for _, row := range rows {
		selected[count%chunkRows] = row
		count += oneIf(row&0xff-uint32(least) < uint32(end-least))
	}
	return int(count)
}

// placeForwardGo puts the rotation before each of the sources in the next row of its bucket.
func placeForwardGo(rows, sources []uint32, data []byte, next *[byteValues]uint32) {
	for _, source := range sources {
		row := next[byte(source)]
		next[byte(source)] = row + 1
		rows[row] = rowOf(data, source>>8-1)
	}
}

// placeBackwardGo is like placeForwardGo, but goes backward through the sources and through each bucket.
func placeBackwardGo(rows, sources []uint32, data []byte, next *[byteValues]uint32) {
	for _, source := range slices.Backward(sources) {
		row := next[byte(source)] - 1
		next[byte(source)] = row
		rows[row] = rowOf(data, source>>8-1)
	}
}

// lastColumnGo writes the low bytes of the rows to column, and returns the index of the row `original`.
func lastColumnGo(column []byte, rows []uint32, original uint32) (origin int) {
	for i, row := range rows[:len(column)] {
		column[i] = byte(row)
		if row == original {
			origin = i
		}
	}
	return origin
}
