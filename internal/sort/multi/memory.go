package multi

import (
	"context"
	"slices"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/sort/device"
)

// A deviceLayout is the sizes of what a sort holds on one device: some slots, each of which has room for any one chunk,
// and the scratch for sorting one chunk at a time.
type deviceLayout struct {
	slots                int
	keyBytes, valueBytes int64 // of one slot
	scratch              device.ScratchSizes
}

// sizes lists the keys and values of each slot, and then the scratch.
func (l deviceLayout) sizes() []int64 {
	return append(slices.Repeat([]int64{l.keyBytes, l.valueBytes}, l.slots), l.scratch.List()...)
}

// layOut returns the layout of a device with so many slots. It fails if the device can never hold that much.
func (p Plan) layOut(d *gpu.Device, slots int) (deviceLayout, error) {
	// Chunks have one of two lengths. The shorter may need more scratch, if it falls under another row of the tuning.
	longer, err := p.chunkJob(0).Plan(d)
	if err != nil {
		return deviceLayout{}, err
	}
	shorter, err := p.chunkJob(p.Chunks - 1).Plan(d)
	if err != nil {
		return deviceLayout{}, err
	}
	length := int64(p.chunkLen(0))
	l := deviceLayout{
		slots:      slots,
		keyBytes:   length * int64(p.Order.Size),
		valueBytes: length * int64(p.ValueSize),
		scratch:    longer.Scratch.Max(shorter.Scratch),
	}
	if p.cutsSegments() {
		l.scratch.SegmentBounds = 2 * positionSize * int64(p.mostSegments().Count)
	}
	return l, d.Account(p.MemoryLimit).Fits(l.sizes()...)
}

// deviceMemory is the buffers of a deviceLayout.
type deviceMemory struct {
	slots   []device.Data
	scratch device.Scratch
	all     gpu.Buffers // to release
}

// allocate takes the memory for so many slots on a device. The end of ctx stops only a wait: memory that is free is
// taken even then.
func (p Plan) allocate(ctx context.Context, d *gpu.Device, slots int) (deviceMemory, error) {
	l, err := p.layOut(d, slots)
	if err != nil {
		return deviceMemory{}, err
	}
	if err := p.chunkJob(0).PassKnownAnswer(d); err != nil {
		return deviceMemory{}, err
	}
	all, err := d.Account(p.MemoryLimit).AllocUntil(ctx, l.sizes()...)
	if err != nil {
		return deviceMemory{}, err
	}
	memory := deviceMemory{scratch: l.scratch.Assign(all[2*slots:]), all: all}
	for slot := range slots {
		memory.slots = append(memory.slots, device.Data{Keys: all[2*slot], Values: all[2*slot+1]})
	}
	return memory, nil
}
