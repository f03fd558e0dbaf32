package encode

import (
	"golang.org/x/sync/errgroup"

	"github.com/blocksort/blocksort/internal/bz/encode/host"
	"github.com/blocksort/blocksort/internal/bz/encode/schedule"
	"github.com/blocksort/blocksort/internal/workers"
)

// Beside a GPU of similar speed the host works as another device would: it claims spans of the kept input, and makes their
// cuts itself.

const (
	// spanWorkers is how many spans the host works on at once. One is cut while the last blocks of the other end.
	spanWorkers = 2
	// spansBeside is how many more spans a Pipeline keeps, so that the host has work while the caller waits for the GPU.
	spansBeside = 4
)

// spanCrew is the workers that take spans for the host. They mostly wait for the host's threads.
var spanCrew = workers.NewCrew(func() int { return spanWorkers }, func(c *workers.Crew[spanJob]) {
	if job, ok := c.Next(); ok {
		job.workOnSpan()
	}
})

type spanJob interface{ workOnSpan() }

// useHostBeside says whether the host may claim spans too.
func (d *dispatcher) useHostBeside(beside bool) { d.update(func() { d.beside = beside }) }

// workOnSpan encodes the next span on the host, if there is one. The span has a whole block for each thread, and the
// start of one more.
func (d *dispatcher) workOnSpan() {
	var t *task
	var input [][]byte
	d.update(func() {
		if !d.beside || d.ctx.Err() != nil {
			return
		}
		if t = d.schedule.ClaimBlocks(d.threads + 1); t != nil {
			input = d.startReading(t)
		}
	})
	if t == nil {
		return
	}
	blocks, cut := cutSpan(input, d.level, t.From.Overhang, t.Last)
	d.update(func() {
		d.schedule.Cut(t, cut)
		d.stopReading()
	})
	r, err := d.encodeBlocks(blocks, t.From.Offset)
	t.Work.result = r
	for _, block := range r.blocks {
		d.update(func() { d.schedule.Place(t, int64(block.Bits)) })
	}
	d.finish(t, err)
}

// cutSpan waits for one of the host's threads, and returns a span's whole blocks. As on a device, the block that reaches
// the span's end is whole only if the stream ends there.
func cutSpan(input [][]byte, level, overhang int, last bool) (blocks []*host.Block, cut schedule.Cut) {
	workers.TakeThread()
	defer workers.ReleaseThread()
	cutter := host.NewCutter(level, overhang)
	for _, data := range input {
		for len(data) > 0 {
			used, full := cutter.Add(data)
			data = data[used:]
			if full {
				blocks = append(blocks, takeBlock(cutter))
			}
		}
	}
	if last && cutter.Size() > 0 {
		blocks = append(blocks, takeBlock(cutter))
	}
	for _, block := range blocks {
		cut.Size += int64(block.Size)
		cut.Text += int64(len(block.Text))
	}
	cut.Overhang = cutter.Overhang()
	return blocks, cut
}

// encodeBlocks encodes blocks that start at an offset of the input, on the Pipeline's threads, into one result.
func (d *dispatcher) encodeBlocks(blocks []*host.Block, offset int64) (*result, error) {
	parts, start := make([]*result, len(blocks)), offset
	var encoding errgroup.Group
	encoding.SetLimit(d.threads)
	for i, block := range blocks {
		at := offset
		offset += int64(block.Size)
		encoding.Go(func() (err error) {
			parts[i], err = d.encodeAndCheck(block, at)
			return err
		})
	}
	err := encoding.Wait()

	all := newResult(offset-start, nil)
	all.blocks, all.data = all.blocks[:0], all.data[:0]
	for _, part := range parts {
		block := part.blocks[0]
		block.Start += 8 * len(all.data)
		all.blocks = append(all.blocks, block)
		all.data = append(all.data, part.bitsOf(part.blocks[0]).Data...)
		part.recycle()
	}
	return all, err
}
