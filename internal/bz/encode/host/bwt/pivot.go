package bwt

import "encoding/binary"

// splitByPivot sorts a group by comparing each rotation with one of them, however far that takes. Of those that are less
// than this pivot, the ones that agree with it for longer are greater. Of those that are greater, they are less. So a key
// holds a number that puts those lengths in order, and then the pair of bytes that starts with the differing one.
func (s *groupSorter) splitByPivot(group []uint64, depth int) {
	const pivotOrder = 1 << positionBits
	if !s.spend(groupCost + len(group)*keyCost) {
		return
	}
	if len(group) > fewEntries() { // a smaller group gains too little
		s.sortByPosition(group)
	}
	m := matcher{groupSorter: s, pivot: s.ahead(group[len(group)/2], depth)}
	for i, entry := range group {
		order, pair := pivotOrder, uint16(0)
		if from := s.ahead(entry, depth); from != m.pivot {
			same := m.match(from)
			a, b := s.wrapped(from+same), s.wrapped(m.pivot+same)
			order, pair = same, binary.BigEndian.Uint16(s.data[a:])
			if s.data[a] > s.data[b] {
				order = 2*pivotOrder - same
			}
		}
		group[i] = entryOf(uint64(order)<<(8*pairBytes)|uint64(pair), positionOf(entry))
	}
	s.sortByKey(group)
	for tied := range ties(group) {
		order := int(keyOf(tied[0]) >> (8 * pairBytes))
		s.resolve(tied, depth+min(order, 2*pivotOrder-order)+pairBytes, false)
	}
}

func (s *groupSorter) sortByPosition(group []uint64) {
	for i, entry := range group {
		group[i] = entryOf(uint64(positionOf(entry)), positionOf(entry))
	}
	s.sortByKey(group)
}

// A matcher compares rotations with a pivot. In a periodic stretch of the text each match overlaps the one before, and
// comparing them all from their starts would take quadratic time. So it skips what the overlap shows to be equal, as
// Gusfield's Z algorithm does. That helps when the rotations come in the order of their positions.
type matcher struct {
	*groupSorter
	pivot      int
	start, end int // of the match that reached furthest
	// The pivot agrees with the rotation `period` bytes after it for `periodic` bytes.
	period, periodic int
}

// match returns for how many bytes the rotation at a position agrees with the pivot.
func (m *matcher) match(from int) (same int) {
	if m.start < from && from < m.end {
		same = min(m.end-from, m.matchItself(from-m.start))
	}
	same += m.agreement(m.wrapped(from+same), m.wrapped(m.pivot+same))
	if from+same >= m.end || from < m.start {
		m.start, m.end = from, from+same
	}
	return same
}

// matchItself returns for how many bytes the pivot agrees with the rotation that is so many bytes after it.
func (m *matcher) matchItself(shift int) int {
	if shift == m.period {
		return m.periodic
	}
	same := m.agreement(m.pivot, m.wrapped(m.pivot+shift))
	if same > m.periodic {
		m.period, m.periodic = shift, same
	}
	return same
}
