package gpu

import "github.com/blocksort/blocksort/internal/cl"

// Traits are what a device can do. Each program's tuning follows from them.
type Traits struct {
	// GPU is false for a runtime on the CPU. There a quick build and a small workspace matter more than the rate.
	GPU bool
	// SharesMemory says that the device's memory is the host's, so that a large workspace is taken from the host.
	SharesMemory bool

	ComputeUnits int
	GroupSize    int   // the most work-items in a work-group: a power of two from LeastGroupSize to 1024
	LocalMemory  int   // the most bytes that a work-group may have
	Cache        int64 // the bytes of the cache that all compute units share

	// MayWait says that a work-group may wait for one that started before it. OpenCL does not promise that.
	MayWait bool
	// PTX says that the driver takes NVIDIA's inline assembly for Volta, and its compiler's options. Programs are then
	// built with NVIDIA_PTX defined.
	PTX bool
	// HopperPTX says that it also takes the assembly for Hopper. Programs are then built with NVIDIA_HOPPER_PTX defined too.
	HopperPTX bool
}

// H100 describes the cards on which the tunings were measured. An H200 has the same traits.
var H100 = Traits{
	GPU: true, ComputeUnits: 132, GroupSize: 1024, LocalMemory: 48 << 10, Cache: 132 * cachePerUnitFromHopper,
	MayWait: true, PTX: true, HopperPTX: true,
}

// Traits returns what the device can do.
func (d *Device) Traits() Traits { return d.traits }

// NVIDIA's major compute capabilities.
const (
	volta  = 7 // the first that has match.any.sync
	hopper = 9
)

// NVIDIA's driver reports the sum of the compute units' own caches, and has no query for the shared one. These are
// estimates of it for each compute unit: the RTX 3090 has the least since Volta, and the H100 the least since Hopper.
const (
	cachePerUnitFromVolta  = 72 << 10
	cachePerUnitFromHopper = 384 << 10
)

func traitsOf(info *cl.Device) Traits {
	t := Traits{
		GPU: info.GPU, SharesMemory: info.Integrated || !info.GPU,
		ComputeUnits: info.ComputeUnits, GroupSize: LeastGroupSize, LocalMemory: info.LocalMemory, Cache: info.Cache,
	}
	if info.Capability >= hopper {
		t.Cache = int64(t.ComputeUnits) * cachePerUnitFromHopper
	} else if info.Capability >= volta {
		t.Cache = int64(t.ComputeUnits) * cachePerUnitFromVolta
	}
	if isSet(EnvKernels) {
		return t
	}
	for 2*t.GroupSize <= min(info.MaxGroupSize, H100.GroupSize) {
		t.GroupSize *= 2
	}
	t.PTX, t.MayWait = info.Capability >= volta, info.Capability >= volta
	t.HopperPTX = info.Capability >= hopper
	return t
}
