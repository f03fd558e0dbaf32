package encode

import (
	"io"

	"github.com/blocksort/blocksort/internal/bz/decode"
	"github.com/blocksort/blocksort/internal/bz/decode/chain"
	"github.com/blocksort/blocksort/internal/bz/encode/device"
	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/caller"
)

const (
	// writeSize is about how many bytes of a large result go to the destination at once. They fit in a processor's last cache.
	writeSize = 8 << 20
	// leastSpliced is how many bytes take longer to copy than another call of the destination does.
	leastSpliced = 16 << 10
)

// An output joins blocks into streams, and writes them to the destination, on the caller's goroutine.
type output struct {
	config      *Config
	destination io.Writer
	onBlock     func(decode.Block) // may be nil

	bits     format.BitWriter // between calls, less than a byte
	at       chain.Position   // after the last block or stream's end, as a decoder sees it: its Output is our input
	progress progress
}

// write writes a result's blocks, but for the bits that do not fill a byte.
func (o *output) write(r *result) error {
	for blocks := r.blocks; len(blocks) > 0; {
		parts := nextParts(r, blocks)
		if err := o.writeParts(parts); err != nil {
			return err
		}
		count := len(parts)
		for _, block := range blocks[:count] {
			o.advance(block)
		}
		o.progress.addBlocks(o.at, count, r.by)
		blocks = blocks[count:]
	}
	return nil
}

// nextParts returns the bits of the first blocks, which have about writeSize bytes together.
func nextParts(r *result, blocks []device.Block) (parts []format.BitString) {
	for bits := 0; len(parts) < len(blocks) && bits < 8*writeSize; {
		part := r.bitsOf(blocks[len(parts)])
		parts = append(parts, part)
		bits += part.Bits
	}
	return parts
}

// writeParts writes parts of one result. A device has usually left them end to end, and at the right bit of a byte, so
// they can be written from where they are. Otherwise they are shifted into place.
func (o *output) writeParts(parts []format.BitString) error {
	o.beginStream()
	all := format.BitString{Data: parts[len(parts)-1].Data, From: parts[0].From}
	for _, part := range parts {
		all.Bits += part.Bits
	}
	inPlace := all.End() == parts[len(parts)-1].End() && all.From%8 == o.bits.Len()%8
	if !inPlace || all.Bits < 8*leastSpliced {
		o.bits.Join(parts, func(count int, do func(int)) { inParallel(o.config, count, all.Bits/8, do) })
		return o.sendJoined()
	}
	if o.bits.Len() >= 8 { // the stream's header
		if err := o.sendJoined(); err != nil {
			return err
		}
	}
	return o.send(o.bits.Splice(all))
}

// advance moves the position past a block.
func (o *output) advance(b device.Block) {
	end := o.at.Bit + int64(b.Bits)
	if o.onBlock != nil {
		o.onBlock(decode.Block{At: o.at, End: end, Size: b.Size, CRC: b.CRC})
	}
	o.at.Bit = end
	o.at.Output += int64(b.Size)
	o.at.Blocks++
	o.at.StreamCRC = format.CombineCRC(o.at.StreamCRC, b.CRC)
}

// beginStream adds a stream's header, unless a stream is open.
func (o *output) beginStream() {
	if o.at.Level == 0 {
		o.bits.BeginStream(o.config.Level)
		o.at.Bit += 8 * int64(format.StreamHeaderBytes)
		o.at.Level = o.config.Level
	}
}

// endStream writes the end of the open stream, or else an empty stream.
func (o *output) endStream() error {
	o.beginStream()
	before := o.bits.Len()
	o.bits.EndStream(o.at.StreamCRC)
	added := o.bits.Len() - before
	if err := o.sendJoined(); err != nil {
		return err
	}
	o.at.Bit += int64(added)
	o.at.Streams++
	o.at.Level, o.at.StreamCRC = 0, 0
	o.progress.addStream()
	return nil
}

// sendJoined writes the whole bytes that have been joined.
func (o *output) sendJoined() error {
	defer o.bits.DropWholeBytes()
	return o.send(o.bits.WholeBytes())
}

// send writes bytes, unless the context has ended.
func (o *output) send(data []byte) error {
	if err := o.config.Context.Err(); err != nil {
		return err
	}
	n, err := caller.Write(o.destination, data)
	o.progress.addWritten(n)
	return err
}

func (o *output) free() { o.destination, o.bits = nil, format.BitWriter{} }
