//go:build !purego

package bwt

import (
	"slices"

	"github.com/blocksort/blocksort/internal/bz/encode/host/assembly"
)

// Each function here does what its twin with the suffix Go does. internal/generate has the source of the assembly.
// Where that reaches past a slice, a bounds check before the call shows that the memory is there.

const vectorBytes = 32

func listBits(dst []uint32, words []uint64) {
	if assembly.Enabled {
		_ = dst[:len(dst)+vectorBytes/4]
		listBitsAsm(dst, words)
	} else {
		listBitsGo(dst, words)
	}
}

func placeEntries(entries []uint64, positions []uint32, data []byte, next *pairTable) {
	if assembly.Enabled {
		placeEntriesAsm(entries, positions, data, next)
	} else {
		placeEntriesGo(entries, positions, data, next)
	}
}

func fewEntries() int {
	if assembly.Enabled {
		return networkEntries
	}
	return fewEntriesGo
}

func sortFew(dst, src []uint64) {
	if assembly.Enabled {
		_, _ = dst[:networkEntries], src[:networkEntries]
		sortFewAsm(dst, src)
	} else {
		sortFewGo(dst, src)
	}
}

func partition(dst, src []uint64, pivot uint64) (low int) {
	if assembly.Enabled {
		return partitionAsm(dst[:len(src)], src, pivot)
	}
	return partitionGo(dst, src, pivot)
}

func commonLength(data []byte, a, b, most int) int {
	if assembly.Enabled {
		_ = data[max(a, b)+most+2*vectorBytes]
		return commonLengthAsm(&data[a], &data[b], most)
	}
	return commonLengthGo(data, a, b, most)
}

func selectRows(selected *selection, rows []uint32, least, end int) (count int) {
	if assembly.Enabled {
		_ = rows[:len(rows)+vectorBytes/4]
		return selectRowsAsm(selected[:], rows, least, end)
	}
	return selectRowsGo(selected, rows, least, end)
}

func placeForward(rows, sources []uint32, data []byte, next *[byteValues]uint32) {
	if assembly.Enabled {
		placeForwardAsm(rows, sources, data, next)
	} else {
		placeForwardGo(rows, sources, data, next)
	}
}

func placeBackward(rows, sources []uint32, data []byte, next *[byteValues]uint32) {
	if assembly.Enabled {
		placeBackwardAsm(rows, sources, data, next)
	} else {
		placeBackwardGo(rows, sources, data, next)
	}
}

func lastColumn(column []byte, rows []uint32, original uint32) (origin int) {
	if !assembly.Enabled {
		return lastColumnGo(column, rows, original)
	}
	whole := len(column) / vectorBytes * vectorBytes
	lastColumnGo(column[whole:], rows[whole:], original)
	near := lastColumnAsm(column[:whole], rows, uint64(original))
	return near + slices.Index(rows[near:], original)
}

// listBitsAsm writes up to a vector past dst.
//
//go:noescape
func listBitsAsm(dst []uint32, words []uint64)

//go:noescape
func placeEntriesAsm(entries []uint64, positions []uint32, data []byte, next *pairTable)

// sortFewAsm reads networkEntries of both slices, and writes back those of dst that are past the sorted ones.
//
//go:noescape
func sortFewAsm(dst, src []uint64)

// partitionAsm takes at least eight entries.
//
//go:noescape
func partitionAsm(dst, src []uint64, pivot uint64) (low int)

// commonLengthAsm reads up to 64 bytes past the most.
//
//go:noescape
func commonLengthAsm(a, b *byte, most int) int

// selectRowsAsm reads up to a vector past the rows.
//
//go:noescape
func selectRowsAsm(selected, rows []uint32, least, end int) (count int)

//go:noescape
func placeForwardAsm(rows, sources []uint32, data []byte, next *[byteValues]uint32)

//go:noescape
func placeBackwardAsm(rows, sources []uint32, data []byte, next *[byteValues]uint32)

// lastColumnAsm takes a column of whole vectors. It returns a row that is shortly before the original one, or else 0.
//
//go:noescape
func lastColumnAsm(column []byte, rows []uint32, original uint64) (near int)
