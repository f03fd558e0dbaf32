package verify

import (
	"bytes"
	"fmt"
	"time"

	"github.com/blocksort/blocksort/internal/bz/decode"
)

// A blockCheck compares one block from the decoder with what dsnet decodes from the same input.
type blockCheck struct {
	decode.Block
	compressed excerpt

	done          chan struct{} // closed once the fields below are set
	comparison    comparison
	mismatch      string // what is wrong, or empty
	referenceTime time.Duration
}

func newBlockCheck(block decode.Block, compressed excerpt) *blockCheck {
	block.Data = bytes.Clone(block.Data)
	return &blockCheck{Block: block, compressed: compressed, done: make(chan struct{})}
}

func (c *blockCheck) size() int { return len(c.Data) + len(c.compressed.data) }

func (c *blockCheck) run(r *reference) {
	start := time.Now()
	c.comparison = r.compare(c.compressed, c.Data)
	c.referenceTime = time.Since(start)

	if !c.comparison.good {
		// If the decoder put the end too late, it skipped blocks, and that would look like a damaged stream's CRC.
		if block, ok := r.findEnd(c.compressed); ok {
			c.setWrongEnd(r, block)
			return
		}
	}
	switch {
	case c.comparison.good && c.comparison.difference >= 0:
		c.mismatch = "its bytes are not those of the reference"
	case !c.comparison.good && plainCRC(c.Data) != c.compressed.storedCRC:
		c.mismatch = "the decoder accepted bytes that fail its CRC"
	case c.Corrected:
		c.mismatch = "the device refused it, though it is good"
	}
}

// setWrongEnd records the mismatch that the decoder's end is wrong. block has the end that dsnet found.
func (c *blockCheck) setWrongEnd(r *reference, block excerpt) {
	c.mismatch = fmt.Sprintf("it ends at bit %d, but the decoder said bit %d", block.end, c.End)
	c.compressed, c.comparison = block, r.compare(block, c.Data)
}
