package cli

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/internal/bz/decode"
	"github.com/blocksort/blocksort/internal/bz/encode"
	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/ocl"
	"github.com/blocksort/blocksort/sorting"
)

// DeviceFlags are --device and --memory.
type DeviceFlags struct {
	set    *pflag.FlagSet
	device string
	memory Size
}

// AddDeviceFlags defines --device and --memory in set.
func AddDeviceFlags(set *pflag.FlagSet) *DeviceFlags {
	f := &DeviceFlags{set: set}
	set.StringVar(&f.device, "device", "", "run on this `DEVICE`: auto, host, gpu or N[,N...] (default $"+gpu.EnvDevice+", or auto)")
	set.Var(&f.memory, "memory", "use at most this much memory on each device, such as 512MiB")
	return f
}

// A Choice says where the user wants the work done. With neither Host nor Devices, the library chooses.
type Choice struct {
	Host    bool
	Devices []*ocl.Device
	Memory  int64 // the limit on each device, or 0
}

// Choose resolves the parsed flags. It loads OpenCL only when they name a device. Its errors are usage errors.
//
// It removes BLOCKSORT_DEVICE from the environment. Otherwise the library would obey that variable under --device auto.
func (f *DeviceFlags) Choose() (Choice, error) {
	spec, origin := cmp.Or(os.Getenv(gpu.EnvDevice), "auto"), gpu.EnvDevice+"="
	if f.set.Changed("device") {
		spec, origin = f.device, "--device "
	}
	if err := os.Unsetenv(gpu.EnvDevice); err != nil {
		return Choice{}, err
	}
	word := strings.ToLower(strings.TrimSpace(spec))
	if word == "host" {
		return Choice{Host: true}, nil // --memory is a limit for devices, so it does not apply
	}
	choice := Choice{Memory: int64(f.memory)}
	if word == "auto" {
		return choice, nil
	}
	var err error
	if choice.Devices, err = ocl.Select(spec); err != nil {
		return Choice{}, WithStatus(Trouble, fmt.Errorf("%s%s: %w", origin, Name(spec), err))
	}
	return choice, nil
}

// DecodeOptions returns the options that make a Reader follow the choice. It refuses a memory limit under which a
// device cannot decode.
func (c Choice) DecodeOptions() ([]bzip2.Option, error) {
	options := c.bzip2Options()
	if _, err := decode.Configure(options...); err != nil {
		return nil, DecodeError(err, bzip2.Stats{})
	}
	return options, nil
}

// EncodeOptions is DecodeOptions for a Writer with this level.
func (c Choice) EncodeOptions(level int) ([]bzip2.Option, error) {
	options := append(c.bzip2Options(), bzip2.WithLevel(level))
	if _, err := encode.Configure(options...); err != nil {
		return nil, DecodeError(err, bzip2.Stats{})
	}
	return options, nil
}

func (c Choice) bzip2Options() (options []bzip2.Option) {
	if c.Host {
		options = append(options, bzip2.HostOnly())
	}
	if len(c.Devices) > 0 {
		options = append(options, bzip2.WithDevices(c.Devices...))
	}
	if c.Memory > 0 {
		options = append(options, bzip2.WithDeviceMemoryLimit(c.Memory))
	}
	return options
}

// SortOptions returns the options that make a sort follow the choice.
func (c Choice) SortOptions() (options []sorting.Option) {
	switch {
	case c.Host:
		return []sorting.Option{sorting.HostOnly()}
	case len(c.Devices) > 0:
		options = append(options, sorting.WithDevices(c.Devices...))
	}
	if c.Memory > 0 {
		options = append(options, sorting.WithDeviceMemoryLimit(c.Memory))
	}
	return options
}
