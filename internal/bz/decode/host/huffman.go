package host

import (
	"io"

	"github.com/blocksort/blocksort/internal/bz/format"
)

// readSymbols decodes the symbols that follow h, up to the end-of-block symbol,
// and returns the bit after that. An error comes with the symbols before the fault.
func readSymbols(data []byte, h *format.Header) (symbols []uint16, end int, err error) {
	var codes [format.MaxTables]format.Code
	for t, lengths := range h.Lengths {
		codes[t].Init(lengths)
	}
	endOfBlock := uint16(len(h.Alphabet) + 1)
	bit := h.DataBit
	for _, table := range h.Selectors {
		for range format.GroupSize {
			symbol, length := codes[table].Match(uint32(format.Bits(data, bit, format.MaxCodeLength)))
			bit += length
			switch {
			case length == 0:
				// Codes count up from zero, so no other bits past the end would match either.
				return symbols, 0, errCode
			case bit > 8*len(data):
				return symbols, 0, io.ErrUnexpectedEOF
			case symbol == endOfBlock:
				return symbols, bit, nil
			}
			symbols = append(symbols, symbol)
		}
	}
	return symbols, 0, errSelectors
}
