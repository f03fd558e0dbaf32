package verify

import (
	"time"

	"github.com/blocksort/blocksort/internal/bz/encode/host"
	"github.com/blocksort/blocksort/internal/bz/format"
)

// An expectedBlock is a stretch of the input, and the block that the host's encoder makes of it.
type expectedBlock struct {
	input []byte

	done          chan struct{} // closed once the fields below are set
	bits          format.BitString
	mismatch      string // why dsnet does not confirm the bits, or empty
	referenceTime time.Duration
}

// A blockMaker is one thread's encoder and decoder, with memory that is reused for each block.
type blockMaker struct {
	encoder   host.Encoder
	reference reference
}

// fill encodes a block, and has dsnet decode it.
func (m *blockMaker) fill(b *expectedBlock, cut host.Block, level int) {
	b.bits.Data, b.bits.Bits = m.encoder.Encode(nil, cut)
	start := time.Now()
	decoded := m.reference.compare(excerpt{data: b.bits.Data, end: int64(b.bits.Bits), level: levelDigit(level)}, b.input)
	b.referenceTime = time.Since(start)
	if !decoded.good || decoded.difference >= 0 {
		b.mismatch = "dsnet does not decode the host's block to the input"
	}
}

func levelDigit(level int) byte { return byte('0' + level) }

func isClosed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}
