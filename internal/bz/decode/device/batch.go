package device

import (
	"context"
	"fmt"

	"github.com/blocksort/blocksort/internal/gpu"
)

// A batch is some blocks on their way through the kernels, with the queue and the workspace that they use. Its methods
// enqueue the stages, and are in a file for each stage. It does not know where the blocks come from or go to.
type batch struct {
	workspace
	ctx     context.Context
	engine  *Engine
	plan    Plan
	tuning  *Tuning
	program *gpu.Program
	queue   *gpu.Queue

	blocks []blockState // the host's copy of the buffer `states`

	// afterStage, if set, is called when a stage has been enqueued, with the buffer that will hold its output.
	afterStage func(Stage, *gpu.Buffer)
	// afterRead, if set, is called with each result that is read back. Tests change it, as a faulty device would.
	afterRead func(Stage, []byte)
}

// A round is consecutive blocks of a batch that go through a stage together. In the stage's buffers their parts lie
// `stride` elements apart.
type round struct{ first, count, stride int }

func (r round) end() int { return r.first + r.count }

// blocksOf returns the states of a round's blocks.
func (b *batch) blocksOf(r round) []blockState { return b.blocks[r.first:r.end()] }

// inRounds cuts blocks into rounds, and calls work for each in turn. nextRound is given the blocks that remain, and
// returns the first few as the next round. Each round must take a block at least, which bounds the loop.
func (b *batch) inRounds(blocks round, nextRound func(remaining round) round, work func(round) error) error {
	for blocks.count > 0 {
		r := nextRound(blocks)
		if r.count == 0 {
			return b.engine.device.Fault(fmt.Errorf("block %d of a batch is too large for its buffers", blocks.first))
		}
		if err := work(r); err != nil {
			return err
		}
		blocks.first += r.count
		blocks.count -= r.count
	}
	return nil
}

// fitWorkspace returns a nextRound function for inRounds, whose rounds fit the workspace. strideOf says how many
// elements a block needs, and a round's stride is the most that any of its blocks needs.
func (b *batch) fitWorkspace(strideOf func(blockState) int) func(remaining round) round {
	return func(remaining round) round {
		r := round{first: remaining.first}
		for _, block := range b.blocksOf(remaining) {
			if block.verdict != Good {
				block = blockState{} // the kernels skip it, so it needs no more room than an empty block
			}
			stride := max(r.stride, strideOf(block))
			if int64(r.count+1)*int64(stride) > b.capacity {
				break
			}
			r.stride = stride
			r.count++
		}
		if r.count > 0 {
			// Rounds of equal size keep the device busier than full rounds followed by a small one.
			rounds := gpu.DivideUp(remaining.count, r.count)
			r.count = gpu.DivideUp(remaining.count, rounds)
		}
		return r
	}
}

// launch enqueues a kernel, with `groups` work-groups for each block of the round.
func (b *batch) launch(kernel string, r round, groups, groupSize int, args ...any) {
	b.queue.Run(b.program, kernel, gpu.Grid{Groups: groups, Rows: r.count, Size: groupSize}, args...)
}

// endStage is called when all of a stage's launches have been enqueued.
func (b *batch) endStage(stage Stage, output *gpu.Buffer) {
	b.engine.applyPlantedFault(b.queue, stage, output)
	if b.afterStage != nil {
		b.afterStage(stage, output)
	}
}

// writeStates uploads the states of a round's blocks.
func (b *batch) writeStates(r round) {
	b.queue.Write(b.states, int64(r.first)*stateBytes, gpu.Bytes(b.blocksOf(r)))
}

// readStates waits for the queue, and updates the states of a round's blocks with what a stage has found.
func (b *batch) readStates(r round, stage Stage) error {
	reported := make([]blockState, r.count)
	if err := b.readBack(stage, gpu.Bytes(reported), b.states, int64(r.first)*stateBytes); err != nil {
		return err
	}
	blocks := b.blocksOf(r)
	for i := range blocks {
		if !blocks[i].update(reported[i], stage) {
			return b.impossible(stage, "the state %+v", reported[i])
		}
	}
	return nil
}

// readBack waits for the queue, and downloads a result on which the next launches depend. The caller must check it.
func (b *batch) readBack(stage Stage, dst []byte, buffer *gpu.Buffer, offset int64) error {
	err := b.queue.ReadPinned(dst, buffer, offset)
	if b.afterRead != nil {
		b.afterRead(stage, dst)
	}
	return err
}

// impossible returns the device's fault for a result that failed its check.
func (b *batch) impossible(stage Stage, format string, args ...any) error {
	return b.engine.device.Fault(&impossibleError{stage: stage, result: fmt.Sprintf(format, args...)})
}
