package device

import (
	"errors"
	"time"

	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/gpu"
)

// errCrowded ends a batch whose output can have memory only once its workspace has been given up.
var errCrowded = errors.New("no memory for the output")

// deliver expands the round's blocks into as many outputs as they need, and hands them to their clients.
func (b *batch) deliver(texts round) error {
	for next, end := texts.first, texts.first+texts.count; next < end; {
		r, size, wanted := b.layOut(next, end)
		if len(wanted) > 0 {
			if err := b.produce(texts, r, size, wanted); err != nil {
				return err
			}
		}
		next += r.count
	}
	return nil
}

// layOut places as many blocks as one output holds, and lists those that their clients have room for.
func (b *batch) layOut(first, end int) (r round, size int64, wanted []int) {
	asked, room := -1, int64(0)
	for r.first = first; first+r.count < end; r.count++ {
		i := first + r.count
		block, span := &b.blocks[i], &b.spans[b.candidates[i].span]
		if block.size > format.MaxSize { // which no sound device reports
			block.verdict = Damaged
		}
		if block.verdict == Good && size+int64(block.size) > b.plan.largestOutput {
			break
		}
		if asked != b.candidates[i].span {
			asked, room = b.candidates[i].span, span.Client.Room()
		}
		if span.stopped = span.stopped || room <= 0; span.stopped {
			block.verdict = LeftToHost // so that the kernels skip it
			continue
		}
		wanted = append(wanted, i)
		if block.verdict == Good {
			block.output = uint32(size)
			size, room = size+int64(block.size), room-int64(block.size)
		}
	}
	return r, size, wanted
}

func (b *batch) produce(texts, r round, size int64, wanted []int) error {
	output, err := b.newOutput(size)
	if err != nil {
		return err
	}
	defer output.Release()
	b.writeStates(r)
	b.expandRuns(texts, r, output.Buffer)
	b.checkCRCs(r, output.Buffer)
	if err := b.readStates(r); err != nil {
		return err
	}
	output.Buffer.AllowEviction()

	var blocks []Result
	for n, i := range wanted {
		s, c := b.blocks[i], b.candidates[i]
		span := &b.spans[c.span]
		blocks = append(blocks, Result{
			Start: int64(s.start) + span.shift(), End: int64(s.end) + span.shift(), Verdict: s.verdict,
			CRC: s.crc, Length: int(s.length), Size: int(s.size), Offset: int(s.output),
		})
		if n+1 == len(wanted) || b.candidates[wanted[n+1]].span != c.span {
			span.Client.Deliver(blocks, output, c.through)
			blocks = nil
		}
	}
	return nil
}

// newOutput allocates one of a few sizes, so that the pool is likely to have it.
func (b *batch) newOutput(size int64) (*Output, error) {
	const smallest, patience = 64 << 10, 10 * time.Millisecond
	class := b.plan.largestOutput
	for class/2 >= max(size, smallest) {
		class /= 2
	}
	// The memory may be with batches that are waiting for their turn.
	defer time.AfterFunc(patience, func() { b.engine.turns.leave(b.ticket) }).Stop()
	buffers, err := b.engine.account.AllocMore(b.ctx, b.all, class)
	if errors.Is(err, gpu.ErrNoMemory) {
		return nil, errCrowded
	} else if err != nil {
		return nil, err
	}
	output := &Output{Buffer: buffers[0]}
	output.Retain()
	return output, nil
}
