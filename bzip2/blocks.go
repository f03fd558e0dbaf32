package bzip2

import (
	"bytes"
	"io"
	"iter"

	"github.com/blocksort/blocksort/internal/bz/decode"
	"github.com/blocksort/blocksort/internal/bz/decode/chain"
	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/ocl"
)

// A Block is a block whose CRC has passed.
type Block struct {
	Index     int64 // how many blocks came before it, in all streams
	Stream    int64 // how many streams came before its own, empty ones too
	BitOffset int64 // where it starts in the input
	BitLength int64
	Offset    int64 // where its bytes start in the output
	Size      int   // how many there are
	CRC       uint32
	Data      []byte // the bytes, which the caller owns; nil in a Batch

	at chain.Position // for Checkpoint
}

func publicBlock(b decode.Block) Block {
	return Block{
		Index: b.At.Blocks, Stream: b.At.Streams, BitOffset: b.At.Bit, BitLength: b.End - b.At.Bit,
		Offset: b.At.Output, Size: b.Size, CRC: b.CRC, Data: bytes.Clone(b.Data), at: b.At,
	}
}

// Blocks yields the remaining blocks in order, and then any error. If Read has taken part of a block, that one comes
// first, whole. After a break the Reader goes on with the next block.
func (r *Reader) Blocks() iter.Seq2[Block, error] {
	return sequence(func() (Block, error) {
		inner, err := r.nextWhole(true)
		if err != nil {
			return Block{}, err
		}
		block := publicBlock(inner)
		r.pipeline.Load().Commit()
		return block, nil
	})
}

// A Batch is consecutive blocks whose bytes have stayed on a device.
type Batch struct {
	Data   *ocl.Buffer[byte] // the blocks' bytes, end to end; the caller owns it, and should close it
	Blocks []Block
}

// Batches is like Blocks, but leaves the output on the device, for callers who go on with kernels of their own. With
// no device named it uses the best GPU. It has no host to fall back on: having no device, or losing it, is an error
// that matches [ocl.ErrDevice]. The batches count against the device's budget, and not against
// [WithDeviceMemoryLimit].
func (r *Reader) Batches() iter.Seq2[Batch, error] {
	return sequence(func() (Batch, error) {
		r.startWholeBlocks()
		r.pipeline.Load().Eager()
		inner, err := r.pipeline.Load().NextBatch()
		if err != nil {
			return Batch{}, publicError(err)
		}
		batch := Batch{Data: (*ocl.Buffer[byte])(gpu.NewHandle(inner.Buffer, inner.Size))}
		for _, block := range inner.Blocks {
			batch.Blocks = append(batch.Blocks, publicBlock(block))
		}
		return batch, nil
	})
}

// Check decodes the remaining blocks and checks every CRC, as bzip2 -t does, and returns the size of their output. It
// is faster than reading that, since the bytes never leave the device.
func (r *Reader) Check() (size int64, err error) {
	p := r.pipeline.Load()
	p.Eager()
	for ; ; p.Commit() {
		block, err := r.nextWhole(false)
		if err != nil {
			return size, unlessEOF(err)
		}
		size += int64(block.Size)
	}
}

// startWholeBlocks forgets that a part of the current block has been delivered. A checkpoint may say that all of it has,
// which shows only once the block is decoded. fill then moves on to the next one.
func (r *Reader) startWholeBlocks() {
	if r.resumedInBlock {
		r.resumedInBlock = false
		_ = r.fill() // the pipeline keeps any error
	}
	r.rest = nil
}

// nextWhole peeks at the next block, unless the limit on the output would cut it.
func (r *Reader) nextWhole(withData bool) (decode.Block, error) {
	r.startWholeBlocks()
	p := r.pipeline.Load()
	block, err := p.Peek(withData)
	if err == nil && !r.config.Allows(block) {
		p.Abort(ErrMaxOutput)
		p.Pause()
		return decode.Block{}, ErrMaxOutput
	}
	return block, publicError(err)
}

// sequence yields what next returns, up to the end or the first error.
func sequence[T any](next func() (T, error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for {
			item, err := next()
			if err == io.EOF || !yield(item, err) || err != nil {
				return
			}
		}
	}
}
