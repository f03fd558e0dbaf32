package multi

import (
	"context"

	"github.com/blocksort/blocksort/internal/caller"
	"github.com/blocksort/blocksort/internal/gpu"
)

// A Phase is a kind of step.
type Phase int

// The phases.
const (
	Upload Phase = iota
	Sort
	Merge
	Download
	Phases // how many there are
)

func (p Phase) String() string { return [...]string{"upload", "sort", "merge", "download"}[p] }

// A Step is one transfer, one sort on a device, or the host's merge.
type Step struct {
	Plan    Plan
	Phase   Phase
	Devices []*gpu.Device // none for the host's merge
}

// A Watch is given each step of a sort, and must call run to carry it out. It is how commands time a sort and show its
// progress, and how tests make one device fail.
//
// It is called on several goroutines at once, but never from within run. If it panics or calls runtime.Goexit, the sort
// stops as it does after an error, and the same then happens on the goroutine that called [Plan.Sort].
type Watch func(step Step, run func() error) error

// step is stepOn for one device.
func (p Plan) step(ctx context.Context, phase Phase, d *gpu.Device, run func() error) error {
	return p.stepOn(ctx, phase, []*gpu.Device{d}, run)
}

// stepOn runs one step, unless ctx has ended. All of a sort's transfers and launches go through here.
func (p Plan) stepOn(ctx context.Context, phase Phase, devices []*gpu.Device, run func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if p.Watch == nil {
		return run()
	}
	return caller.Call(func() error { return p.Watch(Step{p, phase, devices}, run) })
}
