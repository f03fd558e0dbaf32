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
	if p.err != nil {
		return Batch{}, p.err
	}
	b := batchBuilder{pipeline: p}
	err := p.placement.requireDevice()
	for err == nil && b.Buffer == nil {
		err = b.build()
	}
	if err != nil {
		p.fail(err)
		return Batch{}, err
	}
	return b.Batch, nil
}

// A batchBuilder makes one Batch out of a Pipeline's next blocks.
type batchBuilder struct {
	Batch
	pipeline *Pipeline
}

// build leaves the Batch without a Buffer if the blocks' output was evicted, and must be made again first.
func (b *batchBuilder) build() error {
	if err := b.findWholeBlock(); err != nil {
		return err
	}
	if b.pipeline.current.fromHost != nil {
		return b.uploadBlock()
	}
	return b.copyBlocks()
}

func (b *batchBuilder) findWholeBlock() error {
	p := b.pipeline
	err := p.findBlock()
	if err == nil && !p.config.Allows(p.current.Block) {
		return ErrMaxOutput
	}
	return err
}

// commit makes the current block the Batch's next.
func (b *batchBuilder) commit() {
	block := b.pipeline.current.Block
	block.Data = nil
	b.Blocks = append(b.Blocks, block)
	b.Size += block.Size
	b.pipeline.Commit()
}

// uploadBlock makes a Batch of the current block alone, which the host has decoded.
func (b *batchBuilder) uploadBlock() error {
	p := b.pipeline
	c, ctx := &p.current, p.config.Context
	buffer, err := p.placement.devices[0].AllocForCaller(ctx, int64(c.Size))
	if err != nil {
		return err
	}
	if err := buffer.Upload(ctx, 0, c.fromHost.Bytes(&c.expanded)); err != nil {
		buffer.Release()
		return err
	}
	b.Buffer = buffer
	b.commit()
	return nil
}

// copyBlocks makes a Batch of the current block and those that follow it in the same output.
func (b *batchBuilder) copyBlocks() error {
	p := b.pipeline
	output, offset := p.current.fromDevice.output, p.current.fromDevice.candidates[0].Offset
	size, err := b.sizeToCopy()
	if err != nil {
		return err
	}
	b.Buffer, err = b.copyOut(output, offset, size)
	if err == errEvicted {
		p.dispatcher.redo(inOutput(output))
		p.current.forget()
		return nil
	} else if err != nil {
		return err
	}

	// Some of the copied candidates may be false, and only the chain can tell. So commit the current block, and then
	// each next real block, for as long as its bytes are the next ones in the copy.
	for b.commit(); b.Size < size; b.commit() {
		if err := b.findWholeBlock(); err != nil {
			p.Abort(err) // the next call reports it
			break
		}
		next := p.current.fromDevice
		if next == nil || next.output != output || next.candidates[0].Offset != offset+b.Size {
			break
		}
	}
	return nil
}

// sizeToCopy returns how many bytes of good candidates stand end to end in the current block's output, from that block
// on. It leaves the budget enough room to decode the next blocks while the caller holds these, and goes past the first
// block only while the size is within half of the room that remains.
func (b *batchBuilder) sizeToCopy() (int, error) {
	current := b.pipeline.current.fromDevice
	d, first := current.device, current.candidates[0]
	room := d.Account(0).Room() - max(device.LeastMemory, current.output.Buffer.Size())
	if room < int64(first.Size) {
		return 0, d.Fault(fmt.Errorf("%w: the budget has no room for a batch of %d bytes", gpu.ErrNoMemory, first.Size))
	}
	size, inSameOutput := 0, inOutput(current.output)
	b.pipeline.dispatcher.eachDone(func(r result) bool {
		if !inSameOutput(r) {
			return false
		}
		for _, c := range r.fromDevice.candidates {
			if size > 0 && int64(size+c.Size) > room/2 {
				return false
			}
			if c.Verdict == device.Good && c.Offset == first.Offset+size {
				size += c.Size
			}
		}
		return true
	})
	return size, nil
}

// copyOut copies part of an output into a new buffer of the caller's.
func (b *batchBuilder) copyOut(output *device.Output, offset, size int) (*gpu.Buffer, error) {
	d := output.Buffer.Device()
	buffer, err := d.AllocForCaller(b.pipeline.config.Context, int64(size))
	if err != nil {
		return nil, err
	}
	if !output.Buffer.PreventEviction() {
		buffer.Release()
		return nil, errEvicted
	}
	defer output.Buffer.AllowEviction()
	queue := d.Queue()
	queue.Copy(buffer, 0, output.Buffer, int64(offset), int64(size))
	if err := queue.Close(); err != nil {
		buffer.Release()
		return nil, err
	}
	return buffer, nil
}
