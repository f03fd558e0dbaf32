package device

import (
	"context"
	"fmt"
	"slices"
	"sort"

	"github.com/blocksort/blocksort/internal/bz/encode/device/bwt"
	"github.com/blocksort/blocksort/internal/gpu"
)

// A batch is some blocks on their way through the kernels, with the queue and the workspace that they use. Its methods
// enqueue the stages. It does not know where the blocks come from or go to.
type batch struct {
	workspace
	ctx     context.Context
	engine  *Engine
	tuning  *Tuning
	program *gpu.Program
	queue   *gpu.Queue

	// afterStage, if set, is called when a stage has been enqueued, with the buffer that will hold its output.
	afterStage func(Stage, round, *gpu.Buffer)
}

// A round is consecutive blocks of a batch that go through the stages together.
type round struct {
	first   int      // the index of its first block in the batch
	lengths []uint32 // of its blocks' texts
	stride  int
}

func newRound(first int, lengths []uint32) round {
	return round{first: first, lengths: lengths, stride: strideFor(int(slices.Max(lengths)))}
}

func (r round) count() int { return len(r.lengths) }
func (r round) end() int   { return r.first + r.count() }

// inRounds cuts blocks with texts of these lengths into rounds that fit the workspace, and calls work for each in turn.
func (b *batch) inRounds(lengths []uint32, work func(round) error) error {
	for first := 0; first < len(lengths); {
		if err := b.ctx.Err(); err != nil {
			return err
		}
		remaining := lengths[first:]
		fitting := sort.Search(min(len(remaining), b.shape.mostBlocks()), func(last int) bool {
			return !b.holds(last+1, newRound(first, remaining[:last+1]).stride)
		})
		if fitting == 0 {
			return b.engine.device.Fault(fmt.Errorf("block %d of a batch is too large for its buffers", first))
		}
		// Rounds of equal size keep the device busier than full rounds followed by a small one.
		rounds := gpu.DivideUp(len(remaining), fitting)
		r := newRound(first, remaining[:gpu.DivideUp(len(remaining), rounds)])
		if err := work(r); err != nil {
			return err
		}
		first = r.end()
	}
	return nil
}

// launch enqueues a kernel, with so many work-groups for each block of the round.
func (b *batch) launch(kernel string, r round, groups, groupSize int, args ...any) {
	b.queue.Run(b.program, kernel, gpu.Grid{Groups: groups, Rows: r.count(), Size: groupSize}, args...)
}

// sortRotations turns the round's texts into last columns and origins.
func (b *batch) sortRotations(r round) error {
	err := bwt.Sort(b.ctx, b.queue, bwt.Batch{
		Lengths: r.lengths, Stride: r.stride, Texts: b.texts, Columns: b.columns, Origins: b.origins, Scratch: b.scratch,
	})
	if err == nil {
		b.endStage(BWT, r, b.columns)
	}
	return err
}

// endStage is called when all of a stage's launches have been enqueued.
func (b *batch) endStage(stage Stage, r round, output *gpu.Buffer) {
	b.engine.applyPlantedFault(b.queue, stage, output)
	if b.afterStage != nil {
		b.afterStage(stage, r, output)
	}
}
