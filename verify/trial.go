package verify

import (
	"bytes"
	"fmt"
	"time"

	"github.com/blocksort/blocksort/internal/bz/decode"
)

// A trial is one block, as the decoder gave it and as the input has it.
type trial struct {
	decode.Block
	compressed excerpt

	done    chan struct{} // closed once the rest is set
	opinion opinion
	fault   string // what is wrong, if anything
	took    time.Duration
}

func newTrial(block decode.Block, compressed excerpt) *trial {
	block.Data = bytes.Clone(block.Data)
	return &trial{Block: block, compressed: compressed, done: make(chan struct{})}
}

func (t *trial) size() int { return len(t.Data) + len(t.compressed.data) }

func (t *trial) isDone() bool {
	select {
	case <-t.done:
		return true
	default:
		return false
	}
}

func (t *trial) judge(r *reference) {
	start := time.Now()
	t.opinion = r.compare(t.compressed, t.Data)
	t.took = time.Since(start)

	if !t.opinion.good {
		// An end that is too late hides the blocks after this one, and would pass for damage to the stream's CRC.
		if block, ok := r.findEnd(t.compressed); ok {
			t.endsElsewhere(r, block)
			return
		}
	}
	switch {
	case t.opinion.good && t.opinion.difference >= 0:
		t.fault = "its bytes are not those of the reference"
	case !t.opinion.good && plainCRC(t.Data) != t.compressed.storedCRC:
		t.fault = "the decoder accepted bytes that fail its CRC"
	case t.Corrected:
		t.fault = "the device refused it, though it is good"
	}
}

// endsElsewhere fails the trial, given the block as dsnet found it.
func (t *trial) endsElsewhere(r *reference, block excerpt) {
	t.fault = fmt.Sprintf("it ends at bit %d, but the decoder said bit %d", block.end, t.End)
	t.compressed, t.opinion = block, r.compare(block, t.Data)
}
