package device

import (
	"github.com/blocksort/blocksort/internal/bz/devicecrc"
	"github.com/blocksort/blocksort/internal/gpu"
)

// checkCRCs computes the CRC of each block's output, and gives the final verdict.
func (b *batch) checkCRCs(r round, output *gpu.Buffer) {
	largest := 0
	for _, block := range b.blocksOf(r) {
		if block.verdict == Good {
			largest = max(largest, int(block.size))
		}
	}
	b.launch("sum_crcs", r, devicecrc.Groups(largest), devicecrc.GroupSize, b.states, r.first, output, b.crcTables)
	b.launch("check_crcs", r, 1, 1, b.states, r.first, output, b.crcTables)
	b.endStage(CRC, output)
}

// uploadCRCTables must come before checkCRCs.
func (b *batch) uploadCRCTables() { b.queue.Write(b.crcTables, 0, devicecrc.Tables()) }
