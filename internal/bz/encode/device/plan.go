package device

import (
	"sort"

	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/gpu"
)

// A Plan divides an engine's memory between the batches that run at once.
type Plan struct {
	Workers  int   // how many calls of Encode fit at once
	Input    int64 // the bytes of text that fill a batch, and so of input unless it has many long runs
	MaxInput int64 // the most bytes that the spans of one batch may have; any one block fits in them
	Spans    int   // the most spans that one batch may have

	largest shape // of a workspace
}

// Plan makes a plan for the memory that is not taken by buffers that the caller owns.
func (e *Engine) Plan() Plan {
	const fewBlocks = 16 // below this, fewer workers with larger workspaces are faster
	tuning, room := e.tuning.Load(), e.account.Room()
	most := int(min(tuning.Capacity/longestStride, mostLongBlocks))
	blocksWith := func(workers int) int {
		return sort.Search(most, func(i int) bool { return !fullShape(i+1).fits(room/int64(workers), e.device) })
	}
	workers := tuning.Workers
	for workers > 1 && blocksWith(workers) < min(fewBlocks, max(most, 1)) {
		workers--
	}
	blocks := max(blocksWith(workers), 1)
	return Plan{
		Workers:  workers,
		Input:    inputFilling(blocks),
		MaxInput: maxInputFor(blocks),
		Spans:    spansFor(blocks),
		largest:  fullShape(blocks),
	}
}

// inputFilling returns how much text to put in a workspace for so many long blocks. A sixteenth stays free for the
// padding of shorter blocks and for input that grows a little, which would otherwise need a second round.
func inputFilling(blocks int) int64 { return int64(blocks-blocks/16) * format.MaxLength }

// shapeFor returns the shape of the smallest workspace that has all that is wanted. If there is none, the workspace
// holds fewer blocks, but never less input. Workspaces come in few shapes, far apart, so that the device's pool of
// buffers is likely to have the right ones.
func (p Plan) shapeFor(wanted shape) shape {
	const step, leastInput = 4, 1 << 20
	chosen := p.largest
	chosen.input = max(chosen.input, wanted.input) // the caller may have taken memory since the batch was planned
	for {
		smaller := shape{blocks: gpu.DivideUp(chosen.blocks, step), input: alignSpan(chosen.input / step)}
		if smaller.blocks < min(wanted.blocks, chosen.blocks) || smaller.input < max(wanted.input, leastInput) {
			return chosen
		}
		chosen = smaller
	}
}
