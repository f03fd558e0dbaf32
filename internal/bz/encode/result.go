package encode

import (
	"github.com/blocksort/blocksort/internal/bz/encode/device"
	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/workers"
)

// A result is the encoded blocks of one task.
type result struct {
	blocks []device.Block
	data   []byte
	by     *gpu.Device // nil for the host
	pool   *workers.Scratch[result]
}

// A large span's data may be a hundred times that of a block or a small span, so each kind has a pool of its own.
var smallResults, largeResults workers.Scratch[result]

// newResult returns a result whose slices have any contents, for so many bytes of text or input.
func newResult(size int64, by *gpu.Device) *result {
	pool := &smallResults
	if size > format.MaxLength {
		pool = &largeResults
	}
	r := pool.Get()
	r.by, r.pool = by, pool
	return r
}

func (r *result) recycle() { r.pool.Put(r) }

// bitsOf returns one of the result's blocks.
func (r *result) bitsOf(b device.Block) format.BitString {
	return format.BitString{Data: r.data[:gpu.DivideUp(b.Start+b.Bits, 8)], From: b.Start, Bits: b.Bits}
}
