package encode

import (
	"github.com/blocksort/blocksort/internal/bz/encode/device"
	"github.com/blocksort/blocksort/internal/bz/encode/host"
	"github.com/blocksort/blocksort/internal/workers"
)

var (
	idleBlocks   workers.Scratch[host.Block] // for the memory of their texts
	idleEncoders workers.Scratch[host.Encoder]
)

// takeBlock takes a cutter's open block. The block comes from idleBlocks.
func takeBlock(cutter *host.Cutter) *host.Block {
	block := idleBlocks.Get()
	*block = cutter.Take(block.Text)
	return block
}

// WorkOnHost implements workers.HostJob: it encodes the next block, if the schedule allows one.
func (d *dispatcher) WorkOnHost() {
	var t *task
	d.update(func() { t = d.schedule.ClaimForHost() })
	if t != nil && d.ctx.Err() == nil {
		d.encodeOnHost(t)
	}
}

// encodeOnHost does a task that a worker of the host, or the caller, has claimed.
func (d *dispatcher) encodeOnHost(t *task) {
	r, err := d.encodeAndCheck(t.Work.block, t.From.Offset)
	t.Work = work{result: r}
	d.update(func() { d.schedule.Place(t, int64(r.blocks[0].Bits)) })
	d.finish(t, err)
}

// encodeAndCheck encodes a block from takeBlock that starts at an offset of the input, and gives the block back.
func (d *dispatcher) encodeAndCheck(block *host.Block, offset int64) (*result, error) {
	r := encodeBlock(block)
	idleBlocks.Put(block)
	if d.check {
		return r, checkOnHost(r, r.blocks[0], offset, d.level)
	}
	return r, nil
}

// encodeBlock waits for one of the host's threads, and encodes a block.
func encodeBlock(block *host.Block) *result {
	workers.TakeThread()
	defer workers.ReleaseThread()
	encoder := idleEncoders.Get()
	defer idleEncoders.Put(encoder)

	measured := workload.Load().MeasureHost(1)
	defer measured(int64(len(block.Text)))
	r := newResult(int64(len(block.Text)), nil)
	encoded := device.Block{Size: block.Size, CRC: block.CRC}
	r.data, encoded.Bits = encoder.Encode(r.data, *block)
	r.blocks = append(r.blocks[:0], encoded)
	return r
}

// finish reports the end of a task, on the host or on a device.
func (d *dispatcher) finish(t *task, err error) {
	d.update(func() {
		d.schedule.Done(t, err)
		d.changed.Notify()
	})
}
