package bwt

import "slices"

// names is a string of names with no shorter period. A name is the first row of the bucket of rotations that start with it.
type names []uint32

// While the string is sorted, each name is shifted left to make room for flags. So is the offset in each row, which has
// the flags of the name there.
const (
	rising = 1 << iota
	afterRising
	flagBits = iota
	flagMask = 1<<flagBits - 1
)

func isSeed(flagged uint32) bool { return flagged&flagMask == rising }

// sortRotations writes the offsets of the rotations to rows, in order. At first `next` must have the last row of each
// name's bucket. After that it is scratch.
func (n names) sortRotations(rows, next []uint32) {
	n.setFlags(next)
	fill(rows, vacant)
	fillWithIndices(next)
	for offset, name := range n {
		if isSeed(name) {
			n.place(rows, next, uint32(offset), -1)
		}
	}
	n.induce(rows, next)

	seeds := 0
	for _, row := range rows {
		rows[seeds] = row >> flagBits
		seeds += int(oneIf(isSeed(row)))
	}
	sortSeedsByNames(rows, seeds, next, n)

	fill(rows[seeds:], vacant)
	fillWithIndices(next)
	for i, offset := range slices.Backward(rows[:seeds]) {
		rows[i] = vacant
		n.place(rows, next, offset, -1)
	}
	n.induce(rows, next)
	for i := range rows {
		rows[i] >>= flagBits
	}
}

// setFlags also changes each rising name to the last row of its bucket. Then every name is the row from which rotations
// like its own are placed, so buckets need no counting.
func (n names) setFlags(lastRow []uint32) {
	differing := slices.IndexFunc(n, func(name uint32) bool { return name != n[0] })
	later, isRising := n[0], oneIf(n[0] < n[differing])
	for offset, name := range slices.Backward(n) {
		isRising = oneIf(name < later+isRising)
		n[offset] = (name+isRising*(lastRow[name]-name))<<flagBits | isRising*rising
		later = name
	}
	earlier := n[len(n)-1]
	for offset, name := range n {
		n[offset] |= (earlier & rising) * afterRising
		earlier = name
	}
}

// induce sorts all rotations, given the seeds at the ends of their buckets and all other rows vacant.
func (n names) induce(rows, next []uint32) {
	fillWithIndices(next)
	for _, row := range rows {
		if row&afterRising == 0 { // a vacant row has that flag
			n.place(rows, next, n.before(row>>flagBits), 1)
		}
	}
	// The first pass has moved only those elements of next that falling names use.
	for _, row := range slices.Backward(rows) {
		if row&afterRising != 0 {
			n.place(rows, next, n.before(row>>flagBits), -1)
		}
	}
}

// place puts a rotation in the next row for its name, and moves that on by a step.
func (n names) place(rows, next []uint32, offset uint32, step int32) {
	name := n[offset]
	row := next[name>>flagBits]
	next[name>>flagBits] = row + uint32(step)
	rows[row] = offset<<flagBits | name&flagMask
}

func (n names) before(offset uint32) uint32 {
	if offset == 0 {
		return uint32(len(n) - 1)
	}
	return offset - 1
}

func (n names) after(offset uint32) uint32 {
	if int(offset) == len(n)-1 {
		return 0
	}
	return offset + 1
}

func (n names) samePhrase(a, b uint32) bool {
	for n[a] == n[b] {
		a, b = n.after(a), n.after(b)
		if isSeed(n[a]) {
			return n[a] == n[b]
		}
	}
	return false
}

func (n names) listSeeds(dst []uint32) {
	for offset, count := 0, 0; count < len(dst); offset++ {
		dst[count] = uint32(offset)
		count += int(oneIf(isSeed(n[offset])))
	}
}

func fillWithIndices(s []uint32) {
	for i := range s {
		s[i] = uint32(i)
	}
}
