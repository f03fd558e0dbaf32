// Package primitive launches the device-wide building blocks that belong to no one algorithm.
package primitive

import "github.com/blocksort/blocksort/internal/gpu"

const (
	scanGroup = 256
	// scanStep is how many words a group scans at once.
	scanStep = 4 * scanGroup
	// ScanScratch is the size in bytes of the buffer that Scan works in.
	ScanScratch = 4 * scanGroup
)

// ScanSource is the program that Scan builds.
var ScanSource = gpu.Source{
	Defines: map[string]any{"GROUP": scanGroup},
	Files:   []string{"common/device_scan.cl"},
}

// Scan replaces each of a buffer's first count words with the sum of those before it, modulo 2^32.
func Scan(q *gpu.Queue, words *gpu.Buffer, count int, scratch *gpu.Buffer) {
	if count == 0 {
		return
	}
	program, err := words.Device().Program(ScanSource)
	q.Fail(err)
	share := gpu.DivideUp(count, scanGroup*scanStep) * scanStep
	grid := gpu.Groups(gpu.DivideUp(count, share), scanGroup)
	if grid.Groups > 1 {
		q.Run(program, "sum_shares", grid, words, count, share, scratch)
	}
	q.Run(program, "scan_shares", grid, words, count, share, scratch)
}
