package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/ocl"
)

const devicesHelp = `Lists the OpenCL devices, best first, with the numbers that --device takes. It also says why a
runtime or a device that is installed cannot be used. With --json, that goes to standard error.

The status is 0 even if there is no device, since everything can run on the host. --json then
prints an empty list.`

const noDevices = "No OpenCL device was found, so everything runs on the host."

const installationAdvice = `To use one, install its driver:

  NVIDIA   the driver with its OpenCL library: nvidia-opencl-icd on Debian, libnvidia-compute-* on Ubuntu
           (in a container: docker run --gpus all; check that CUDA_VISIBLE_DEVICES does not hide the card)
  AMD      rocm-opencl-icd or mesa-opencl-icd
  Intel    intel-opencl-icd
  any CPU  pocl-opencl-icd, for tests only: it is slower than the host's own code

All but NVIDIA's need the loader too, ocl-icd-libopencl1. A build with the tag noopencl never finds a device.
`

// A deviceReport describes a device in JSON.
type deviceReport struct {
	Number       int    `json:"number"`
	Name         string `json:"name"`
	Vendor       string `json:"vendor"`
	Platform     string `json:"platform"`
	Driver       string `json:"driver"`
	Version      string `json:"version"`
	GPU          bool   `json:"gpu"`
	Memory       int64  `json:"memory_bytes"`
	MaxBuffer    int64  `json:"max_buffer_bytes"`
	ComputeUnits int    `json:"compute_units"`
	PCIAddress   string `json:"pci_address"`
	Unusable     string `json:"unusable,omitempty"` // why blocksort's kernels cannot run on it
}

// title gives a device's number, name and driver in one line.
func (d deviceReport) title() string {
	return fmt.Sprintf("%d: %s, driver %s %s", d.Number, d.Name, d.Platform, d.Driver)
}

// describeDevices never returns nil, so that JSON shows an empty list.
func describeDevices(devices []*ocl.Device) []deviceReport {
	reports := []deviceReport{}
	for _, d := range devices {
		all, _ := ocl.Devices() // cannot fail, since d came from this list
		info := d.Info()
		report := deviceReport{
			Number: slices.Index(all, d), Name: info.Name, Vendor: info.Vendor, Platform: info.Platform,
			Driver: info.Driver, Version: info.Version, GPU: info.GPU, Memory: info.Memory, MaxBuffer: info.MaxBuffer,
			ComputeUnits: info.ComputeUnits, PCIAddress: info.PCIAddress,
		}
		if err := (*gpu.Device)(d).CheckLimits(); err != nil {
			report.Unusable = err.Error()
		}
		reports = append(reports, report)
	}
	return reports
}

func newDevicesCommand() *cobra.Command {
	c := &cobra.Command{
		Use:               "devices",
		Short:             "List the OpenCL devices, best first",
		Long:              devicesHelp,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	asJSON := addJSONFlag(c)
	c.RunE = func(c *cobra.Command, _ []string) error {
		devices, err := ocl.Devices()
		if err != nil {
			return err
		}
		reports := describeDevices(devices)
		if *asJSON {
			return cmp.Or(printJSON(c.OutOrStdout(), reports), printProblems(c.ErrOrStderr(), problemsOf(reports)))
		}
		return printDevicesAndProblems(c.OutOrStdout(), reports)
	}
	return c
}

// problemsOf says what is installed and cannot be used, whether it is among the devices or was left out.
func problemsOf(devices []deviceReport) (problems []string) {
	for _, d := range devices {
		if d.Unusable != "" {
			problems = append(problems, fmt.Sprintf("device %d: %s", d.Number, d.Unusable))
		}
	}
	for _, err := range gpu.Problems() {
		problems = append(problems, err.Error())
	}
	return problems
}

func printProblems(w io.Writer, problems []string) error {
	if len(problems) == 0 {
		return nil
	}
	_, err := fmt.Fprintf(w, "\nInstalled, but not usable:\n  %s\n", strings.Join(problems, "\n  "))
	return err
}

func printDevicesAndProblems(w io.Writer, devices []deviceReport) (err error) {
	problems := problemsOf(devices)
	switch {
	case len(devices) > 0:
		err = printDevices(w, devices)
	case len(problems) > 0:
		_, err = fmt.Fprintln(w, noDevices)
	default:
		_, err = fmt.Fprint(w, noDevices, " ", installationAdvice)
	}
	return cmp.Or(err, printProblems(w, problems))
}

func printDevices(w io.Writer, devices []deviceReport) error {
	table := newTable(w)
	fmt.Fprintln(table, "number\tname\tGPU\tmemory\tdriver\tPCI address")
	for _, d := range devices {
		isGPU := "no"
		if d.GPU {
			isGPU = "yes"
		}
		fmt.Fprintf(table, "%d\t%s\t%s\t%s\t%s %s\t%s\n",
			d.Number, d.Name, isGPU, humanize.IBytes(uint64(d.Memory)), d.Platform, d.Driver, cmp.Or(d.PCIAddress, "-"))
	}
	return table.Flush()
}
