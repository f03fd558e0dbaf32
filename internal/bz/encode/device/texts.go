package device

import (
	"github.com/blocksort/blocksort/internal/bz/devicecrc"
	"github.com/blocksort/blocksort/internal/gpu"
)

// readBlocks runs the two stages that read a round's input. They write each block's text and its CRC.
func (b *batch) readBlocks(r round, blocks []inputBlock) {
	largest := 0
	for _, block := range blocks {
		largest = max(largest, block.size())
	}
	b.queue.Write(b.inputBlocks, 0, gpu.Bytes(blocks))

	tiles := gpu.DivideUp(largest, b.tuning.inputTile()) + 1 // a block may start anywhere in a tile
	b.launch("write_texts", r, tiles, b.tuning.InputGroupSize, b.input, b.tiles, b.inputBlocks, b.texts, r.stride)
	b.endStage(ByteRuns, r, b.texts)

	b.queue.Fill(b.crcs, 0, int64(r.count())*wordBytes, 0)
	b.launch("sum_input_crcs", r, devicecrc.Groups(largest), devicecrc.GroupSize, b.input, b.inputBlocks, b.crcTables, b.crcs)
	b.launch("finish_input_crcs", r, 1, 1, b.input, b.inputBlocks, b.crcTables, b.crcs)
	b.endStage(CRC, r, b.crcs)
}

// uploadCRCTables must come before readBlocks.
func (b *batch) uploadCRCTables() { b.queue.Write(b.crcTables, 0, devicecrc.Tables()) }
