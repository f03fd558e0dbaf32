// Package ocl finds OpenCL devices, keeps typed buffers on them, and runs kernels of your own.
//
// It needs no cgo, and no OpenCL at link time: one binary runs with or without a GPU. Built with the tag noopencl,
// or for a platform other than Linux, macOS or Windows on amd64 or arm64, it finds no devices.
//
// Everything here is safe for concurrent use.
package ocl

import (
	"fmt"

	"github.com/blocksort/blocksort/internal/gpu"
)

// ErrDevice matches, through [errors.Is], every error that is the device's fault and not the input's.
var ErrDevice = gpu.ErrDevice

// A Device is a GPU, or anything else that runs OpenCL 1.2. It is opened at its first use, and stays open.
type Device gpu.Device

// Devices lists the devices, best first: GPUs with memory of their own, then other GPUs, then CPUs. It opens none
// of them, and returns the same pointers each time. With no OpenCL there are no devices and no error.
//
// A card that has several drivers is listed once, under its maker's. A device that is too small for this module's kernels
// comes last, and can run only yours.
func Devices() ([]*Device, error) { return public(gpu.Devices()), nil }

// Select returns the devices that spec names, as the commands' --device flag does: "gpu" for every GPU, or indexes
// into [Devices] such as "0" or "0,2". It is an error if there is no such device.
func Select(spec string) ([]*Device, error) {
	if spec == "auto" || spec == "host" {
		return nil, fmt.Errorf("ocl: %q is not a list of devices: for auto pass no option, and for host pass HostOnly", spec)
	}
	devices, err := gpu.Select(spec)
	if err != nil {
		return nil, err
	}
	return public(devices), nil
}

func public(devices []*gpu.Device) []*Device {
	var list []*Device
	for _, d := range devices {
		list = append(list, (*Device)(d))
	}
	return list
}

func (d *Device) inner() *gpu.Device { return (*gpu.Device)(d) }

// Info has the properties that a driver reports for a device.
type Info struct {
	Name         string
	Vendor       string
	Platform     string
	Driver       string // the driver's version
	Version      string // the OpenCL version
	GPU          bool
	Memory       int64 // in bytes
	MaxBuffer    int64 // the size of the largest buffer, in bytes
	ComputeUnits int
	PCIAddress   string // such as "0000:3b:00.0"; empty when the driver does not say
}

// Info describes the device.
func (d *Device) Info() Info {
	c := d.inner().Info()
	return Info{
		Name: c.Name, Vendor: c.Vendor, Platform: c.Platform, Driver: c.Driver, Version: c.Version, GPU: c.GPU,
		Memory: c.Memory, MaxBuffer: c.MaxBuffer, ComputeUnits: c.ComputeUnits, PCIAddress: c.PCIAddress,
	}
}

// String returns the device's name.
func (d *Device) String() string { return d.inner().String() }

// MemoryBudget returns how many bytes this process may hold on the device: your buffers and all of this module's work.
// It starts as nine tenths of the device's memory, and for an integrated GPU at most half of the host's.
func (d *Device) MemoryBudget() int64 { return d.inner().Budget() }

// SetMemoryBudget changes the budget. What is in use stays, even if it is over the new budget.
func (d *Device) SetMemoryBudget(bytes int64) error {
	if memory := d.Info().Memory; bytes <= 0 || bytes > memory {
		return fmt.Errorf("ocl: a memory budget for %s must be from 1 to %d bytes, not %d", d, memory, bytes)
	}
	d.inner().SetBudget(bytes)
	return nil
}
