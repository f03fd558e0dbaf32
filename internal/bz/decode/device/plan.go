package device

import "github.com/blocksort/blocksort/internal/bz/format"

// A Plan divides an engine's memory between its workers' workspaces and the output that waits for consumers.
type Plan struct {
	Workers  int   // how many calls of Decode fit at once
	Input    int64 // the most bytes that the spans of one batch may have, by Span.Size
	Blocks   int   // the most candidates that one batch takes
	Output   int64 // how many bytes of output may wait on the device
	Capacity int64 // of the largest workspace, in bytes of text

	largestOutput int64 // the most bytes that go into one Output
}

// Plan makes a plan for the memory that is not taken by buffers that the caller owns.
func (e *Engine) Plan() Plan {
	const (
		workspaceFraction = 0.6      // of the memory; the rest is for output
		smallCapacity     = 16 << 20 // below this, fewer workers with larger workspaces are faster
		slotBytesPerRow   = 5        // a bound on the slots, which are a workspace's largest buffer
	)
	tuning, room := e.tuning.Load(), e.account.Room()
	forWorkspaces := min(int64(float64(room)*workspaceFraction), room-withRounding(format.MaxSize))
	workers := tuning.Workers
	for workers > 1 && capacityIn(forWorkspaces/int64(workers)) < min(smallCapacity, tuning.Capacity) {
		workers--
	}
	capacity := min(capacityIn(forWorkspaces/int64(workers)), tuning.Capacity, e.device.Info().MaxBuffer/slotBytesPerRow)
	capacity = max(capacity, leastCapacity)
	forOutput := room - int64(workers)*memoryFor(capacity)

	// One Output should hold a full workspace whose byte runs add a quarter, but not take over an eighth of the
	// memory for output. It must hold the largest block.
	largestOutput := max(min(capacity*5/4, forOutput/8), format.MaxSize)
	return Plan{
		Workers:       workers,
		Input:         inputFor(capacity),
		Blocks:        blocksFor(capacity),
		Output:        forOutput / 2, // newOutput may allocate up to twice the bytes that are used
		Capacity:      capacity,
		largestOutput: largestOutput,
	}
}

// capacityFor returns the capacity of the smallest workspace that suits these sizes of input and output. Workspaces
// come in few sizes, far apart, so that the device's pool of buffers is likely to have the right ones.
func (p Plan) capacityFor(input, output int64) int64 {
	const step = 8
	capacity := p.Capacity
	for capacity/step >= max(output, leastCapacity) && inputFor(capacity/step) >= input {
		capacity /= step
	}
	return capacity
}
