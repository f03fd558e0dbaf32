package bwt

import (
	"encoding/binary"
	"slices"
)

// An entry is a word that has a seed's position in its low bits, and above them a key by which it is sorted. The tag above
// the key makes it a normal floating-point number too, which is how the assembly compares it.
const (
	positionBits = 20
	positionMask = 1<<positionBits - 1
	keyBytes     = 5
	keyBits      = 8 * keyBytes
	tag          = 1 << 61
)

func entryOf(key uint64, position int) uint64 { return tag | key<<positionBits | uint64(position) }
func positionOf(entry uint64) int             { return int(entry & positionMask) }
func keyOf(entry uint64) uint64               { return (entry - tag) >> positionBits }
func sameKey(a, b uint64) bool                { return a^b <= positionMask }

// keyAt returns the key that holds the bytes at a position.
func keyAt(data []byte, position int) uint64 {
	return binary.BigEndian.Uint64(data[position:position+8]) >> (64 - keyBits)
}

// ties yields each stretch of two or more sorted entries that have the same key.
func ties(entries []uint64) func(yield func([]uint64) bool) {
	return func(yield func([]uint64) bool) {
		for start := 0; start+1 < len(entries); start++ {
			if !sameKey(entries[start], entries[start+1]) {
				continue
			}
			end := start + 2
			for end < len(entries) && sameKey(entries[start], entries[end]) {
				end++
			}
			if !yield(entries[start:end]) {
				return
			}
			start = end - 1
		}
	}
}

// A pairTable has an element for each value of a rotation's first two bytes.
type pairTable [1 << (8 * pairBytes)]uint32

const pairBytes = 2

// countPairs counts how many of the rotations at the positions start with each pair, and returns the greatest count.
func countPairs(counts *pairTable, positions []uint32, data []byte) (most int) {
	clear(counts[:])
	for _, position := range positions {
		counts[binary.BigEndian.Uint16(data[position:int(position)+pairBytes])]++
	}
	return int(slices.Max(counts[:]))
}

// placeEntriesGo puts the entry of each position at the next place for its pair. Its key has the bytes after the pair.
func placeEntriesGo(entries []uint64, positions []uint32, data []byte, next *pairTable) {
	for _, position := range positions {
		word := binary.BigEndian.Uint64(data[position : int(position)+8])
		pair := word >> (64 - 8*pairBytes)
		entries[next[pair]] = entryOf(word<<(8*pairBytes)>>(64-keyBits), int(position))
		next[pair]++
	}
}
