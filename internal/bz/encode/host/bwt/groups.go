package bwt

import (
	"encoding/binary"
	"math/bits"
)

// This file sorts the seeds by comparing their rotations, a key at a time. A group is seeds whose rotations have agreed so
// far, and its depth is in how many bytes.
//
// Most groups need not be sorted to the end. The order of a seed decides only the order of the rotations that are induced
// from it, which are those from the seed before it on. If all seeds of a group follow the same bytes that far back, then
// any order gives the same last column. Only the other groups, which are called mixed, are split further. So a long repeat
// costs one long comparison, at its start, and not one at each of its seeds.
//
// Some texts still need quadratic time. So the work is counted, and when the allowance is spent SA-IS starts afresh.

// Work is counted in bytes that commonLength could compare in the same time.
const (
	partitionCost    = 12   // for an entry
	keyCost          = 150  // for an entry that gets a new key
	groupCost        = 600  // for a group that is split
	coldBytes        = 1024 // at the start of a comparison, before the processor prefetches the text
	coldByteCost     = 3
	allowancePerByte = 450 // of the text; English needs about 135, and the corpus at most 440
)

const (
	// leastForPairs is the fewest seeds that make up for the time that a pairTable takes to clear and to read.
	leastForPairs = 8 << 10
	// leastPivotDepth is the depth from which a group that hardly splits is taken for a long repeat.
	leastPivotDepth = 19
)

type groupSorter struct {
	*text
	scratch   []uint64
	allowance int // the work that may still be done
}

// spend takes work from the allowance, and reports whether that covers it.
func (s *groupSorter) spend(cost int) bool {
	s.allowance -= cost
	return s.allowance >= 0
}

// sortSeedsByGroups sets s.seeds, unless that takes too much work or scratch.
func (s *Sorter) sortSeedsByGroups() (ok bool) {
	t := &s.text
	entries := s.memory[:t.seeds]
	g := groupSorter{text: t, scratch: s.spare, allowance: allowancePerByte * t.length}
	t.listPositions(s.seeds)
	if t.seeds < leastForPairs {
		for i, position := range s.seeds {
			entries[i] = entryOf(keyAt(t.data, int(position)), int(position))
		}
		g.splitByKeys(entries, 0)
	} else {
		if s.pairs == nil {
			s.pairs = new(pairTable)
		}
		if countPairs(s.pairs, s.seeds, t.data)+networkEntries > len(g.scratch) {
			return false
		}
		countsToStarts(s.pairs[:])
		placeEntries(entries, s.seeds, t.data, s.pairs)
		g.splitPairs(entries, s.pairs)
	}
	for i, entry := range entries {
		s.seeds[i] = uint32(positionOf(entry))
	}
	return g.allowance >= 0
}

// splitPairs sorts the entries of each pair of bytes, given where they end.
func (s *groupSorter) splitPairs(entries []uint64, ends *pairTable) {
	start := uint32(0)
	for _, end := range ends {
		if end-start > 1 {
			s.splitByKeys(entries[start:end], pairBytes)
		}
		start = end
	}
}

// splitByKeys sorts a group whose keys hold the bytes at its depth.
func (s *groupSorter) splitByKeys(group []uint64, depth int) {
	if !s.spend(groupCost + len(group)*keyCost) {
		return
	}
	s.sortByKey(group)
	depth += keyBytes
	for tied := range ties(group) {
		s.resolve(tied, depth, depth >= leastPivotDepth && len(tied) >= len(group)-len(group)/8)
	}
}

// resolve sorts a group as far as the last column needs.
func (s *groupSorter) resolve(group []uint64, depth int, isLongRepeat bool) {
	switch {
	case s.allowance < 0 || !s.isMixed(group):
	case len(group) == 2:
		s.sortTwo(group, depth)
	case isLongRepeat:
		s.splitByPivot(group, depth)
	default:
		for i, entry := range group {
			group[i] = entryOf(keyAt(s.data, s.ahead(entry, depth)), positionOf(entry))
		}
		s.splitByKeys(group, depth)
	}
}

// ahead returns the position that is so many bytes into an entry's rotation.
func (s *groupSorter) ahead(entry uint64, depth int) int { return s.wrapped(positionOf(entry) + depth) }

func (s *groupSorter) sortTwo(group []uint64, depth int) {
	first, second := group[0], group[1]
	depth += s.agreement(s.ahead(first, depth), s.ahead(second, depth))
	if s.data[s.ahead(first, depth)] > s.data[s.ahead(second, depth)] {
		first, second = second, first
	}
	group[0], group[1] = first, second
}

// agreement returns for how many bytes two rotations agree, or fewer if the allowance is spent.
func (s *groupSorter) agreement(a, b int) (same int) {
	for s.allowance >= 0 {
		most := s.end - max(a, b)
		more := commonLength(s.data, a, b, most)
		s.allowance -= more + (coldByteCost-1)*min(more, coldBytes)
		a, b, same = s.wrapped(a+more), s.wrapped(b+more), same+more
		if more < most {
			break
		}
	}
	return same
}

// commonLengthGo returns how many bytes from the positions a and b on are equal, up to `most`.
func commonLengthGo(data []byte, a, b, most int) int {
	for same := 0; same < most; same += 8 {
		if unequal := binary.LittleEndian.Uint64(data[a+same:]) ^ binary.LittleEndian.Uint64(data[b+same:]); unequal != 0 {
			return min(most, same+bits.TrailingZeros64(unequal)/8)
		}
	}
	return most
}

// isMixed reports whether the order within a group matters. It also does where it decides the origin.
func (s *groupSorter) isMixed(group []uint64) bool {
	first := positionOf(group[0])
	length := first - s.seedBefore(first) + 1 // the last column has the byte before that seed too
	if length > 8 {
		return s.isMixedFarBack(group, length)
	}
	want, unused := binary.LittleEndian.Uint64(s.data[first-8:first]), uint(64-8*length)%64
	for _, entry := range group {
		position := positionOf(entry)
		if (binary.LittleEndian.Uint64(s.data[position-8:position])^want)>>unused != 0 || position == s.afterOriginal {
			return true
		}
	}
	return false
}

// isMixedFarBack is isMixed where so many bytes before each seed count.
func (s *groupSorter) isMixedFarBack(group []uint64, length int) bool {
	want := positionOf(group[0]) - length
	for _, entry := range group {
		position := positionOf(entry)
		if position < length || position == s.afterOriginal || !s.spend(length) ||
			commonLength(s.data, position-length, want, length) < length {
			return true
		}
	}
	return false
}
