package reference

import (
	"io"
	"slices"

	"github.com/blocksort/blocksort/internal/bz/format"
)

// WriteSymbols writes the symbols and then the end-of-block symbol, each symbol group in the table that its selector
// names. So that tests can write damaged blocks, a symbol group with no selector uses table 0, and a selector that is
// too large wraps round.
func WriteSymbols(w *format.BitWriter, h *format.Header, symbols []uint16) {
	codes := make([][]uint64, len(h.Lengths))
	for t, lengths := range h.Lengths {
		codes[t] = canonicalCodes(lengths)
	}
	for g, group := range symbolGroups(h, symbols) {
		table := 0
		if g < len(h.Selectors) {
			table = int(h.Selectors[g]) % len(codes)
		}
		for _, symbol := range group {
			w.WriteBits(codes[table][symbol], int(h.Lengths[table][symbol]))
		}
	}
}

// ReadSymbols undoes WriteSymbols, from the bit h.DataBit on. It also returns the bit after the end-of-block symbol.
// An error comes with the symbols that were read before it.
func ReadSymbols(data []byte, h *format.Header) (symbols []uint16, end int, err error) {
	var codes [format.MaxTables]format.Code
	for t, lengths := range h.Lengths {
		codes[t].Init(lengths)
	}
	bit := h.DataBit
	for _, table := range h.Selectors {
		for range format.GroupSize {
			symbol, length := codes[table].Match(uint32(format.Bits(data, bit, format.MaxCodeLength)))
			bit += length
			switch {
			case length == 0:
				// This is damage even if data ends here. Bits past the end read as zeros, and the unused codes are
				// the highest, so no other bits in their place would match either.
				return symbols, 0, format.ErrNoSuchCode
			case bit > 8*len(data):
				return symbols, 0, io.ErrUnexpectedEOF
			case symbol == h.EndOfBlock():
				return symbols, bit, nil
			}
			symbols = append(symbols, symbol)
		}
	}
	return symbols, 0, format.ErrTooFewSelectors
}

// symbolGroups appends the end-of-block symbol to a copy of the symbols, and cuts that into symbol groups.
func symbolGroups(h *format.Header, symbols []uint16) [][]uint16 {
	all := append(slices.Clip(symbols), h.EndOfBlock())
	return slices.Collect(slices.Chunk(all, format.GroupSize))
}

// canonicalCodes returns each symbol's code, as format.Code defines them. In an over-full table the last codes to be
// given out do not fit their lengths.
func canonicalCodes(lengths []byte) []uint64 {
	codes := make([]uint64, len(lengths))
	longest := int(slices.Max(lengths))
	next := uint64(0)
	for length := 1; length <= longest; length++ {
		next <<= 1
		for symbol := range lengths {
			if int(lengths[symbol]) == length {
				codes[symbol] = next
				next++
			}
		}
	}
	return codes
}
