package synth

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"runtime"
	"sync"

	"github.com/blocksort/blocksort/internal/bz/decode/host"
	"github.com/blocksort/blocksort/internal/bz/format"
)

// maxRepeated bounds what Repeat makes, so that a tiny file cannot ask for all memory.
const maxRepeated = min(32<<30, math.MaxInt/8)

// A span is a block in a file.
type span struct {
	start, end int // in bits
	crc        uint32
	size       int64
}

// Repeat returns a valid stream that decodes to at least size bytes, and how
// many that is. It is made of file's blocks, over and over, less the last and
// shorter one if there are several. A file of several streams is repeated whole.
func Repeat(file []byte, size int64) (stream []byte, decoded int64, err error) {
	blocks, streams, err := findBlocks(file)
	if err != nil {
		return nil, 0, err
	}
	if len(blocks) == 0 {
		return nil, 0, errors.New("the file has no block to repeat")
	}
	if streams == 1 && len(blocks) > 1 {
		blocks = blocks[:len(blocks)-1]
	}
	var round int64
	for _, b := range blocks {
		round += b.size
	}
	rounds := max(size-1, 0)/round + 1
	if rounds > maxRepeated/int64(len(file)) {
		return nil, 0, fmt.Errorf("the file is too small to repeat up to %d bytes", size)
	}
	if streams > 1 {
		return tile(nil, file, int(rounds), nil), rounds * round, nil
	}
	var head, middle, tail Stream
	count := 0
	for ; decoded < max(size, 1); count++ {
		b := blocks[count%len(blocks)]
		tail.CRC = format.CombineCRC(tail.CRC, b.crc)
		decoded += b.size
	}
	period := 8 * len(blocks) // so many blocks take a whole number of bytes
	if count >= period {
		middle.copyBlocks(file, blocks, period)
	}
	tail.copyBlocks(file, blocks, count%period)
	return tile(head.Begin(levelOf(file)).Bytes(), middle.Bytes(), count/period, tail.End().Bytes()), decoded, nil
}

// copyBlocks writes count blocks of file, going round and round them.
func (s *Stream) copyBlocks(file []byte, blocks []span, count int) {
	s.Grow((count/len(blocks) + 1) * len(file))
	for i := range count {
		b := blocks[i%len(blocks)]
		s.CopyBits(file, b.start, b.end-b.start)
	}
}

// tile returns head, middle so many times, and tail. Most of the time goes on
// the first touch of new memory, which every core can share.
func tile(head, middle []byte, times int, tail []byte) []byte {
	all := make([]byte, len(head)+times*len(middle)+len(tail))
	copy(all, head)
	copy(all[len(all)-len(tail):], tail)
	var group sync.WaitGroup
	workers := runtime.GOMAXPROCS(0)
	for worker := range workers {
		group.Go(func() {
			for i := times * worker / workers; i < times*(worker+1)/workers; i++ {
				copy(all[len(head)+i*len(middle):], middle)
			}
		})
	}
	group.Wait()
	return all
}

// findBlocks decodes all of file, because a magic number proves nothing.
func findBlocks(file []byte) (blocks []span, streams int, err error) {
	var decoder host.Decoder
	var block host.Decoded
	for bit := 0; bit < 8*len(file) || streams == 0; streams++ {
		level := levelOf(file[bit/8:])
		if level == 0 {
			return nil, 0, fmt.Errorf("no bzip2 stream starts at byte %d", bit/8)
		}
		var crc uint32
		for bit += 8 * (len(format.Signature) + 1); format.Bits(file, bit, format.MagicBits) == format.BlockMagic; bit = block.End {
			if err := decoder.Decode(file, bit, &block); err != nil {
				return nil, 0, fmt.Errorf("block at byte %d: %w", bit/8, err)
			}
			if block.Length > level*format.LevelBytes {
				return nil, 0, fmt.Errorf("block at byte %d is too long for level %d", bit/8, level)
			}
			blocks = append(blocks, span{bit, block.End, block.CRC, int64(block.Size)})
			crc = format.CombineCRC(crc, block.CRC)
		}
		end := bit + format.MagicBits + format.CRCBits
		if end > 8*len(file) || format.Bits(file, bit, format.MagicBits) != format.EndMagic ||
			format.Bits(file, bit+format.MagicBits, format.CRCBits) != uint64(crc) {
			return nil, 0, fmt.Errorf("the stream is damaged or cut short at byte %d", bit/8)
		}
		bit = (end + 7) &^ 7
	}
	return blocks, streams, nil
}

// levelOf returns the level of the stream that data opens with, or 0 if there is none.
func levelOf(data []byte) int {
	rest, ok := bytes.CutPrefix(data, []byte(format.Signature))
	if !ok || len(rest) == 0 || rest[0] < '1' || rest[0] > '9' {
		return 0
	}
	return int(rest[0] - '0')
}
