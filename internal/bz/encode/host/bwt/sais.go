package bwt

import "math"

// This file sorts the seeds in linear time whatever the text, by Nong, Zhang and Chan's SA-IS ("Two Efficient Algorithms
// for Linear Time Suffix Array Construction", 2011). A seed's phrase is the text from it up to and including the next
// seed. Inducing from the seeds in any order sorts them by their phrases. Each is then named by its phrase's rank, and
// the rotations of the string of names, which is at most half as long, are in the same order as the seeds (names.go).

// vacant marks an element of an array that holds no position or name.
const vacant = math.MaxUint32

// sortSeedsByInduction sets s.seeds.
func (s *Sorter) sortSeedsByInduction() {
	t, rows := &s.text, s.rows
	t.listPositions(rows)
	sortByFirstByte(s.seeds, rows[:t.seeds], t.data)
	firstRising := t.induce(rows, s.seeds)
	t.gatherSeeds(rows, &firstRising)
	sortSeedsByNames(rows, t.seeds, halves(s.spare), t)
	for i, offset := range rows[:t.seeds] {
		s.seeds[i] = offset + margin
		if offset == 0 {
			s.seeds[i] = uint32(t.end)
		}
	}
}

// gatherSeeds moves the seeds to the front of the sorted rows, as offsets. They are the rising rotations that follow a
// greater byte.
func (t *text) gatherSeeds(rows []uint32, firstRising *[byteValues]uint32) {
	var selected selection
	offsets := rows[:0]
	for value, start := range firstRising {
		for end := t.bucketStart[value+1]; start < end; start += chunkRows {
			count := selectRows(&selected, rows[start:min(start+chunkRows, end)], value+1, byteValues)
			for _, row := range selected[:count] {
				offsets = append(offsets, row>>8-margin)
			}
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
	first, second := int(a)+margin, int(b)+margin
	distance := t.seedAfter(first) - first
	last := second + distance
	if last > t.end || t.isSeed[last>>6]>>(last&63)&1 == 0 {
		return false
	}
	return commonLengthGo(t.data, first, second, distance+1) > distance // most phrases are too short to gain from vectors
}

func (t *text) listSeeds(dst []uint32) { listBits(dst[:t.seeds+1], t.isSeed[margin/64:]) }

// sortSeedsByNames sorts the offsets in rows[:seeds], which come sorted by their phrases. There is a row for each offset of
// the string. The other rows and spare[:seeds] are scratch.
func sortSeedsByNames(rows []uint32, seeds int, spare []uint32, p phrases) {
	// Seeds are at least two apart, so half of an offset is a place of its own for the name, in the order of the string.
	order, nameAt := rows[:seeds], rows[seeds:][:min(len(rows)-seeds, len(rows)/2+1)]
	fill(nameAt, vacant)
	name, distinct := uint32(0), 1
	lastRow := spare[:seeds]
	for i, offset := range order {
		if i > 0 && !p.samePhrase(order[i-1], offset) {
			name = uint32(i)
			distinct++
		}
		nameAt[offset/2], lastRow[name] = name, uint32(i)
	}
	if distinct == seeds {
		return
	}
	count := uint32(0)
	for _, name := range nameAt {
		nameAt[count] = name
		count += oneIf(name != vacant)
	}
	shorter := nameAt[:seeds]
	names(shorter).sortRotations(order, lastRow)
	p.listSeeds(shorter)
	for i, seed := range order {
		order[i] = shorter[seed]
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
