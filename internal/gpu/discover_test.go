package gpu

import (
	"errors"
	"strings"
	"testing"

	"github.com/blocksort/blocksort/internal/cl"
)

func TestADeviceThatIsTooSmallComesLastAndSaysWhy(t *testing.T) {
	cpu := newDevice(cl.Device{MaxGroupSize: 256, LocalMemory: 32 << 10})
	for reason, info := range map[string]cl.Device{
		"at most 128 work-items":      {GPU: true, MaxGroupSize: 128, LocalMemory: 64 << 10},
		"16384 bytes of local memory": {GPU: true, MaxGroupSize: 1024, LocalMemory: 16 << 10},
	} {
		small := newDevice(info)
		if _, err := small.Program(Source{}); !errors.Is(err, ErrDevice) || !strings.Contains(err.Error(), reason) {
			t.Errorf("got the error %v, want one with %q", err, reason)
		}
		if small.isUsableGPU() || preference(small) >= preference(cpu) {
			t.Errorf("a device that has %s would be picked", reason)
		}
	}
}

func TestAnIntegratedGPULeavesTheHostHalfItsMemory(t *testing.T) {
	host := func() int64 { return 1000 }
	for want, info := range map[int64]cl.Device{
		500:  {GPU: true, Integrated: true, Memory: 1000},
		180:  {GPU: true, Integrated: true, Memory: 200},
		1800: {GPU: true, Memory: 2000},
	} {
		if got := firstBudget(&info, host); got != want {
			t.Errorf("a device with %d bytes has a budget of %d, want %d", info.Memory, got, want)
		}
	}
}

func TestAMisspeltVariableIsNotIgnored(t *testing.T) {
	for _, name := range []string{EnvChecks, EnvKernels} {
		t.Run(name, func(t *testing.T) {
			t.Setenv(name, "1")
			want := name + ` is "1"`
			if problems := errors.Join(Problems()...); problems == nil || !strings.Contains(problems.Error(), want) {
				t.Fatalf("the problems are %v", problems)
			}
			if _, err := newDevice(cl.Device{}).Open(); !errors.Is(err, ErrDevice) || !strings.Contains(err.Error(), want) {
				t.Errorf("opening a device gave %v", err)
			}
		})
	}
}
