package device

import (
	"slices"

	"github.com/blocksort/blocksort/internal/gpu"
)

// findMagics searches the first `size` bytes of the input for blocks' magic numbers. It returns, in order, the
// positions of all that start before the bit `searched`. That bit is at or just past the input's end, unless the
// input has more than maxFound: then the search is repeated on half as much input until the positions fit.
func (b *batch) findMagics(size int64) (magics []uint32, searched int64, err error) {
	for vectors := int(gpu.DivideUp(size, vectorBytes)); ; vectors /= 2 {
		b.queue.Fill(b.found, 0, wordBytes, 0)
		b.queue.Run(b.program, "find_magic", gpu.Groups(gpu.DivideUp(vectors, magicGroupSize), magicGroupSize),
			b.input, vectors, b.found, maxFound)
		b.endStage(Scan, b.found)
		count := []uint32{0}
		if err := b.readBack(Scan, gpu.Bytes(count), b.found, 0); err != nil {
			return nil, 0, err
		}
		// Two magic numbers cannot start in one byte. This check bounds the loop: once the input is halved to maxFound
		// bytes, a count either fits or is impossible.
		searchedBytes := int64(vectors) * vectorBytes
		if int64(count[0]) > searchedBytes {
			return nil, 0, b.impossible(Scan, "%d magic numbers in %d bytes", count[0], searchedBytes)
		}
		if count[0] <= maxFound {
			magics, err := b.readMagics(int(count[0]), searchedBytes*8)
			return magics, searchedBytes * 8, err
		}
	}
}

// readMagics downloads and sorts the positions that find_magic has listed, which must be distinct bits before
// `searched`.
func (b *batch) readMagics(count int, searched int64) ([]uint32, error) {
	magics := make([]uint32, count)
	if err := b.readBack(Scan, gpu.Bytes(magics), b.found, wordBytes); err != nil {
		return nil, err
	}
	slices.Sort(magics)
	for i, bit := range magics {
		if int64(bit) >= searched {
			return nil, b.impossible(Scan, "a magic number at bit %d of %d", bit, searched)
		}
		if i > 0 && bit == magics[i-1] {
			return nil, b.impossible(Scan, "two magic numbers at bit %d", bit)
		}
	}
	return magics, nil
}
