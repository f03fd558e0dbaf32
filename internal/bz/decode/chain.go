package decode

import (
	"io"

	"github.com/blocksort/blocksort/internal/bz/format"
)

// A Position is a place on the chain, with all that decoding from there needs. The zero Position is a file's start.
type Position struct {
	Bit                     int64
	Output, Blocks, Streams int64 // before it

	Level     int    // of the stream that it is in; 0 between streams
	StreamCRC uint32 // of that stream's blocks so far
	Unchecked bool   // those are unknown, so the stream's CRC goes unchecked
}

// after returns the position past a block that starts here.
func (at Position) after(block *Block) Position {
	at.Bit, at.Output, at.Blocks = block.End, at.Output+int64(block.Size), at.Blocks+1
	at.StreamCRC = format.CombineCRC(at.StreamCRC, block.CRC)
	return at
}

// toNextBlock follows the ends and headers of streams until the chain stands at a block's magic number.
func (p *Pipeline) toNextBlock() error {
	for {
		if p.stats.Level == 0 {
			if err := p.beginStream(); err != nil {
				return err
			}
		}
		bits, err := p.awaitBits(format.MagicBits)
		if err != nil {
			return err
		}
		missing := format.MagicBits - bits/8*8
		matches := func(magic uint64) bool { return (p.input.bits(p.stats.Bit, format.MagicBits)^magic)>>missing == 0 }
		switch {
		case !matches(format.BlockMagic) && !matches(format.EndMagic):
			return p.damage("neither a block nor the stream's end starts here")
		case missing > 0:
			return p.truncated()
		case matches(format.BlockMagic):
			return nil
		}
		if err := p.endStream(); err != nil {
			return err
		}
		p.dropPassed() // a file may be nothing but empty streams
	}
}

func (p *Pipeline) beginStream() error {
	first := p.stats.Streams == 0
	if !first && p.config.SingleStream {
		return io.EOF
	}
	var buffer [format.StreamHeaderBytes]byte
	if _, err := p.awaitBits(len(buffer) * 8); err != nil {
		return err
	}
	header := p.input.copyTo(buffer[:], p.stats.Bit/8)
	switch level := format.StreamLevel(header); {
	case len(header) == 0 && !first:
		return p.input.err
	case format.IsCutHeader(header):
		return p.truncated()
	case level > 0:
		p.stats.Level = level
		p.stats.Bit += int64(len(buffer)) * 8
		return nil
	case first:
		return errNotBzip2
	case p.config.IgnoreTrailing:
		return io.EOF
	}
	return ErrTrailingData
}

func (p *Pipeline) endStream() error {
	const length = format.MagicBits + format.CRCBits
	if bits, err := p.awaitBits(length); err != nil {
		return err
	} else if bits < length {
		return p.truncated()
	}
	stored := uint32(p.input.bits(p.stats.Bit+format.MagicBits, format.CRCBits))
	if stored != p.stats.StreamCRC && !p.stats.Unchecked {
		return p.damage("the stream ends with the CRC %08x, and its blocks give %08x", stored, p.stats.StreamCRC)
	}
	p.stats.Level, p.stats.StreamCRC, p.stats.Unchecked = 0, 0, false
	p.stats.Bit = (p.stats.Bit + length + 7) / 8 * 8
	p.stats.Streams++
	return nil
}

// awaitBits waits for n bits at the chain's place, and returns how many of them there are.
func (p *Pipeline) awaitBits(n int) (int, error) {
	err := p.awaitInput((p.stats.Bit + int64(n) + 7) / 8)
	return int(min(p.input.size*8-p.stats.Bit, int64(n))), err
}

// truncated returns the error for input that ends too soon.
func (p *Pipeline) truncated() error {
	if p.input.err == io.EOF { // a wrapped EOF is the source's own error
		return io.ErrUnexpectedEOF
	}
	return p.input.err
}
