package decode

import (
	"fmt"

	"github.com/blocksort/blocksort/internal/bz/decode/device"
	"github.com/blocksort/blocksort/internal/gpu"
)

// A Batch is consecutive blocks whose bytes stand end to end in a buffer that the caller owns.
type Batch struct {
	Buffer *gpu.Buffer
	Size   int
	Blocks []Block
}

// NextBatch commits the next blocks, as many as are ready side by side on a device. Errors are as for Peek, and a
// block that reaches past Config.MaxOutput is ErrMaxOutput.
func (p *Pipeline) NextBatch() (Batch, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.err != nil {
		return Batch{}, p.err
	}
	err := p.requireDevice()
	for err == nil {
		if err = p.peekWhole(); err != nil {
			break
		}
		gather := p.copyRun
		if p.current.Device == nil {
			gather = p.uploadCurrent
		}
		var batch Batch
		if batch, err = gather(); err == nil && batch.Buffer != nil {
			return batch, nil
		}
	}
	return Batch{}, p.fail(err)
}

func (p *Pipeline) peekWhole() error {
	err := p.peek()
	if err == nil && !p.config.Allows(p.current.Block) {
		return ErrMaxOutput
	}
	return err
}

// take commits the current block as the batch's next.
func (p *Pipeline) take(batch *Batch) {
	block := p.current.Block
	block.Data = nil
	batch.Blocks, batch.Size = append(batch.Blocks, block), batch.Size+block.Size
	p.commit()
}

// uploadCurrent makes a batch of a block that the host took.
func (p *Pipeline) uploadCurrent() (batch Batch, err error) {
	c, ctx, d := &p.current, p.config.Context, p.route.shares[0].crew.engine.Device()
	p.unlocked(func() {
		if batch.Buffer, err = d.Keep(ctx, int64(c.Size)); err != nil {
			return
		}
		if err = batch.Buffer.Upload(ctx, 0, c.decoded.Bytes(&c.spare)); err != nil {
			batch.Buffer.Release()
		}
	})
	if err == nil {
		p.take(&batch)
	}
	return batch, err
}

// copyRun makes a batch of the current block and those that follow it in its output. The batch has no Buffer if that
// output must be made again.
func (p *Pipeline) copyRun() (batch Batch, err error) {
	output, offset := p.tasks.head().output, p.tasks.head().blocks[0].Offset
	d := output.Buffer.Device()
	size, err := p.runSize(output)
	if err == nil {
		p.unlocked(func() { batch.Buffer, err = d.Keep(p.config.Context, size) })
	}
	if err != nil {
		return Batch{}, err
	}
	if !output.Buffer.PreventEviction() {
		batch.Buffer.Release()
		p.redo(output)
		p.current.clear()
		return Batch{}, nil
	}
	p.unlocked(func() {
		defer output.Buffer.AllowEviction()
		queue := d.Queue()
		queue.Copy(batch.Buffer, 0, output.Buffer, int64(offset), size)
		err = queue.Close()
	})
	if err != nil {
		batch.Buffer.Release()
		return Batch{}, err
	}

	// Only the chain can tell which of the blocks that were copied are real.
	for p.take(&batch); int64(batch.Size) < size; p.take(&batch) {
		if err := p.peekWhole(); err != nil {
			_ = p.end(err) // for the next call to report
			break
		}
		if t := p.tasks.head(); p.current.Device == nil || t.output != output || t.blocks[0].Offset != offset+batch.Size {
			break
		}
	}
	return batch, nil
}

// runSize returns how many bytes of good blocks stand end to end in the output, from the current one on. It leaves
// room for the caller to hold them while the next are decoded.
func (p *Pipeline) runSize(output *device.Output) (int64, error) {
	d, first := output.Buffer.Device(), p.tasks.head().blocks[0]
	room := d.Account(0).Room() - max(device.LeastMemory, output.Buffer.Size())
	if room < int64(first.Size) {
		return 0, d.Fault(fmt.Errorf("%w: the budget has no room for a batch of %d bytes", gpu.ErrNoMemory, first.Size))
	}
	size := 0
	for _, t := range p.tasks.list {
		for _, block := range t.blocks {
			if t.output != output || size > 0 && int64(size+block.Size) > room/2 {
				return int64(size), nil
			}
			if block.Verdict == device.Good && block.Offset == first.Offset+size {
				size += block.Size
			}
		}
	}
	return int64(size), nil
}
