package bwt

const (
	// networkEntries is how many entries the assembly sorts at once. It touches so many, however few it sorts, so every
	// array of entries has room for them after its end.
	networkEntries = 32
	fewEntriesGo   = 12
)

// sortByKey sorts entries by their keys. Those with equal keys end up in any order.
func (s *groupSorter) sortByKey(entries []uint64) {
	s.quicksort(entries, entries, s.scratch, 0)
}

// quicksort sorts the entries of src into dst. No key is less than that of `least`. Each partition moves the entries
// between src and spare, and dst is the same memory as one of those.
func (s *groupSorter) quicksort(dst, src, spare []uint64, least uint64) {
	for len(src) > fewEntries() {
		if !s.spend(len(src) * partitionCost) {
			return
		}
		var low int
		if pivot := choosePivot(src) &^ positionMask; pivot == least { // set aside the entries that have this key
			least += 1 << positionBits
			low = partition(spare, src, least)
			copy(dst, spare[:low])
		} else {
			low = partition(spare, src, pivot)
			s.quicksort(dst, spare[:low], src, least)
			least = pivot
		}
		dst, src, spare = dst[low:], spare[low:len(src)], src[low:]
	}
	sortFew(dst, src)
}

// choosePivot returns the median of three medians of three.
func choosePivot(entries []uint64) uint64 {
	median := func(a, b, c uint64) uint64 { return max(min(a, b), min(max(a, b), c)) }
	step := len(entries) / 9
	e := entries[step/2:]
	return median(
		median(e[0], e[3*step], e[6*step]),
		median(e[step], e[4*step], e[7*step]),
		median(e[2*step], e[5*step], e[8*step]))
}

// partitionGo copies src to dst, with the entries that are less than the pivot first, and returns their number.
func partitionGo(dst, src []uint64, pivot uint64) (low int) {
	for i, entry := range src {
		dst[low], dst[low+len(src)-1-i] = entry, entry // at both ends of the gap
		low += int(oneIf(entry < pivot))
	}
	return low
}

// sortFewGo sorts src into dst, which may be the same. It is an insertion sort in which no branch depends on an entry.
func sortFewGo(dst, src []uint64) {
	for i, carried := range src {
		for j, entry := range dst[:i] {
			dst[j], carried = min(entry, carried), max(entry, carried)
		}
		dst[i] = carried
	}
}
