package encode

import (
	"io"

	"github.com/blocksort/blocksort/internal/bz/decode"
	"github.com/blocksort/blocksort/internal/bz/decode/chain"
	"github.com/blocksort/blocksort/internal/bz/encode/device"
	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/caller"
)

// writeSize is about how many bytes of a large result go to the destination at once. They fit in a processor's last cache.
const writeSize = 8 << 20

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
		count := o.join(r, blocks)
		if err := o.send(); err != nil {
			return err
		}
		for _, block := range blocks[:count] {
			o.pass(block)
		}
		o.progress.addBlocks(o.at, count, r.by)
		blocks = blocks[count:]
	}
	return nil
}

// join adds the bits of about writeSize bytes of blocks, and returns how many blocks that is.
func (o *output) join(r *result, blocks []device.Block) int {
	o.beginStream()
	var parts []format.BitString
	bytes := 0
	for len(parts) < len(blocks) && bytes < writeSize {
		part := r.bitsOf(blocks[len(parts)])
		parts = append(parts, part)
		bytes += len(part.Data)
	}
	o.bits.Join(parts, func(count int, do func(int)) { inParallel(o.config, count, bytes, do) })
	return len(parts)
}

// pass moves the position past a block.
func (o *output) pass(b device.Block) {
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
	if err := o.send(); err != nil {
		return err
	}
	o.at.Bit += int64(added)
	o.at.Streams++
	o.at.Level, o.at.StreamCRC = 0, 0
	o.progress.addStream()
	return nil
}

// send writes the whole bytes that have been joined, unless the context has ended.
func (o *output) send() error {
	if err := o.config.Context.Err(); err != nil {
		return err
	}
	n, err := caller.Write(o.destination, o.bits.WholeBytes())
	o.progress.addWritten(n)
	o.bits.DropWholeBytes()
	return err
}

func (o *output) free() { o.destination, o.bits = nil, format.BitWriter{} }
