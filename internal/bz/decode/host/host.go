// Package host decodes bzip2 blocks in Go.
//
// Trace runs the plain stages one after another, and keeps what each one made.
// They are the reference for the kernels, and for a Decoder, which does the same
// work in three fast passes:
//
//  1. Huffman codes become the links of the inverse BWT, with no symbols or
//     column stored in between (lookup.go, links.go).
//  2. Many lanes walk the links at once, so that their cache misses overlap (walk.go).
//  3. Byte runs are found a word at a time and expanded, and the CRC is checked (expand.go).
//
// On amd64 the inner loops are also in assembly, which the build tag purego leaves out.
package host

import (
	"errors"
	"io"

	"github.com/blocksort/blocksort/internal/bz/format"
)

// What can be wrong with a block, beyond its header.
const (
	errSelectors = format.Damage("the block has more symbols than its selectors cover")
	errCode      = format.Damage("the block holds bits that match no Huffman code")
	errLength    = format.Damage("the block is longer than the 900,000 bytes that the format allows")
	errOrigin    = format.Damage("the block's origin is past its end")
	errRunCount  = format.Damage("the block ends in a run of bytes that has no count")
	errCRC       = format.Damage("the block's bytes do not match its CRC")
)

// withinLimit runs read, which returns where the block at bit ends, on as much
// of data as a block may take.
func withinLimit(data []byte, bit int, read func(data []byte) (end int, err error)) (int, error) {
	limit := bit + 8*format.MaxCompressed
	end, err := read(data[:min(len(data), (limit+7)/8)])
	if end > limit || errors.Is(err, io.ErrUnexpectedEOF) && 8*len(data) >= limit {
		return 0, format.ErrCompressed
	}
	return end, err
}
