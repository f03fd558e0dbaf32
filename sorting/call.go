package sorting

import (
	"errors"
	"fmt"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/sort/config"
	"github.com/blocksort/blocksort/internal/sort/device"
	"github.com/blocksort/blocksort/internal/sort/host"
	"github.com/blocksort/blocksort/internal/sort/key"
	"github.com/blocksort/blocksort/internal/sort/multi"
	"github.com/blocksort/blocksort/internal/workers"
)

// A call is one call of this package, with its settings.
type call config.Config

func newCall(length int, opts []Option) (*call, error) {
	c, err := config.New(length, opts)
	return (*call)(c), err
}

func (c *call) algorithm() Algorithm { return Algorithm(c.Algorithm) }

func keyJob[K Key](c *call) device.Job {
	return device.Job{
		Algorithm: c.Algorithm,
		Len:       c.Length,
		Order:     key.OrderOf[K](c.Descending),
		Segments:  c.Segments,
		Checks:    c.Checks,
	}
}

// numbered gives a job the keys' positions as its values.
func numbered(job device.Job) device.Job {
	job.ValueSize, job.Numbered = gpu.SizeOf[uint32](), true
	return job
}

func (c *call) workers() *workers.Team { return workers.NewTeam(c.Context, c.Threads) }

// hostJob leaves out the gaps between segments; see withoutGaps.
func (c *call) hostJob() host.Job {
	return host.Job{Workers: c.workers(), Descending: c.Descending, Segments: c.Segments.Packed(c.Length)}
}

func (c *call) multiJob(devices []*gpu.Device, job device.Job) multi.Job {
	return multi.Job{
		Job: job, Strategy: c.Strategy, Devices: devices, MemoryLimit: c.MemoryLimit,
		Workers: c.workers(), Watch: c.Watch, Beside: c.Beside,
	}
}

func (c *call) sortSlices(devices []*gpu.Device, job device.Job, data multi.Slices) error {
	return c.withPlan(devices, job, func(plan multi.Plan) error { return plan.Sort(c.Context, data) })
}

// withPlan plans a sort of slices on devices, and passes the plan to run.
func (c *call) withPlan(devices []*gpu.Device, job device.Job, run func(multi.Plan) error) error {
	if job.Indivisible() && c.Strategy != 0 {
		return c.noStrategy("segments or a comparison")
	}
	plan, err := c.multiJob(devices, job).Plan()
	if err == nil {
		err = run(plan)
	}
	return c.explain(err)
}

// explain turns an error of a lower package into one of this package. The context's error is returned as it is.
func (c *call) explain(err error) error {
	if err == nil || err == c.Context.Err() {
		return err
	}
	if short, ok := errors.AsType[*gpu.ShortageError](err); ok && short.OwnLimit {
		return fmt.Errorf("%w: a device memory limit of %d bytes is too small: this sort needs %d", ErrOption, short.Room, short.Need)
	}
	return fmt.Errorf("sorting: %w", err)
}
