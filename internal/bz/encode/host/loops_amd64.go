//go:build !purego

package host

import (
	"github.com/blocksort/blocksort/internal/bz/encode/host/assembly"
	"github.com/blocksort/blocksort/internal/bz/format"
)

// Each function here does what its twin with the suffix Go does. internal/generate has the source of the assembly.

func collapse(dst, data []byte) (written, read int) {
	if assembly.Enabled {
		written, read = collapseAsm(dst, data)
	}
	moreWritten, moreRead := collapseGo(dst[written:], data[read:])
	return written + moreWritten, read + moreRead
}

func findHeads(h *heads, chunk []byte, previous byte) (count int) {
	const vectorBytes = 32
	if assembly.Enabled && len(chunk)%vectorBytes == 0 {
		return findHeadsAsm(h.values[:], h.offsets[:], chunk, previous)
	}
	return findHeadsGo(h, chunk, previous)
}

func moveToFront(list *mtfList, data []byte) {
	const (
		batch      = 16
		worthwhile = 8 * batch // the fewest bytes that make up for inverting the list twice
		signBit    = 0x80
	)
	if assembly.Enabled && len(data) >= worthwhile {
		var indexOf [byteValues]byte
		for index, value := range list {
			indexOf[value] = byte(index) ^ signBit
		}
		moveToFrontAsm(&indexOf, data)
		for value, index := range &indexOf {
			list[index^signBit] = byte(value)
		}
		data = data[len(data)/batch*batch:]
	}
	moveToFrontGo(list, data)
}

func writeSymbols(symbols []uint16, indices []byte, offsets []uint16, lastHead int) (count int) {
	if assembly.Enabled {
		return writeSymbolsAsm(symbols, indices, offsets, lastHead, &digitsOf)
	}
	return writeSymbolsGo(symbols, indices, offsets, lastHead)
}

func countGroups(h *histogram, symbols []uint16, change int32) {
	if assembly.Enabled {
		countGroupsAsm(h, symbols, change)
	} else {
		countGroupsGo(h, symbols, change)
	}
}

func findPaths(steps []pathStep, symbols []uint16, costOf *[symbolSlots]costs) {
	if assembly.Enabled {
		findPathsAsm(steps, symbols[:len(steps)*format.GroupSize], costOf)
	} else {
		findPathsGo(steps, symbols, costOf)
	}
}

func packGroup(out []byte, bit uint, symbols *symbolGroup, table *codeTable) uint {
	if assembly.Enabled {
		return packGroupAsm(out, bit, symbols, table)
	}
	return packGroupGo(out, bit, symbols, table)
}

//go:noescape
func collapseAsm(dst, data []byte) (written, read int)

// findHeadsAsm takes a chunk of whole vectors.
//
//go:noescape
func findHeadsAsm(values []byte, offsets []uint16, chunk []byte, previous byte) (count int)

// moveToFrontAsm takes the whole batches of data. The indices have their sign bits flipped.
//
//go:noescape
func moveToFrontAsm(indexOf *[byteValues]byte, data []byte)

//go:noescape
func writeSymbolsAsm(symbols []uint16, indices []byte, offsets []uint16, lastHead int, digitsOf *[byteValues][8]uint16) (count int)

//go:noescape
func countGroupsAsm(counts *histogram, symbols []uint16, change int32)

//go:noescape
func findPathsAsm(steps []pathStep, symbols []uint16, costOf *[symbolSlots]costs)

//go:noescape
func packGroupAsm(out []byte, bit uint, symbols *symbolGroup, table *codeTable) uint
