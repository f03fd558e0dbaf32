// Package repeat makes a large bzip2 stream out of a small file's blocks, so that a benchmark has real data of any size.
package repeat

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"sync"

	"github.com/blocksort/blocksort/internal/bz/decode/host"
	"github.com/blocksort/blocksort/internal/bz/format"
)

// maxResult bounds the compressed size of what Blocks makes, so that a tiny file cannot ask for all memory.
const maxResult = min(32<<30, math.MaxInt/8)

// An extent is a block's place in a file, and what it decodes to.
type extent struct {
	start, end int // in bits
	crc        uint32
	size       int64
}

// Blocks returns a valid stream that decodes to at least size bytes, and exactly how many it decodes to. The stream
// repeats the file's blocks. If there are several it leaves out the last, which is shorter than the others. A file of
// several streams is repeated whole.
func Blocks(file []byte, size int64) (stream []byte, decoded int64, err error) {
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
	var decodedOnce int64
	for _, b := range blocks {
		decodedOnce += b.size
	}
	times := max(size-1, 0)/decodedOnce + 1
	if times > maxResult/int64(len(file)) {
		return nil, 0, fmt.Errorf("the file is too small to repeat up to %d bytes", size)
	}
	if streams > 1 {
		return concatenate(nil, file, int(times), nil), times * decodedOnce, nil
	}
	stream, decoded = oneStream(file, blocks, max(size, 1))
	return stream, decoded, nil
}

// oneStream makes a stream that takes the blocks in turn until it decodes to at least size bytes.
func oneStream(file []byte, blocks []extent, size int64) (stream []byte, decoded int64) {
	var crc uint32
	count := 0
	for ; decoded < size; count++ {
		b := blocks[count%len(blocks)]
		crc = format.CombineCRC(crc, b.crc)
		decoded += b.size
	}
	// Blocks are not aligned to bytes, but eight copies of them are. So only one such period has to be shifted into
	// place, and the rest are copies of its bytes.
	period := 8 * len(blocks)
	var head, middle, tail format.BitWriter
	head.BeginStream(format.StreamLevel(file))
	if count >= period {
		copyBlocks(&middle, file, blocks, period)
	}
	copyBlocks(&tail, file, blocks, count%period)
	tail.EndStream(crc)
	return concatenate(head.Bytes(), middle.Bytes(), count/period, tail.Bytes()), decoded
}

// copyBlocks writes count blocks, starting again at the first whenever it has written the last.
func copyBlocks(w *format.BitWriter, file []byte, blocks []extent, count int) {
	w.Grow((count/len(blocks) + 1) * len(file))
	for i := range count {
		b := blocks[i%len(blocks)]
		w.CopyBits(file, b.start, b.end-b.start)
	}
}

// concatenate returns head, then middle so many times, then tail. It copies on every core, because most of the time
// goes on page faults in the new memory.
func concatenate(head, middle []byte, times int, tail []byte) []byte {
	all := make([]byte, len(head)+times*len(middle)+len(tail))
	copy(all, head)
	copy(all[len(all)-len(tail):], tail)
	var copying sync.WaitGroup
	threads := runtime.GOMAXPROCS(0)
	for thread := range threads {
		copying.Go(func() {
			for i := times * thread / threads; i < times*(thread+1)/threads; i++ {
				copy(all[len(head)+i*len(middle):], middle)
			}
		})
	}
	copying.Wait()
	return all
}

// findBlocks lists the blocks of all the file's streams. It has to decode them, since a magic number can also occur
// inside a block.
func findBlocks(file []byte) (blocks []extent, streams int, err error) {
	var decoder host.Decoder
	var block host.Decoded
	for bit := 0; bit < 8*len(file) || streams == 0; streams++ {
		level := format.StreamLevel(file[bit/8:])
		if level == 0 {
			return nil, 0, fmt.Errorf("no bzip2 stream starts at byte %d", bit/8)
		}
		bit += 8 * format.StreamHeaderBytes
		var crc uint32
		for format.Bits(file, bit, format.MagicBits) == format.BlockMagic {
			if err := decoder.Decode(file, bit, &block); err != nil {
				return nil, 0, fmt.Errorf("block at byte %d: %w", bit/8, err)
			}
			if block.Length > level*format.LevelBytes {
				return nil, 0, fmt.Errorf("block at byte %d is too long for level %d", bit/8, level)
			}
			blocks = append(blocks, extent{start: bit, end: block.End, crc: block.CRC, size: int64(block.Size)})
			crc = format.CombineCRC(crc, block.CRC)
			bit = block.End
		}
		end := bit + format.MagicBits + format.CRCBits
		if end > 8*len(file) || format.Bits(file, bit, format.MagicBits) != format.EndMagic ||
			format.Bits(file, bit+format.MagicBits, format.CRCBits) != uint64(crc) {
			return nil, 0, fmt.Errorf("the stream is damaged or cut short at byte %d", bit/8)
		}
		bit = (end + 7) / 8 * 8
	}
	return blocks, streams, nil
}
