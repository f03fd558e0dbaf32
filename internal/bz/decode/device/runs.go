package device

import "github.com/blocksort/blocksort/internal/gpu"

// measureRuns finds the size of each block's output, and where each tile's part of it starts.
func (b *batch) measureRuns(r round) {
	b.launch("measure_runs", r, r.stride/byteRunTile, byteRunGroupSize, b.states, r.first, b.text, r.stride, b.runRecords)
	b.launch("sum_runs", r, 1, 1, b.states, r.first, r.stride, b.runRecords)
}

// expandRuns writes the output of each block of r, which is part of the round `texts` that measureRuns took.
func (b *batch) expandRuns(texts, r round, output *gpu.Buffer) {
	skipped := r.first - texts.first
	b.launch("expand_runs", r, texts.stride/byteRunTile, byteRunGroupSize,
		b.states, r.first, skipped, b.text, texts.stride, b.runRecords, output)
	b.endStage(ByteRuns, output)
}
