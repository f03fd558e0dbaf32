//go:build !amd64 || purego

package bwt

func listBits(dst []uint32, words []uint64) { listBitsGo(dst, words) }

func placeEntries(entries []uint64, positions []uint32, data []byte, next *pairTable) {
	placeEntriesGo(entries, positions, data, next)
}

func fewEntries() int { return fewEntriesGo }

func sortFew(dst, src []uint64) { sortFewGo(dst, src) }

func partition(dst, src []uint64, pivot uint64) int { return partitionGo(dst, src, pivot) }

func commonLength(data []byte, a, b, most int) int { return commonLengthGo(data, a, b, most) }

func selectRows(selected *selection, rows []uint32, least, end int) int {
	return selectRowsGo(selected, rows, least, end)
}

func placeForward(rows, sources []uint32, data []byte, next *[byteValues]uint32) {
	placeForwardGo(rows, sources, data, next)
}

func placeBackward(rows, sources []uint32, data []byte, next *[byteValues]uint32) {
	placeBackwardGo(rows, sources, data, next)
}

func lastColumn(column []byte, rows []uint32, original uint32) int {
	return lastColumnGo(column, rows, original)
}
