package host

import (
	"encoding/binary"
	"math/bits"

	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/bz/reference"
)

// A Block is a stretch of a stream's input, ready for an Encoder.
type Block struct {
	Text []byte // the input after its byte runs are collapsed
	Size int    // of the input, in bytes
	CRC  uint32 // of the input
}

// A Cutter makes blocks of a stream's input, with the cuts of reference.NextCut. It keeps none of the input itself.
type Cutter struct {
	spacing  int   // between the boundaries of blocks
	overhang int   // with which the open block started
	open     Block // its text lacks the last piece
	last     piece // may still grow; its length is 0 if there is none
}

type piece struct {
	value  byte
	length int
}

// mostPieceText is the most bytes of text that stand for one piece.
const mostPieceText = format.RunThreshold + 1

// NewCutter returns a Cutter for input that starts at a block's start. The overhang is 0 at the start of a stream.
func NewCutter(level, overhang int) *Cutter {
	return &Cutter{spacing: reference.CutSpacing(level), overhang: overhang}
}

// Size returns how many bytes of input the open block has taken.
func (c *Cutter) Size() int { return c.open.Size }

// Overhang returns the overhang with which the open block started.
func (c *Cutter) Overhang() int { return c.overhang }

// Add puts data[:used] in the open block. That is all of data, unless the block is full and must be taken first. Only
// the next byte may show that a block's last piece has ended, so used can be 0.
func (c *Cutter) Add(data []byte) (used int, full bool) {
	boundary := c.spacing - c.overhang
	c.reserve(len(data))
	for used < len(data) && len(c.open.Text) < boundary {
		if c.last.length == 0 {
			text := c.open.Text
			written, read := collapse(text[len(text):min(cap(text), boundary-1)], data[used:])
			c.open.Text = text[:len(text)+written]
			used += read
			c.last.value = data[used]
		}
		more := countLeading(data[used:], c.last.value, reference.LongestPiece-c.last.length)
		c.last.length += more
		used += more
		if used < len(data) {
			c.endPiece()
		}
	}
	c.open.Size += used
	c.open.CRC = format.UpdateCRC(c.open.CRC, data[:used])
	return used, len(c.open.Text) >= boundary
}

// Take returns the open block, and opens the next, whose text reuses the memory of spare. If the block was not full, it
// is the last of its stream, and the next block starts another. A block with no input has the size 0.
func (c *Cutter) Take(spare []byte) Block {
	c.overhang = max(0, c.overhang+len(c.open.Text)-c.spacing)
	c.endPiece()
	block := c.open
	c.open = Block{Text: spare[:0]}
	return block
}

// reserve makes room in the text for what so many more bytes of input can become.
func (c *Cutter) reserve(size int) {
	text := c.open.Text
	most := c.spacing + mostPieceText
	size = min(size, most)
	if need := min(len(text)+size+size/format.RunThreshold+2*mostPieceText, most); need > cap(text) {
		c.open.Text = append(make([]byte, 0, min(max(need, 2*cap(text)), most)), text...)
	}
}

// endPiece moves the last piece to the text.
func (c *Cutter) endPiece() {
	for range min(c.last.length, format.RunThreshold) {
		c.open.Text = append(c.open.Text, c.last.value)
	}
	if c.last.length >= format.RunThreshold {
		c.open.Text = append(c.open.Text, byte(c.last.length-format.RunThreshold))
	}
	c.last.length = 0
}

// For arithmetic on the eight bytes of a word at once.
const (
	wordBytes = 8
	lowBits   = 0x0101010101010101
	highBits  = 0x8080808080808080
)

// firstZeroByte returns the index of the lowest byte of a word that is zero, or wordBytes if none is.
func firstZeroByte(word uint64) int {
	return bits.TrailingZeros64((word-lowBits)&^word&highBits) >> 3
}

// collapseGo writes the text of data, which starts at a piece's start, to dst. It stops a little before the end of either,
// and never inside a piece that needs a count. It always leaves some of the data.
func collapseGo(dst, data []byte) (written, read int) {
	const window = 2 * wordBytes
	le := binary.LittleEndian
	for written+window <= len(dst) && read+window <= len(data) {
		from := (*[window]byte)(data[read:])
		word := le.Uint64(from[:])
		le.PutUint64(dst[written:], word)
		// A byte of this is zero where four equal bytes start.
		unequal := (word ^ le.Uint64(from[1:])) | (word ^ le.Uint64(from[2:])) | (word ^ le.Uint64(from[3:]))
		before := firstZeroByte(unequal)
		if before == wordBytes {
			written += wordBytes
			read += wordBytes
			continue
		}
		written += before
		read += before
		length := countLeading(data[read:], data[read], reference.LongestPiece)
		if read+length == len(data) {
			break
		}
		le.PutUint32(dst[written:], le.Uint32(data[read:]))
		dst[written+format.RunThreshold] = byte(length - format.RunThreshold)
		written += mostPieceText
		read += length
	}
	return written, read
}

// countLeading returns how many bytes at the start of data have the value, up to `most`.
func countLeading(data []byte, value byte, most int) (count int) {
	data = data[:min(len(data), most)]
	for ; count+wordBytes <= len(data); count += wordBytes {
		if unequal := binary.LittleEndian.Uint64(data[count:]) ^ uint64(value)*lowBits; unequal != 0 {
			return count + bits.TrailingZeros64(unequal)>>3
		}
	}
	for count < len(data) && data[count] == value {
		count++
	}
	return count
}
