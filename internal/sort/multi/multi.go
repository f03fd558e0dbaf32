// Package multi sorts slices on one device or several, even slices that are larger than the devices' memory. Its two
// strategies are those of Maltenberger, Ilic, Tolovski and Rabl (doi:10.1145/3514221.3517842), and each has a file here.
// On one device, P2P is a plain upload, sort and download.
package multi

import (
	"context"
	"fmt"
	"math"

	"github.com/blocksort/blocksort/internal/caller"
	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/sort/device"
	"github.com/blocksort/blocksort/internal/sort/host"
	"github.com/blocksort/blocksort/internal/workers"
)

// A Strategy is a way to divide a sort among devices.
type Strategy int

// The strategies.
const (
	P2P Strategy = iota + 1
	Heterogeneous
)

// A Job is a sort of slices, and what it may use. An indivisible job runs on the first device. If it has segments of keys
// and does not fit there, its strategy is Heterogeneous.
type Job struct {
	device.Job
	Strategy    Strategy // 0 for P2P if the devices can hold the data, and otherwise Heterogeneous
	Devices     []*gpu.Device
	MemoryLimit int64 // in bytes, on each device; or 0
	Workers     *workers.Team
	Watch       Watch // or nil

	// Beside, if it is not nil, sorts a chunk in place on the host. With Heterogeneous, the host then takes chunks as a
	// device does.
	Beside func(chunk host.Entries) error
}

// A Plan is a job that is known to fit its devices' memory, with its Strategy filled in.
type Plan struct {
	Job
	Chunks int // how many chunks the data is cut into
}

// Plan picks the strategy and the number of chunks. It builds and allocates nothing.
func (j Job) Plan() (Plan, error) {
	if j.Numbered && int64(j.Len) > math.MaxUint32 {
		return Plan{}, fmt.Errorf("%w: positions have 32 bits, and there are %d", device.ErrTooLong, j.Len)
	}
	mustBeResident := j.Less != "" || j.Strategy == P2P
	if mustBeResident || j.Strategy == 0 {
		p, err := j.planResident()
		if err != nil && j.Lean().Algorithm != j.Algorithm {
			j.Job = j.Lean()
			p, err = j.planResident()
		}
		if err == nil || mustBeResident {
			return p, err
		}
	}
	j.Job = j.Lean() // the transfers hide the sorts, so it matters only that the chunks are few
	return j.planHeterogeneous()
}

// planResident plans a sort in which the devices hold all the data at once.
func (j Job) planResident() (Plan, error) {
	if !j.Indivisible() {
		return j.planP2P()
	}
	j.Strategy = P2P
	whole := Plan{j, 1}
	_, err := whole.layOut(j.Devices[0], 1)
	return whole, err
}

// Sort sorts the data. Any error but ErrDataLost leaves the caller's slices as they were.
//
// Once ctx has ended, no further step starts, unless the result is already being written to the slices. That is always
// finished, and Sort then returns nil.
func (p Plan) Sort(ctx context.Context, data Slices) error {
	if p.Numbered && !p.numberedOnDevice() {
		p.writePositions(ctx, data.Values)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if p.Strategy == P2P {
		return caller.Surface(p2pSort{p}.run(ctx, data))
	}
	return caller.Surface(heterogeneousSort{p}.run(ctx, data))
}

func (j Job) hostLayout() host.Layout { return host.Layout{Order: j.Order, ValueSize: j.ValueSize} }

// chunkStart returns the position of a chunk's first element. The chunks' lengths differ by one at most, and the longer
// ones come first.
func (p Plan) chunkStart(chunk int) int { return chunk*(p.Len/p.Chunks) + min(chunk, p.Len%p.Chunks) }

func (p Plan) chunkLen(chunk int) int { return p.chunkStart(chunk+1) - p.chunkStart(chunk) }

// chunkJob returns the sort of one chunk on a device.
func (p Plan) chunkJob(chunk int) device.Job {
	job := p.Job.Job
	job.Len = p.chunkLen(chunk)
	job.Numbered = p.numberedOnDevice()
	job.Prenumbered = p.Numbered && !job.Numbered
	if p.cutsSegments() {
		job.Segments = p.mostSegments()
	}
	return job
}

// sortChunk sorts a chunk that is on a device, and waits for it.
func (p Plan) sortChunk(chunk int, data device.Data, scratch device.Scratch) error {
	job := p.chunkJob(chunk)
	if p.cutsSegments() {
		job.Segments = p.Segments.Within(p.chunkStart(chunk), p.chunkStart(chunk+1), p.Len)
	}
	plan, err := job.Plan(data.Keys.Device())
	if err != nil {
		return err
	}
	return plan.Run(data, scratch)
}
