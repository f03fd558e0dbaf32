package verify

import (
	"math/bits"

	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/gpu"
)

const streamHeaderBits = 32

// A writtenStream is a Writer's destination. It keeps the bytes until they have been compared.
type writtenStream struct {
	level  int
	bytes  streamCopy
	header string
	taken  int64 // the bits of the blocks that have been compared
	crc    uint32
}

func (s *writtenStream) Write(p []byte) (int, error) {
	s.header += string(p[:min(len(p), streamHeaderBits/8-len(s.header))])
	s.bytes.append(p)
	return len(p), nil
}

// next returns the bit at which the next block, or the stream's end, must start.
func (s *writtenStream) next() int64 { return streamHeaderBits + s.taken }

// size returns how many bytes have been compared.
func (s *writtenStream) size() int64 { return gpu.DivideUp(s.next(), 8) }

// holds reports whether so many bits have been written that have not been compared.
func (s *writtenStream) holds(count int) bool { return s.next()+int64(count) <= 8*s.bytes.end }

// takeBlock moves past a block and returns -1, if the stream goes on with its bits. If not, it returns the first byte of
// the block that differs or is missing.
func (s *writtenStream) takeBlock(want format.BitString) (difference int64) {
	start := s.next()
	end := min(start+int64(want.Bits), 8*s.bytes.end)
	if end <= start {
		return 0
	}
	var got format.BitWriter
	got.CopyBits(s.bytes.copy(start/8, gpu.DivideUp(end, 8)), int(start%8), int(end-start))
	if same := commonPrefix(got.Bytes(), want.Data); same < len(want.Data) || got.Len() < want.Bits {
		return int64(min(same, len(want.Data)-1))
	}
	blockCRC, _ := s.bytes.number(start+magicBits, crcBits)
	s.crc = bits.RotateLeft32(s.crc, 1) ^ uint32(blockCRC)
	s.taken += int64(want.Bits)
	s.bytes.dropBefore(s.next() / 8)
	return -1
}

// endsProperly reports whether the stream has the right header, and nothing after the blocks but the right end. If so, it
// moves past that end.
func (s *writtenStream) endsProperly() bool {
	end := s.next() + magicBits + crcBits
	padding := -end & 7
	magic, _ := s.bytes.number(s.next(), magicBits)
	paddedCRC, _ := s.bytes.number(end-crcBits, crcBits+padding)
	if s.header != "BZh"+string(levelDigit(s.level)) || magic != endMagic || paddedCRC != uint64(s.crc)<<padding ||
		end+padding != 8*s.bytes.end {
		return false
	}
	s.taken += magicBits + crcBits
	return true
}
