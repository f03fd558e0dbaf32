// Package multi sorts slices on one device or several, even slices that are larger than the devices' memory. Its two
// strategies are those of Maltenberger, Ilic, Tolovski and Rabl, and each has a file here. On one device, P2P is the
// plain upload, sort and download.
package multi

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/sort/device"
	"github.com/blocksort/blocksort/internal/sort/host"
	"github.com/blocksort/blocksort/internal/workers"
)

// A Strategy is a way to share a sort out.
type Strategy int

// The strategies.
const (
	P2P Strategy = iota + 1
	Heterogeneous
)

// A Job is a sort of slices, and what it may use. One that is indivisible runs on the first device, whatever Strategy says.
type Job struct {
	device.Job
	Strategy    Strategy // 0 for P2P if the devices hold the data, and else Heterogeneous
	Devices     []*gpu.Device
	MemoryLimit int64 // on each device; or 0
	Workers     *workers.Team
	Watch       Watch // or nil
}

// A Plan is a job that is known to fit.
type Plan struct {
	Job
	Chunks int // how many the data is cut into
}

// Plan picks the strategy, and cuts the data up. It builds and allocates nothing.
func (j Job) Plan() (Plan, error) {
	if j.Numbered && int64(j.Len) > math.MaxUint32 {
		return Plan{}, fmt.Errorf("%w: positions have 32 bits, and there are %d", device.ErrTooLong, j.Len)
	}
	if j.Indivisible() {
		j.Strategy = P2P
		whole := Plan{j, 1}
		_, err := whole.buffers(j.Devices[0], 1)
		return whole, err
	}
	if j.Strategy != Heterogeneous {
		if p, err := j.planP2P(); err == nil || j.Strategy == P2P {
			return p, err
		}
	}
	return j.planHeterogeneous()
}

// Sort sorts the data. Any error but ErrDataLost leaves the caller's slices as they were.
func (p Plan) Sort(ctx context.Context, data Slices) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if p.Numbered && p.Chunks > 1 {
		p.Workers.EachChunk(p.Len, func(_, start, end int) {
			for i := start; i < end; i++ {
				binary.NativeEndian.PutUint32(data.Values[i*p.ValueSize:], uint32(i))
			}
		})
	}
	if p.Strategy == P2P {
		return p.sortP2P(ctx, data)
	}
	return p.sortHeterogeneous(ctx, data)
}

func (j Job) format() host.Format { return host.Format{Order: j.Order, ValueSize: j.ValueSize} }

// start returns where a chunk starts. Their lengths differ by one at most.
func (p Plan) start(chunk int) int { return chunk*(p.Len/p.Chunks) + min(chunk, p.Len%p.Chunks) }

func (p Plan) length(chunk int) int { return p.start(chunk+1) - p.start(chunk) }

// chunkPlan lays out the sort of so many elements on a device.
func (p Plan) chunkPlan(d *gpu.Device, length int) (device.Plan, error) {
	job := p.Job.Job
	job.Len, job.Numbered = length, p.numberedOnDevice()
	return job.Plan(d)
}

// numberedOnDevice reports whether a device fills in the positions. It counts from the start of its chunk, so for
// several chunks the host does.
func (p Plan) numberedOnDevice() bool { return p.Numbered && p.Chunks == 1 }

// buffers returns the sizes of the keys and values of `slots` chunks, and then of the scratch memory that they share.
// It fails if the device cannot hold them.
func (p Plan) buffers(d *gpu.Device, slots int) ([]int64, error) {
	longest := p.length(0)
	long, err := p.chunkPlan(d, longest)
	if err != nil {
		return nil, err
	}
	short, _ := p.chunkPlan(d, p.length(p.Chunks-1)) // only a length can be refused
	var sizes []int64
	for range slots {
		sizes = append(sizes, int64(longest)*int64(p.Order.Size), int64(longest)*int64(p.ValueSize))
	}
	sizes = device.Around(sizes, long, short)
	return sizes, d.Account(p.MemoryLimit).Fits(sizes...)
}

// sortChunk sorts so many elements where they are.
func (p Plan) sortChunk(data device.Data, length int, scratch gpu.Buffers) error {
	plan, err := p.chunkPlan(data.Keys.Device(), length)
	if err != nil {
		return err
	}
	return plan.Finish(data, scratch)
}

// allocate takes what buffers lays out. The end of ctx stops only a wait for memory.
func (p Plan) allocate(ctx context.Context, d *gpu.Device, slots int) (gpu.Buffers, error) {
	sizes, err := p.buffers(d, slots)
	if err != nil {
		return nil, err
	}
	return d.Account(p.MemoryLimit).AllocUntil(ctx, sizes...)
}
