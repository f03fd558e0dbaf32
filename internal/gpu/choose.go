package gpu

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// EnvDevice is the variable that names a device for calls that have no option for it.
const EnvDevice = "BLOCKSORT_DEVICE"

// A Choice says where a call runs. The zero Choice leaves that to the library.
type Choice struct {
	Host    bool
	Devices []*Device
}

// Automatic reports whether the caller named neither the host nor a device.
func (c Choice) Automatic() bool { return !c.Host && len(c.Devices) == 0 }

// OrEnvironment returns c, or what BLOCKSORT_DEVICE names if c is automatic.
func (c Choice) OrEnvironment() (Choice, error) {
	if !c.Automatic() {
		return c, nil
	}
	spec := os.Getenv(EnvDevice)
	switch strings.ToLower(strings.TrimSpace(spec)) {
	case "", "auto":
		return c, nil
	case "host":
		return Choice{Host: true}, nil
	}
	devices, err := Select(spec)
	if err != nil {
		return c, fmt.Errorf("%w: %s: %w", ErrDevice, EnvDevice, err)
	}
	return Choice{Devices: devices}, nil
}

// Select returns the devices that spec names: "gpu" for every GPU, or numbers such as "0,2".
func Select(spec string) ([]*Device, error) {
	if strings.EqualFold(strings.TrimSpace(spec), "gpu") {
		gpus := slices.DeleteFunc(Devices(), func(d *Device) bool { return !d.isUsableGPU() })
		if len(gpus) == 0 {
			return nil, noGPUError()
		}
		return gpus, nil
	}
	var chosen []*Device
	for field := range strings.SplitSeq(spec, ",") {
		number, err := strconv.Atoi(strings.TrimSpace(field))
		if err != nil || number < 0 {
			return nil, fmt.Errorf("%q names no device: use auto, host, gpu, or numbers such as 0 or 0,1", spec)
		}
		if number >= len(devices()) {
			return nil, fmt.Errorf("there is no device %d: OpenCL has %d here, counted from 0", number, len(devices()))
		}
		chosen = append(chosen, devices()[number])
	}
	return chosen, CheckList(chosen)
}

func noGPUError() error {
	if len(Problems()) > 0 || slices.ContainsFunc(devices(), func(d *Device) bool { return d.info.GPU }) {
		return errors.New(`no OpenCL GPU was found that can be used: "blocksort devices" says why`)
	}
	return errors.New("no OpenCL GPU was found")
}

// CheckList refuses a list of devices that is empty, holds nil, or holds a device twice.
func CheckList(devices []*Device) error {
	if len(devices) == 0 {
		return errors.New("the list of devices is empty")
	}
	for i, d := range devices {
		if d == nil {
			return errors.New("the list of devices holds nil")
		}
		if slices.Contains(devices[:i], d) {
			return fmt.Errorf("the device %s is named twice", d)
		}
	}
	return nil
}

// Best returns the GPU that the library picks by itself, or nil. It is a variable so that tests can offer a CPU
// device in that role.
var Best = func() *Device {
	if mayHaveGPU() && len(devices()) > 0 && devices()[0].isUsableGPU() {
		return devices()[0]
	}
	return nil
}

// mayHaveGPU spares a Linux machine with no GPU's device file the cost of loading its CPU runtimes.
func mayHaveGPU() bool {
	if runtime.GOOS != "linux" {
		return true
	}
	patterns := []string{"/dev/nvidia*", "/dev/dri/renderD*", "/dev/kfd", "/dev/dxg", "/dev/mali*", "/dev/kgsl*", "/dev/nvhost-gpu", "/dev/nvgpu"}
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		files, _ := filepath.Glob(pattern)
		return len(files) > 0
	})
}
