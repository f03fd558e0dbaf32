package host

// InverseBWT fills dst[:len(column)] with the text whose sorted rotations have
// the last column given, and that is itself the rotation in row origin.
//
// Any column will do. Where its rows form several cycles, the text is
// len(column) steps round the one that holds origin.
func InverseBWT(dst, column []byte, origin int) {
	var first [256]uint32 // the first row that starts with each byte
	for _, b := range column {
		first[b]++
	}
	sum := uint32(0)
	for b, count := range first {
		first[b] = sum
		sum += count
	}
	next := make([]uint32, len(column)) // the row of the rotation one byte further on
	for row, b := range column {
		next[first[b]] = uint32(row)
		first[b]++
	}
	row := uint32(origin)
	for i := range column {
		row = next[row]
		dst[i] = column[row]
	}
}
