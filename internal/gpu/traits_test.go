package gpu

import (
	"testing"

	"github.com/blocksort/blocksort/internal/cl"
)

func TestTraitsFollowWhatTheDriverReports(t *testing.T) {
	h100 := cl.Device{GPU: true, Capability: 9, ComputeUnits: 132, MaxGroupSize: 1024, LocalMemory: 48 << 10, Cache: 132 << 15}
	pascal, ampere, portableH100, ampereTraits := h100, h100, H100, H100
	pascal.Capability, ampere.Capability = 6, 8
	ampereTraits.Cache, ampereTraits.HopperPTX = 132*72<<10, false
	portableH100.GroupSize, portableH100.MayWait, portableH100.PTX, portableH100.HopperPTX = 256, false, false, false
	for _, c := range []struct {
		info    cl.Device
		kernels string
		want    Traits
	}{
		{h100, "", H100},
		{h100, "portable", portableH100},
		{ampere, "", ampereTraits},
		{pascal, "", Traits{GPU: true, ComputeUnits: 132, GroupSize: 1024, LocalMemory: 48 << 10, Cache: 132 << 15}},
		{cl.Device{GPU: true, Integrated: true, MaxGroupSize: 896}, "", Traits{GPU: true, SharesMemory: true, GroupSize: 512}},
		{cl.Device{MaxGroupSize: 4096}, "", Traits{SharesMemory: true, GroupSize: 1024}},
	} {
		t.Setenv(EnvKernels, c.kernels)
		if got := traitsOf(&c.info); got != c.want {
			t.Errorf("%+v with %s=%s has\n%+v, want\n%+v", c.info, EnvKernels, c.kernels, got, c.want)
		}
	}
}
