package device

import (
	"context"
	"slices"

	"github.com/blocksort/blocksort/internal/gpu"
)

// A blockState is the kernels' BlockState.
type blockState struct {
	start, limit uint32
	verdict      Verdict

	storedCRC, origin, alphabet, tables, selectors, firstCode uint32

	end, symbols, length uint32
	_                    uint32 // the cycle, which only the kernels need
	size, output, crc    uint32
}

const stateBytes = 16 * 4

// A batch takes candidates through the stages. The later stages need more memory for a block, and how much is known
// only from the stage before, so each takes the blocks in as many rounds as it must.
type batch struct {
	workspace
	ctx     context.Context
	engine  *Engine
	plan    Plan
	tuning  *Tuning
	program *gpu.Program
	queue   *gpu.Queue

	ticket     int64
	spans      []placedSpan
	candidates []candidate
	blocks     []blockState // of the candidates

	// tap, if set, is called after each stage, with the buffer that holds its output.
	tap func(Stage, *gpu.Buffer)
}

// A round is a run of the batch's blocks, which stand `stride` apart in a stage's buffers.
type round struct{ first, count, stride int }

func (b *batch) of(r round) []blockState { return b.blocks[r.first : r.first+r.count] }

func (b *batch) decode(spans []Span) error {
	b.ticket = b.engine.turns.join()
	defer b.engine.turns.leave(b.ticket)
	if err := b.findCandidates(spans); err != nil {
		return err
	}
	all := round{count: len(b.blocks)}
	b.writeStates(all)
	b.queue.Write(b.crcTables, 0, crcTablesImage())
	b.readHeaders(all)
	b.findGroups(all)
	if err := b.readStates(all); err != nil {
		return err
	}
	b.engine.turns.await(b.ticket, b.tuning.Admitted)
	return b.inRounds(all, symbolStride, func(symbols round) error {
		b.decodeSymbols(symbols)
		b.inverseMTF(symbols, true)
		if err := b.readStates(symbols); err != nil {
			return err
		}
		return b.inRounds(symbols, textStride, func(texts round) error {
			b.expandZeros(symbols, texts)
			b.inverseBWT(texts)
			b.measureRuns(texts)
			if err := b.readStates(texts); err != nil {
				return err
			}
			return b.deliver(texts)
		})
	})
}

// inRounds cuts blocks into rounds that fit the workspace, and stops when nobody wants the rest.
func (b *batch) inRounds(blocks round, strideOf func(blockState) int, work func(round) error) error {
	for next, end := blocks.first, blocks.first+blocks.count; next < end && b.wanted(next); {
		r := round{first: next}
		for _, block := range b.blocks[next:end] {
			if block.verdict != Good {
				block = blockState{}
			}
			stride := max(r.stride, strideOf(block))
			if int64(r.count+1)*int64(stride) > b.capacity {
				// Even rounds keep the device fuller than full ones and a remainder.
				r.count = gpu.DivideUp(end-next, gpu.DivideUp(end-next, r.count))
				break
			}
			r.count, r.stride = r.count+1, stride
		}
		if err := work(r); err != nil {
			return err
		}
		next += r.count
	}
	return nil
}

// wanted reports whether any span from this candidate on still takes blocks.
func (b *batch) wanted(next int) bool {
	if len(b.spans) == 0 {
		return true // the blocks came from a caller of a single transform
	}
	return slices.ContainsFunc(b.spans[b.candidates[next].span:], func(s placedSpan) bool { return !s.stopped })
}

func (b *batch) writeStates(r round) {
	b.queue.Write(b.states, int64(r.first)*stateBytes, gpu.Bytes(b.of(r)))
}

func (b *batch) readStates(r round) error {
	return b.queue.Read(gpu.Bytes(b.of(r)), b.states, int64(r.first)*stateBytes)
}

// run launches a kernel with a row of groups for each block of the round.
func (b *batch) run(kernel string, r round, groups, items int, args ...any) {
	b.queue.Run(b.program, kernel, gpu.Grid{Groups: groups, Rows: r.count, Size: items}, args...)
}

// finished marks the end of a stage's launches.
func (b *batch) finished(stage Stage, output *gpu.Buffer) {
	b.plantFault(stage, output)
	if b.tap != nil {
		b.tap(stage, output)
	}
}
