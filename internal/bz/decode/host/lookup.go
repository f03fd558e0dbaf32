package host

import (
	"io"

	"github.com/blocksort/blocksort/internal/bz/format"
)

// A lookup's entry has a code's length in its low lengthBits, and the symbol in the bits above.
const (
	lookupBits = 10
	// lengthBits is as many bits as the processor uses of a 64-bit shift's count, so an entry can be that count.
	lengthBits = 6
	lengthMask = 1<<lengthBits - 1

	// An entry of searchEntry or more has no symbol, and means that the code's limits must be searched. Its length is
	// the shortest that the code can have.
	searchEntry = format.MaxTableSymbols << lengthBits
)

// A lookup decodes one Huffman table. The next lookupBits of the input index an entry, which answers for most codes.
// Longer codes, invalid ones and the end-of-block symbol take a search, so the common path need not test for them.
type lookup struct {
	entries    [1 << lookupBits]uint16
	code       format.Code
	endOfBlock uint16
}

// init fills the entries from the first on, since canonical codes count up from zero in order of length.
func (t *lookup) init(lengths []byte) {
	t.code.Init(lengths)
	t.endOfBlock = uint16(len(lengths) - 1)
	filled := 0
	fillTo := func(end, entry int) {
		end = min(end, len(t.entries)) // an over-full table has more codes than fit
		fill(t.entries[filled:end], uint16(entry))
		filled = end
	}
	// A short code has all the entries whose indices start with it.
	for length := 1; length <= lookupBits; length++ {
		for _, symbol := range t.code.Symbols[t.code.First[length]:t.code.First[length+1]] {
			if symbol == t.endOfBlock {
				symbol = format.MaxTableSymbols // which makes it a searchEntry
			}
			fillTo(filled+1<<(lookupBits-length), int(symbol)<<lengthBits|length)
		}
	}
	// Long codes share entries. Each length gets the entries up to its limit, rounded up.
	const unindexedBits = format.MaxCodeLength - lookupBits
	for length := lookupBits + 1; length <= format.MaxCodeLength; length++ {
		fillTo(int(t.code.Limit[length]+1<<unindexedBits-1)>>unindexedBits, searchEntry|length)
	}
	// Any entries that remain match no code.
	fillTo(len(t.entries), searchEntry|format.MaxCodeLength)
}

// read fills symbols from the codes that start at bit, and returns how many it stored and the bit after them. If it
// stores fewer than len(symbols) without an error, it has read the end-of-block symbol, which it does not store.
func (t *lookup) read(symbols []uint16, data []byte, bit int) (n, next int, err error) {
	var window uint64
	reloadAt := bit - 1 // past this bit, window may hold less than a whole code
	for n := range symbols {
		if bit > reloadAt {
			window = format.Window(data, bit)
			reloadAt = bit + format.MaxBits - format.MaxCodeLength
		}
		entry := t.entries[window>>(64-lookupBits)]
		if entry >= searchEntry {
			symbol, length := t.code.Match(uint32(window >> (64 - format.MaxCodeLength)))
			if length == 0 {
				return n, 0, format.ErrNoSuchCode
			}
			if symbol == t.endOfBlock && bit+length <= 8*len(data) {
				return n, bit + length, nil
			}
			entry = symbol<<lengthBits | uint16(length)
		}
		window <<= entry & lengthMask
		bit += int(entry & lengthMask)
		if bit > 8*len(data) {
			return n, 0, io.ErrUnexpectedEOF
		}
		symbols[n] = entry >> lengthBits
	}
	return len(symbols), bit, nil
}

// fill sets every element of s to value. It stores the first elements eight at a time. After those, each copy doubles
// what is filled.
func fill[T any](s []T, value T) {
	const stored = 256
	first := s[:min(len(s), stored)]
	if len(first) >= 8 {
		eight := [8]T{value, value, value, value, value, value, value, value}
		for ; len(first) >= 8; first = first[8:] {
			*(*[8]T)(first) = eight
		}
	}
	for i := range first {
		first[i] = value
	}
	for done := stored; done < len(s); done *= 2 {
		copy(s[done:], s[:done])
	}
}
