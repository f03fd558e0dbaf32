package host

import (
	"io"

	"github.com/blocksort/blocksort/internal/bz/format"
)

// An entry of a lookup is symbol<<lengthBits | length.
const (
	lookupBits = 10
	lengthBits = 6 // as many as a 64-bit shift heeds, so an entry serves as its count
	lengthMask = 1<<lengthBits - 1

	// An entry from searchEntry up names no symbol. Its length is where a search
	// of the code's limits may start.
	searchEntry = format.MaxAlphabet << lengthBits
)

// A lookup decodes most of a Huffman code by the next lookupBits bits. It
// searches for long codes, and for the end of the block.
type lookup struct {
	entries    [1 << lookupBits]uint16
	code       format.Code
	endOfBlock uint16
}

func (t *lookup) init(lengths []byte) {
	const unseen = format.MaxCodeLength - lookupBits
	t.code.Init(lengths)
	t.endOfBlock = uint16(len(lengths) - 1)
	free := t.entries[:]
	take := func(n, entry int) {
		n = min(n, len(free))
		fill(free[:n], uint16(entry))
		free = free[n:]
	}
	for length := 1; length <= lookupBits; length++ {
		for _, symbol := range t.code.Symbols[t.code.First[length]:t.code.First[length+1]] {
			if symbol == t.endOfBlock {
				symbol = format.MaxAlphabet
			}
			take(1<<(lookupBits-length), int(symbol)<<lengthBits|length)
		}
	}
	for length := lookupBits + 1; length <= format.MaxCodeLength; length++ {
		end := int(t.code.Limit[length]+1<<unseen-1) >> unseen
		take(end-(len(t.entries)-len(free)), searchEntry|length)
	}
	take(len(free), searchEntry|format.MaxCodeLength)
}

// read decodes symbols from bit on, and returns how many it stored and the bit
// after them. Short of an error, it stores fewer than would fill symbols only
// when it has read the end-of-block symbol.
func (t *lookup) read(symbols []uint16, data []byte, bit int) (n, next int, err error) {
	var window uint64
	reloadAt := bit - 1 // past this bit, window may hold less than a whole code
	for n := range symbols {
		if bit > reloadAt {
			window, reloadAt = format.Window(data, bit), bit+format.MaxBits-format.MaxCodeLength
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
		if bit += int(entry & lengthMask); bit > 8*len(data) {
			return n, 0, io.ErrUnexpectedEOF
		}
		symbols[n] = entry >> lengthBits
	}
	return len(symbols), bit, nil
}

// fill sets every element of s to value.
func fill[T any](s []T, value T) {
	const few = 16
	for i := range s[:min(len(s), few)] {
		s[i] = value
	}
	for done := few; done < len(s); done *= 2 {
		copy(s[done:], s[:done])
	}
}
