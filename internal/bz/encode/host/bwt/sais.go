package bwt

import (
	"bytes"
	"math"
	"slices"
)

// This file sorts the seeds in linear time whatever the text, by Nong, Zhang and Chan's SA-IS ("Two Efficient Algorithms
// for Linear Time Suffix Array Construction", 2011). A seed's phrase is the text from it up to and including the next
// seed. Inducing from the seeds in any order sorts them by their phrases. Each is then named by its phrase's rank, and
// the rotations of the string of names, which is at most half as long, are in the same order as the seeds.

// vacant marks an element of an array that holds no position or name.
const vacant = math.MaxUint32

// sortSeedsByInduction sets s.seeds.
func (s *Sorter) sortSeedsByInduction() {
	t, rows := &s.text, s.rows
	t.listPositions(rows)
	sortByFirstByte(s.seeds, rows[:t.seeds], t.data)
	t.induce(rows, s.seeds)
	count := uint32(0)
	for _, row := range rows {
		position := row >> 8
		rows[count] = position - margin
		count += uint32(t.isSeed[position/64] >> (position % 64) & 1)
	}
	sortSeedsByNames(rows, t.seeds, halves(s.spare), t)
	for i, offset := range rows[:t.seeds] {
		s.seeds[i] = offset + margin
		if offset == 0 {
			s.seeds[i] = uint32(t.end)
		}
	}
}

func sortByFirstByte(dst, positions []uint32, data []byte) {
	var next [byteValues]uint32
	for _, position := range positions {
		next[data[position]]++
	}
	countsToStarts(next[:])
	for _, position := range positions {
		dst[next[data[position]]] = position
		next[data[position]]++
	}
}

// phrases is a string with seeds, at any level of the recursion. Its offsets start at 0.
type phrases interface {
	// samePhrase reports whether two seeds have equal phrases.
	samePhrase(a, b uint32) bool
	// listSeeds writes the offsets of all seeds, in increasing order. It may write a vector past them.
	listSeeds(dst []uint32)
}

func (t *text) samePhrase(a, b uint32) bool {
	phrase := func(position int) []byte { return t.data[position : t.seedAfter(position)+1] }
	return bytes.Equal(phrase(int(a)+margin), phrase(int(b)+margin))
}

func (t *text) listSeeds(dst []uint32) { listBits(dst[:t.seeds+1], t.isSeed[margin/64:]) }

// sortSeedsByNames sorts the offsets in rows[:seeds], which come sorted by their phrases. There is a row for each offset of
// the string. The other rows and spare[:seeds] are scratch.
func sortSeedsByNames(rows []uint32, seeds int, spare []uint32, p phrases) {
	// Seeds are at least two apart, so half of an offset is a place of its own for the name, in the order of the string.
	order, slots := rows[:seeds], rows[seeds:][:min(len(rows)-seeds, len(rows)/2+1)]
	fill(slots, vacant)
	name := uint32(0)
	for i, offset := range order {
		name += oneIf(i > 0 && !p.samePhrase(order[i-1], offset))
		slots[offset/2] = name
	}
	if int(name)+1 == seeds {
		return
	}
	count := uint32(0)
	for _, slot := range slots {
		slots[count] = slot
		count += oneIf(slot != vacant)
	}
	shorter := slots[:seeds]
	names(shorter).sortRotations(order, spare[:name+1])
	p.listSeeds(shorter)
	for i, seed := range order {
		order[i] = shorter[seed]
	}
}

// names is a string of names with no shorter period. While it is sorted, each is shifted left to make room for flags.
type names []uint32

const (
	risingFlag = 1 << iota
	seedFlag
	flagBits = iota
)

// sortRotations writes the offsets of the rotations to rows, in order. next is scratch: it has an element for each
// distinct name, and the capacity for half of the string.
func (n names) sortRotations(rows, next []uint32) {
	n.setFlags()
	fill(rows, vacant)
	n.findBucketEnds(next)
	for offset, name := range n {
		if name&seedFlag != 0 {
			next[name>>flagBits]--
			rows[next[name>>flagBits]] = uint32(offset)
		}
	}
	n.induce(rows, next)

	seeds := uint32(0)
	for _, offset := range rows {
		rows[seeds] = offset
		seeds += oneIf(n[offset]&seedFlag != 0)
	}
	sortSeedsByNames(rows, int(seeds), next, n)

	fill(rows[seeds:], vacant)
	n.findBucketEnds(next)
	for i := int(seeds) - 1; i >= 0; i-- {
		offset := rows[i]
		rows[i] = vacant
		next[n[offset]>>flagBits]--
		rows[next[n[offset]>>flagBits]] = offset
	}
	n.induce(rows, next)
}

func (n names) setFlags() {
	differing := 1
	for n[differing] == n[0] {
		differing++
	}
	later, rising := n[0], oneIf(n[0] < n[differing])
	for offset := len(n) - 1; offset >= 0; offset-- {
		name := n[offset]
		rising = oneIf(name < later+rising)
		n[offset] = name<<flagBits | rising
		later = name
	}
	earlier := n[len(n)-1]
	for offset, name := range n {
		n[offset] |= (name &^ earlier & risingFlag) * seedFlag
		earlier = name
	}
}

// induce sorts all rotations, given the seeds at the ends of their buckets and all other rows vacant.
func (n names) induce(rows, next []uint32) {
	n.count(next)
	countsToStarts(next)
	for _, offset := range rows {
		if offset == vacant {
			continue
		}
		if offset = n.before(offset); n[offset]&risingFlag == 0 {
			rows[next[n[offset]>>flagBits]] = offset
			next[n[offset]>>flagBits]++
		}
	}
	n.findBucketEnds(next)
	for _, offset := range slices.Backward(rows) {
		if offset = n.before(offset); n[offset]&risingFlag != 0 {
			next[n[offset]>>flagBits]--
			rows[next[n[offset]>>flagBits]] = offset
		}
	}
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

func (n names) count(counts []uint32) {
	clear(counts)
	for _, name := range n {
		counts[name>>flagBits]++
	}
}

func (n names) findBucketEnds(ends []uint32) {
	n.count(ends)
	for name := 1; name < len(ends); name++ {
		ends[name] += ends[name-1]
	}
}

func (n names) samePhrase(a, b uint32) bool {
	for n[a] == n[b] {
		a, b = n.after(a), n.after(b)
		if n[a]&seedFlag != 0 {
			return n[a] == n[b]
		}
	}
	return false
}

func (n names) listSeeds(dst []uint32) {
	dst = dst[:0]
	for offset, name := range n {
		if name&seedFlag != 0 {
			dst = append(dst, uint32(offset))
		}
	}
}

// countsToStarts replaces each count with the sum of those before it.
func countsToStarts(counts []uint32) {
	sum := uint32(0)
	for i, count := range counts {
		counts[i] = sum
		sum += count
	}
}
