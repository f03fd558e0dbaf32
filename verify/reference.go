package verify

import (
	"bytes"
	"hash/crc32"
	"io"
	"math/bits"

	dsnet "github.com/dsnet/compress/bzip2"

	"github.com/blocksort/blocksort/internal/bz/format"
)

// An excerpt is the input between two bits, of which the first starts a block.
type excerpt struct {
	data       []byte // from the byte that holds start
	start, end int64
	level      byte // the digit in its stream's header
	storedCRC  uint32
}

// stream returns the excerpt as a stream of its own. A mistake in format.Wrap could only make dsnet refuse it.
func (e excerpt) stream() []byte {
	first := int(e.start % 8)
	stream := format.Wrap(e.data, first, first+int(e.end-e.start))
	stream[len("BZh")] = e.level
	return stream
}

// A reference is dsnet's decoder, with memory that is reused for each block.
type reference struct {
	reader dsnet.Reader
	buffer [32 << 10]byte
}

// A comparison is the result of decoding a block with dsnet, and comparing that with the decoder's output.
type comparison struct {
	good       bool  // the block decodes, passes its CRC, and ends where the excerpt does
	difference int64 // the first offset at which the two outputs differ, or -1
}

func (r *reference) compare(block excerpt, output []byte) comparison {
	_ = r.reader.Reset(bytes.NewReader(block.stream())) // it cannot fail
	difference := int64(-1)
	for at := 0; ; {
		n, err := r.read()
		if rest := output[min(at, len(output)):]; difference < 0 && !bytes.HasPrefix(rest, r.buffer[:n]) {
			difference = int64(at + commonPrefix(rest, r.buffer[:n]))
		}
		at += n
		if err != nil {
			if difference < 0 && at < len(output) {
				difference = int64(at)
			}
			return comparison{err == io.EOF, difference}
		}
	}
}

// read turns a panic of dsnet's into an error, since the block may be damaged.
func (r *reference) read() (n int, err error) {
	defer func() {
		if recover() != nil {
			r.reader, n, err = dsnet.Reader{}, 0, format.Damage("dsnet panicked")
		}
	}()
	return r.reader.Read(r.buffer[:])
}

// findEnd returns the block at the start of the excerpt, if dsnet finds a good one. dsnet only tells in which byte
// the block ends, so each of the eight bits is tried as the end until the block makes a good stream.
func (r *reference) findEnd(e excerpt) (block excerpt, ok bool) {
	_ = r.reader.Reset(bytes.NewReader(e.stream())) // it cannot fail
	if n, _ := r.read(); n == 0 {
		return excerpt{}, false
	}
	last := e.start + 8*(r.reader.InputOffset-int64(len("BZh9")))
	block = e
	for block.end = min(last, e.end); block.end > last-8; block.end-- {
		if r.compare(block, nil).good {
			return block, true
		}
	}
	return excerpt{}, false
}

func commonPrefix(a, b []byte) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

// plainCRC is bzip2's CRC, which is that of package crc32 with all bits in the opposite order.
func plainCRC(data []byte) uint32 {
	crc := ^uint32(0)
	for _, b := range data {
		crc = crc>>8 ^ crc32.IEEETable[byte(crc)^bits.Reverse8(b)]
	}
	return bits.Reverse32(^crc)
}
