// Package place decides whether work runs on the host or on a device. Every kind of job follows the same policy:
//
//   - If the caller or BLOCKSORT_DEVICE names the host or some devices, the work runs there, and a device's fault is
//     the call's error.
//   - Otherwise placement is automatic. Work stays on the host until there is enough of it to pay for starting the
//     best GPU, which a [Workload] keeps track of. If that GPU fails, the host finishes the work.
//   - A GPU is used only while it helps. It must pass a quick probe before it is started (probe.go). From then on the
//     Workload compares its rate with the host's (race.go), and gives a [Verdict].
//
// A job that runs in one place from start to end uses [Call.Run]. One that can move part way, as a Reader does, keeps a
// [Backlog].
package place

import (
	"context"
	"errors"

	"github.com/blocksort/blocksort/internal/gpu"
)

// A Call is what the caller has said about where one job runs.
type Call struct {
	Context    context.Context
	Choice     gpu.Choice         // with BLOCKSORT_DEVICE already applied
	OnFallback func(reason error) // may be nil
	// Fatal, if it is not nil, matches the errors after which the host cannot take over.
	Fatal error
}

// Run runs a job by calling onDevices or onHost, or both if it falls back. If placement is automatic, pickGPU returns
// the GPU that is worth using, or nil, or the reason why that GPU could not be started. onDevices is called
// again if a device turns out to have less memory than it planned for.
func (c Call) Run(pickGPU func() (*gpu.Device, error), onDevices func([]*gpu.Device) error, onHost func() error) error {
	runOn := func(devices ...*gpu.Device) error {
		return gpu.RunJob(func() error { return onDevices(devices) }, devices...)
	}
	switch {
	case len(c.Choice.Devices) > 0:
		return runOn(c.Choice.Devices...)
	case c.Choice.Host:
		return onHost()
	}
	d, fault := pickGPU()
	if d != nil {
		fault = runOn(d)
		if fault == nil || c.Context.Err() != nil || errors.Is(fault, c.Fatal) {
			return fault
		}
	}
	if fault != nil && c.OnFallback != nil {
		c.OnFallback(fault)
	}
	return onHost()
}

// NoGPU is the pickGPU of a job that the host does faster than any GPU.
func NoGPU() (*gpu.Device, error) { return nil, nil }

// RunMeasured is Run for a job of a Workload, with so much work for so many threads. If placement is automatic, the
// Workload picks the GPU, which must also suit this job. It then learns how long the job took.
func (c Call) RunMeasured(
	w *Workload, work int64, threads int, suits func(*gpu.Device) bool, onDevices func([]*gpu.Device) error, onHost func() error,
) error {
	if !c.Choice.Automatic() {
		return c.Run(NoGPU, onDevices, onHost)
	}
	pickGPU := func() (*gpu.Device, error) {
		d, err := w.GPUFor(work, threads)
		if d == nil || !suits(d) {
			return nil, err
		}
		return d, nil
	}
	measuredOnGPU := func(devices []*gpu.Device) error {
		done := w.MeasureGPU(devices[0])
		var finished int64 // deferred, since the caller's code may panic
		defer func() { done(finished) }()
		err := onDevices(devices)
		if err == nil {
			finished = work
		} else if errors.Is(err, gpu.ErrDevice) && !errors.Is(err, gpu.ErrNoMemory) {
			finished = 1 // the time was wasted, so a GPU that keeps failing counts as very slow
		}
		return err
	}
	return c.Run(pickGPU, measuredOnGPU, func() error {
		done := w.MeasureHost(threads)
		err := onHost()
		if err == nil {
			done(work)
		}
		return err
	})
}

// Devices returns the devices for work that must not run on the host: those that the choice names, or if it is
// automatic the best GPU. There are none if it names the host, or if there is no GPU.
func Devices(choice gpu.Choice) []*gpu.Device {
	if !choice.Automatic() {
		return choice.Devices
	}
	if best := gpu.Best(); best != nil {
		return []*gpu.Device{best}
	}
	return nil
}
