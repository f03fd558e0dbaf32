package device

import (
	"errors"
	"time"

	"github.com/blocksort/blocksort/internal/gpu"
)

// errNoOutputMemory ends a batch early, without a fault. Waiting for the output's memory would deadlock, because it
// can only become free when this batch gives up its workspace.
var errNoOutputMemory = errors.New("no memory for the output")

// layOutOutput returns as many of the remaining blocks as one output holds, and sets each good block's offset in it.
// It asks the clients how much room they have, and stops each span when its room is used up.
func (d *decoding) layOutOutput(remaining round) round {
	r := round{first: remaining.first}
	var size, room int64
	var asked *placedSpan // the span whose client was last asked for its room
	for ; r.count < remaining.count; r.count++ {
		block, candidate := &d.batch.blocks[r.end()], &d.input.candidates[r.end()]
		if block.verdict == Good && size+int64(block.size) > d.batch.plan.largestOutput {
			break
		}
		span := candidate.span
		if span != asked {
			asked = span
			room = span.Client.Room()
		}
		if room <= 0 {
			span.stopped = true
		}
		switch {
		case span.stopped:
			candidate.skipped = true
			block.verdict = LeftToHost // so that the kernels skip it too
		case block.verdict == Good:
			block.output = uint32(size)
			size += int64(block.size)
			room -= int64(block.size)
		}
	}
	return r
}

// newOutput allocates the output of a round's good blocks.
func (d *decoding) newOutput(r round) (*Output, error) {
	const smallest, longestWait = 64 << 10, 10 * time.Millisecond
	b := d.batch
	var needed int64
	for _, block := range b.blocksOf(r) {
		if block.verdict == Good {
			needed += int64(block.size)
		}
	}
	// Outputs come in few sizes, so that the device's pool of buffers is likely to have one.
	size := b.plan.largestOutput
	for size/2 >= max(needed, smallest) {
		size /= 2
	}
	// The memory may be held by batches that cannot be admitted until this one ends, which would be a deadlock. So if
	// the allocation takes long, this batch leaves the admission's line and lets them go first.
	leaveLine := time.AfterFunc(longestWait, func() { b.engine.admission.leave(d.ticket) })
	defer leaveLine.Stop()
	buffers, err := b.engine.account.AllocMore(b.ctx, b.all, size)
	if errors.Is(err, gpu.ErrNoMemory) {
		return nil, errNoOutputMemory
	} else if err != nil {
		return nil, err
	}
	output := &Output{Buffer: buffers[0]}
	output.Retain()
	return output, nil
}

// deliver hands a round's results to their clients, in one call for each span.
func (d *decoding) deliver(r round, output *Output) {
	var results []Result
	candidates := d.input.candidates[r.first:r.end()]
	for i, block := range d.batch.blocksOf(r) {
		c := candidates[i]
		if c.skipped {
			continue
		}
		results = append(results, resultOf(block, c.span))
		lastOfSpan := i+1 == len(candidates) || candidates[i+1].span != c.span || candidates[i+1].skipped
		if lastOfSpan {
			c.span.Client.Deliver(results, output, c.through)
			results = nil
		}
	}
}

func resultOf(block blockState, span *placedSpan) Result {
	result := Result{Start: span.toClient(int64(block.start)), Verdict: block.verdict}
	if block.verdict == Good {
		result.End = span.toClient(int64(block.end))
		result.CRC = block.crc
		result.Length = int(block.length)
		result.Size = int(block.size)
		result.Offset = int(block.output)
	}
	return result
}
