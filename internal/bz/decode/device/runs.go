package device

import "github.com/blocksort/blocksort/internal/gpu"

// measureRuns finds the size of each block's output.
func (b *batch) measureRuns(r round) {
	b.run("measure_runs", r, r.stride/byteRunTile, byteRunTile/vectorBytes, b.states, r.first, b.text, r.stride, b.records)
	b.run("sum_runs", r, 1, 1, b.states, r.first, r.stride, b.records)
}

// expandRuns writes the output of each block of r, which is part of the round that measureRuns took.
func (b *batch) expandRuns(texts, r round, output *gpu.Buffer) {
	b.run("expand_runs", r, texts.stride/byteRunTile, byteRunTile/vectorBytes,
		b.states, r.first, r.first-texts.first, b.text, texts.stride, b.records, output)
	b.finished(ByteRuns, output)
}
