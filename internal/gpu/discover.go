package gpu

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/blocksort/blocksort/internal/cl"
)

// The library's kernels assume this much of every device.
const (
	LeastGroupSize   = 256
	LeastLocalMemory = 32 << 10
)

var discovered = sync.OnceValues(func() (all []*Device, problems []error) {
	found, problems := cl.Discover()
	for _, info := range found {
		all = append(all, newDevice(info))
	}
	slices.SortStableFunc(all, func(a, b *Device) int {
		return cmp.Or(preference(b)-preference(a), cmp.Compare(b.info.Memory, a.info.Memory))
	})
	return all, problems
})

func devices() []*Device {
	all, _ := discovered()
	return all
}

// Devices lists the devices, best first. The first call loads the drivers.
func Devices() []*Device { return slices.Clone(devices()) }

// Problems names each runtime or device that is installed but missing from Devices, and says why. It also names a variable
// that keeps all devices from being opened.
func Problems() []error {
	_, problems := discovered()
	problems = slices.Concat(problems, cl.BrokenDrivers())
	if err := checkVariables(); err != nil {
		problems = append(problems, err)
	}
	return problems
}

// preference is highest for a GPU with memory of its own, and lowest for a device that the library cannot use.
func preference(d *Device) int {
	switch {
	case d.CheckLimits() != nil:
		return 0
	case !d.info.GPU:
		return 1
	case d.info.Integrated:
		return 2
	}
	return 3
}

// CheckLimits returns an error if the device is too small for the library's kernels. It may still run the caller's own.
func (d *Device) CheckLimits() error {
	switch {
	case d.info.MaxGroupSize < LeastGroupSize:
		return fmt.Errorf("its work-groups have at most %d work-items, and blocksort's kernels need %d", d.info.MaxGroupSize, LeastGroupSize)
	case d.info.LocalMemory < LeastLocalMemory:
		return fmt.Errorf("it has %d bytes of local memory, and blocksort's kernels need %d", d.info.LocalMemory, LeastLocalMemory)
	}
	return nil
}

// isUsableGPU reports whether the library may pick the device by itself.
func (d *Device) isUsableGPU() bool { return d.info.GPU && d.CheckLimits() == nil }
