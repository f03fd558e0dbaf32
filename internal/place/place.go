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
