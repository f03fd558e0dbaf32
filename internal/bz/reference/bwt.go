package reference

import "slices"

// BWT is the transform of Burrows and Wheeler, "A Block-sorting Lossless Data Compression Algorithm", 1994. Write all
// rotations of the text as the rows of a matrix, and sort the rows. The result is the matrix's last column, and the
// origin: the row that holds the text itself. A periodic text is in several rows, and the origin is the first of them.
func BWT(text []byte) (column []byte, origin int) {
	order, rank := sortRotations(text)
	column = make([]byte, len(text))
	for row, start := range order {
		column[row] = text[(int(start)+len(text)-1)%len(text)]
		if rank[start] < rank[0] {
			origin++
		}
	}
	return column, origin
}

// InverseBWT undoes BWT, into dst[:len(column)].
//
// Any column will do, even one that no text gives. The text is len(column) steps forward from the origin, so if those
// steps come back to the origin early, the text repeats from there.
func InverseBWT(dst, column []byte, origin int) {
	next := make([]uint32, len(column)) // for each row, the row of the rotation that starts one byte later
	for row, earlier := range LastToFirst(column) {
		next[earlier] = uint32(row)
	}
	row := uint32(origin)
	for i := range column {
		row = next[row]
		dst[i] = column[row]
	}
}

// LastToFirst returns the LF mapping of a last column: for each row, the row of the rotation that starts one byte
// earlier in the text. That is the place where the row's byte lands when the column is sorted stably.
func LastToFirst(column []byte) []uint32 {
	var free [byteValues + 1]uint32 // for each byte value, the next place in the sorted column
	for _, b := range column {
		free[int(b)+1]++
	}
	for b := range byteValues {
		free[b+1] += free[b]
	}
	rows := make([]uint32, len(column))
	for row, b := range column {
		rows[row] = free[b]
		free[b]++
	}
	return rows
}

// sortRotations sorts by prefix doubling, as in Manber and Myers, "Suffix Arrays", 1993. A rotation is known by the
// offset at which it starts. It returns the rotations in order, and a rank for each, which equal rotations share.
func sortRotations(text []byte) (order, rank []int32) {
	n := int32(len(text))
	order, rank = make([]int32, n), make([]int32, n)
	for start, b := range text {
		order[start] = int32(start)
		rank[start] = int32(b)
	}
	order = sortByRank(order, rank)

	// Each round starts with the rotations sorted and ranked by their first `width` bytes, and doubles that.
	for width := int32(1); width < n; width *= 2 {
		// A rotation's second half is the first half of the rotation `width` bytes later. So moving each start back
		// gives the order of the second halves, and a stable sort by the first halves completes the order.
		for row, start := range order {
			order[row] = (start + n - width) % n
		}
		order = sortByRank(order, rank)
		doubled := rankByHalves(order, rank, width)
		if slices.Equal(doubled, rank) {
			break // if this round told no rotations apart, no later round will
		}
		rank = doubled
	}
	return order, rank
}

// sortByRank is a stable counting sort of rotations. A rank is a byte value, or else is below the number of rotations.
func sortByRank(starts, rank []int32) []int32 {
	free := make([]int32, max(len(rank), byteValues)+1) // for each rank, the next place in the result
	for _, r := range rank {
		free[r+1]++
	}
	for r := 1; r < len(free); r++ {
		free[r] += free[r-1]
	}
	sorted := make([]int32, len(starts))
	for _, start := range starts {
		sorted[free[rank[start]]] = start
		free[rank[start]]++
	}
	return sorted
}

// rankByHalves ranks rotations by their first 2*width bytes. It takes them sorted by those, and ranked by width bytes.
func rankByHalves(order, rank []int32, width int32) []int32 {
	doubled := make([]int32, len(rank))
	current := int32(-1)
	previous := [2]int32{-1, -1}
	for _, start := range order {
		halves := [2]int32{rank[start], rank[(start+width)%int32(len(rank))]}
		if halves != previous {
			previous = halves
			current++
		}
		doubled[start] = current
	}
	return doubled
}
