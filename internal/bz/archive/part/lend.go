package part

import "github.com/blocksort/blocksort/internal/bz/decode"

// Lend returns the Decoder's pipeline if all its remaining blocks are the part's next bytes, and otherwise nil. The caller
// may commit blocks, and Next goes on after them. The bytes that Next has returned are no longer valid.
func (d *Decoder) Lend() *decode.Pipeline {
	if d.err != nil || d.pipeline == nil || d.trimmer.start != nil || d.trimmer.isBeyond() {
		return nil
	}
	if d.peeked {
		d.pipeline.Commit()
		d.peeked = false
	}
	return d.pipeline
}
