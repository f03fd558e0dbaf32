package decode

import (
	"github.com/blocksort/blocksort/internal/bz/decode/host"
	"github.com/blocksort/blocksort/internal/bz/decode/input"
	"github.com/blocksort/blocksort/internal/bz/decode/schedule"
	"github.com/blocksort/blocksort/internal/workers"
)

// hostScratch is what one thread needs to decode a block.
type hostScratch struct {
	decoder host.Decoder
	input   []byte
}

var (
	scratchPool workers.Scratch[hostScratch]
	decodedPool workers.Scratch[host.Decoded]
)

// decodeOnHost decodes the candidate that starts at a bit, in the excerpt's first byte, and releases the excerpt. It
// waits for one of the host's threads, on which it also calls `then`, unless that is nil or the block is bad. The block
// comes from decodedPool.
func decodeOnHost(in input.Excerpt, start int64, then func(*host.Decoded)) (*host.Decoded, error) {
	defer in.Release()
	workers.TakeThread()
	defer workers.ReleaseThread()
	scratch := scratchPool.Get()
	defer scratchPool.Put(scratch)

	block, measured := decodedPool.Get(), workload.Load().MeasureHost(1)
	if err := scratch.decoder.Decode(in.Bytes(&scratch.input), int(start%8), block); err != nil {
		decodedPool.Put(block)
		return nil, err
	}
	if then != nil {
		then(block)
	}
	measured(int64(block.End / 8))
	return block, nil
}

// A hostTask is a candidate that a worker of the host, or the consumer, has claimed.
type hostTask struct {
	claim schedule.HostClaim
	input input.Excerpt
}

// WorkOnHost implements workers.HostJob: it decodes the next candidate, if the schedule allows one.
func (d *dispatcher) WorkOnHost() {
	var task hostTask
	if !task.claimFrom(d) {
		return
	}
	r := result{start: task.claim.Start}
	// Most errors are those of false magic numbers. If this candidate is real, the consumer will find the error again.
	r.fromHost, _ = decodeOnHost(task.input, r.start, func(block *host.Decoded) {
		if inspect := d.inspect.Load(); inspect != nil && block.IsExpanded() {
			r.inspection = (*inspect)(block.Bytes(nil))
		}
	})
	if !task.report(d, r) {
		r.free()
	}
}

func (t *hostTask) claimFrom(d *dispatcher) (ok bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.ctx.Err() != nil {
		return false
	}
	t.claim, ok = d.schedule.ClaimForHost()
	if ok {
		t.input = d.input.Excerpt(t.claim.Start/8, (t.claim.End+7)/8)
		d.offerWork()
	}
	return ok
}

// report hands over the task's result, and returns whether it was still wanted.
func (t *hostTask) report(d *dispatcher, r result) (accepted bool) {
	size := 0
	if r.fromHost != nil {
		size = r.fromHost.Size
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	accepted = d.schedule.HostDone(&t.claim, r, size)
	d.changed.Notify()
	d.offerWork()
	return accepted
}
