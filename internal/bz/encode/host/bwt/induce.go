package bwt

// A row holds the position of its rotation, shifted left by 8, and the byte before that position in its low byte. So the
// low bytes of the sorted rows are the last column.

// rowOf returns the row of the rotation at a position.
func (t *text) rowOf(position uint32) uint32 { return position<<8 | uint32(t.data[position-1]) }

// induce sorts all rotations, given the positions of the seeds in rows[:t.seeds], in order. There is one row more than
// there are rotations. It takes the writes that would otherwise need a branch to avoid.
func (t *text) induce(rows []uint32) {
	firstSeed := t.placeSeeds(rows)
	unused := uint32(t.length)

	// Falling rotations fill each bucket from its start. Each is the one before a seed or before a falling rotation.
	next := [byteValues]uint32(t.bucketStart[:])
	var firstRising [byteValues]uint32
	for value := range uint32(byteValues) {
		for row := t.bucketStart[value]; row < next[value]; {
			end := next[value]
			t.induceFalling(rows, rows[row:end], &next, value)
			row = end
		}
		firstRising[value], next[value] = next[value], unused
		t.induceFalling(rows, rows[firstSeed[value]:t.bucketStart[value+1]], &next, value)
	}

	// Rising rotations fill each bucket from its end.
	for value := range next {
		next[value] = t.bucketStart[value+1] - 1
	}
	for value := uint32(byteValues - 1); value < byteValues; value-- {
		for row := t.bucketStart[value+1]; row > firstRising[value]; {
			start := next[value] + 1
			t.induceRising(rows, rows[start:row], &next, value+1)
			row = start
		}
		next[value] = unused
		t.induceRising(rows, rows[t.bucketStart[value]:firstRising[value]], &next, value)
	}
}

// placeSeeds moves the seeds to the ends of their buckets, and returns the first row of each bucket's seeds.
func (t *text) placeSeeds(rows []uint32) (firstSeed [byteValues]uint32) {
	copy(firstSeed[:], t.bucketStart[1:])
	for i := t.seeds - 1; i >= 0; i-- {
		position := rows[i]
		if position == margin {
			position = uint32(t.end)
		}
		value := t.data[position]
		firstSeed[value]--
		rows[firstSeed[value]] = t.rowOf(position)
	}
	return firstSeed
}

// induceFalling appends the rotation before each of the sources to its bucket, if that bucket is `least` or higher.
func (t *text) induceFalling(rows, sources []uint32, next *[byteValues]uint32, least uint32) {
	for _, source := range sources {
		value := source & 0xff
		row := next[value]
		next[value] = row + oneIf(value >= least)
		rows[row] = t.rowOf(source>>8 - 1)
	}
}

// induceRising prepends the rotation before each of the sources to its bucket, if that bucket is below `limit`.
func (t *text) induceRising(rows, sources []uint32, next *[byteValues]uint32, limit uint32) {
	for i := len(sources) - 1; i >= 0; i-- {
		value := sources[i] & 0xff
		row := next[value]
		next[value] = row - oneIf(value < limit)
		rows[row] = t.rowOf(sources[i]>>8 - 1)
	}
}

// lastColumn writes the last column of the sorted rows, and returns the origin.
func (t *text) lastColumn(column []byte, rows []uint32) (origin int) {
	original := t.rowOf(uint32(t.original))
	if t.original == t.end {
		original = t.rowOf(margin)
	}
	for i, row := range rows[:len(column)] {
		column[i] = byte(row)
		if row == original {
			origin = i
		}
	}
	return origin
}
