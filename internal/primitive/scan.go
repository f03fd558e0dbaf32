// Package primitive launches the device-wide building blocks that several algorithms share.
//
// Each function adds commands to the caller's queue and returns without waiting for them. Errors are left on the queue.
package primitive

import "github.com/blocksort/blocksort/internal/gpu"

const (
	scanGroupSize = 256
	scanPerItem   = 4
	// scanStep is how many words a work-group scans at once.
	scanStep = scanPerItem * scanGroupSize
	// scanMostChunks bounds the work-groups of a scan. Each reads the sums of all chunks, one with each work-item.
	scanMostChunks = scanGroupSize

	// ScanScratch is the size in bytes of Scan's scratch buffer, which has a word for each chunk.
	ScanScratch = 4 * scanMostChunks
)

// ScanSource is the program that Scan builds.
var ScanSource = gpu.Source{
	Defines: map[string]any{"DEVICE_SCAN_GROUP_SIZE": scanGroupSize, "DEVICE_SCAN_PER_ITEM": scanPerItem},
	Files:   []string{"common/device_scan.cl"},
}

// Scan replaces each of a buffer's first count words with the sum of those before it, modulo 2^32. chunkSums is scratch
// of ScanScratch bytes.
func Scan(q *gpu.Queue, words *gpu.Buffer, count int, chunkSums *gpu.Buffer) {
	if count == 0 {
		return
	}
	program, err := words.Device().Program(ScanSource)
	q.Fail(err)
	chunkLength := gpu.DivideUp(count, scanMostChunks*scanStep) * scanStep
	grid := gpu.Groups(gpu.DivideUp(count, chunkLength), scanGroupSize)
	if grid.Groups > 1 {
		q.Run(program, "sum_word_chunks", grid, words, count, chunkLength, chunkSums)
	}
	q.Run(program, "scan_word_chunks", grid, words, count, chunkLength, chunkSums)
}
