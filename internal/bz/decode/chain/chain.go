// Package chain follows the real blocks of a bzip2 file.
//
// A magic number can turn up anywhere by chance, so finding one proves nothing. A block is real only if it starts
// exactly where a stream's header or the previous real block ends. A [Chain] keeps that position. It reads the headers
// and ends of streams itself and checks each stream's CRC, but it must be told where a block ends. It does no I/O, and is
// for one goroutine.
package chain

import (
	"encoding/binary"
	"io"

	"github.com/blocksort/blocksort/internal/bz/format"
)

// A Position is a place on the chain, with all that is needed to decode from there. The zero Position is a file's start.
type Position struct {
	Bit                     int64
	Output, Blocks, Streams int64 // how many bytes of output, blocks and streams come before it

	Level     int    // of the stream that it is in, or 0 between streams
	StreamCRC uint32 // of that stream's blocks so far
	Unchecked bool   // the stream's earlier blocks are unknown, so its CRC cannot be checked
}

// Rules are the caller's choices about how a file starts and ends.
type Rules struct {
	Resumed        bool // the first Position is a checkpoint, so a block is known to start there
	SingleStream   bool // end after the first stream
	IgnoreTrailing bool // end with io.EOF where ErrTrailingData would be
}

// Input is the part of the file that has been read.
type Input interface {
	// Extent returns the offset just past the last byte, and why no more will come, or nil if more may.
	Extent() (size int64, end error)
	// Bits returns the n bits that start at a bit, with zeros for those past the last byte.
	Bits(bit int64, n int) uint64
}

// A Chain is the position up to which a file is known to be good.
type Chain struct {
	Position
	rules Rules
	start Position
}

// New returns a Chain that starts at a position.
func New(start Position, rules Rules) Chain { return Chain{start, rules, start} }

// ToBlock moves past the ends and headers of streams until the Chain stands at a block's magic number, and then returns
// 0 and nil. If the input runs out first, it returns the size that the input must reach before the next call. An error
// is the end of the chain, and io.EOF is the good end.
func (c *Chain) ToBlock(in Input) (need int64, err error) {
	for need == 0 && err == nil {
		if c.Level == 0 {
			need, err = c.beginStream(in)
			continue
		}
		var magic uint64
		magic, need, err = c.readMagic(in)
		switch magic {
		case format.BlockMagic:
			return 0, nil
		case format.EndMagic:
			need, err = c.endStream(in)
		}
	}
	return need, err
}

// CheckLength refuses the block at the Chain's position if its length, before byte runs are expanded, is more than
// its stream's level allows.
func (c *Chain) CheckLength(length int) error {
	if most := c.Level * format.LevelBytes; length > most {
		return c.Damage("the block has %d bytes, and its stream's level allows %d", length, most)
	}
	return nil
}

// Pass moves past the block at the Chain's position, which ends at the bit `end` and has `size` bytes of output.
func (c *Chain) Pass(end int64, size int, crc uint32) {
	c.Bit = end
	c.Output += int64(size)
	c.Blocks++
	c.StreamCRC = format.CombineCRC(c.StreamCRC, crc)
}

// available returns how many of the next n bits the input has. If it has fewer and may still grow, need is the size
// at which it will have them all.
func (c *Chain) available(in Input, n int) (bits int, need int64) {
	size, end := in.Extent()
	bits = int(max(min(size*8-c.Bit, int64(n)), 0))
	if bits < n && end == nil {
		need = (c.Bit + int64(n) + 7) / 8
	}
	return bits, need
}

func (c *Chain) beginStream(in Input) (need int64, err error) {
	const headerBits = 8 * format.StreamHeaderBytes
	first := c.Streams == 0
	if !first && c.rules.SingleStream {
		return 0, io.EOF
	}
	bits, need := c.available(in, headerBits)
	if need > 0 {
		return need, nil
	}
	var buffer [format.StreamHeaderBytes]byte
	binary.BigEndian.PutUint32(buffer[:], uint32(in.Bits(c.Bit, headerBits)))
	header := buffer[:bits/8]
	switch level := format.StreamLevel(header); {
	case level > 0:
		c.Level = level
		c.Bit += int64(headerBits)
		return 0, nil
	case len(header) == 0 && !first:
		_, end := in.Extent()
		return 0, end
	case format.IsCutHeader(header):
		return 0, Truncated(in)
	case first:
		return 0, ErrNotBzip2
	case c.rules.IgnoreTrailing:
		return 0, io.EOF
	}
	return 0, ErrTrailingData
}

// readMagic returns the magic number at the Chain's position, or else 0 and what ToBlock should return. As in bzip2,
// input that ends inside a magic number is damaged if its whole bytes are already wrong, and otherwise truncated.
func (c *Chain) readMagic(in Input) (magic uint64, need int64, err error) {
	bits, need := c.available(in, format.MagicBits)
	if need > 0 {
		return 0, need, nil
	}
	magic = in.Bits(c.Bit, format.MagicBits)
	missing := format.MagicBits - bits/8*8
	mayBeBlock, mayBeEnd := (magic^format.BlockMagic)>>missing == 0, (magic^format.EndMagic)>>missing == 0
	switch {
	case !mayBeBlock && c.rules.Resumed && c.Bit == c.start.Bit:
		return 0, 0, ResumeError{c.Bit / 8}
	case !mayBeBlock && !mayBeEnd:
		return 0, 0, c.Damage("neither a block nor the stream's end starts here")
	case missing > 0:
		return 0, 0, Truncated(in)
	}
	return magic, 0, nil
}

func (c *Chain) endStream(in Input) (need int64, err error) {
	const endBits = format.MagicBits + format.CRCBits
	bits, need := c.available(in, endBits)
	if need > 0 {
		return need, nil
	}
	if bits < endBits {
		return 0, Truncated(in)
	}
	if stored := uint32(in.Bits(c.Bit+format.MagicBits, format.CRCBits)); stored != c.StreamCRC && !c.Unchecked {
		return 0, c.wrongStreamCRC(stored)
	}
	c.Level, c.StreamCRC, c.Unchecked = 0, 0, false
	c.Bit = (c.Bit + endBits + 7) / 8 * 8
	c.Streams++
	return 0, nil
}
