package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/spf13/cobra"

	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/cmd/internal/cli"
	"github.com/blocksort/blocksort/internal/bz/decode/device"
	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/ocl"
)

const (
	gigabyte       = 1e9
	defaultGPUSize = 8 * gigabyte
	defaultCPUSize = 200e6
)

const benchDecodeHelp = `Grows each bzip2 file in memory by repeating its blocks, and times decoding it, with every
CRC checked. A figure is the median of several runs after a warm-up, whose output is compared
with the host's, byte for byte. A GB is 10^9 decoded bytes.

The modes:
  writeto  to host memory, through io.Copy
  read     to host memory, through Read with a buffer of 1 MiB
  batches  with the output left on the device

A last run, which is not timed, gives the device's time in each stage.`

// A decodeBench is the settings of blocksort bench decode.
type decodeBench struct {
	size    cli.Size
	modes   []string
	runs    int
	stages  bool
	saveDir string

	options []bzip2.Option
}

func newBenchDecodeCommand() *cobra.Command {
	b := new(decodeBench)
	c := &cobra.Command{
		Use:   "decode FILE...",
		Short: "Measure decoding, in GB/s",
		Long:  benchDecodeHelp,
		Example: `  blocksort bench decode --device gpu corpus/*.bz2
  blocksort bench decode --size 500MB --modes writeto --save grown corpus/*.bz2`,
		Args: cobra.MinimumNArgs(1),
	}
	c.Flags().Var(&b.size, "size", "grow each file to this much output (default 8GB with a GPU, else 200MB)")
	c.Flags().StringSliceVar(&b.modes, "modes", nil, "time these `MODES`, with commas between (default all that apply)")
	c.Flags().IntVar(&b.runs, "runs", 3, "take the median of `N` runs; with --save, 0 only grows the files")
	c.Flags().BoolVar(&b.stages, "stages", true, "show the device's time by stage; --stages=false leaves it out")
	c.Flags().StringVar(&b.saveDir, "save", "", "write the grown files into `DIR`, for other decoders")
	completeWith(c, "modes", modeNames...)
	deviceFlags, asJSON := addDeviceFlags(c), addJSONFlag(c)

	c.RunE = func(c *cobra.Command, files []string) error {
		choice, err := deviceFlags.Choose()
		if err != nil {
			return err
		}
		if err := b.settle(choice, files); err != nil {
			return err
		}
		report, err := b.run(files, c.ErrOrStderr())
		if err != nil {
			return err
		}
		return printReport(c.OutOrStdout(), report, *asJSON)
	}
	return c
}

// settle fills in the defaults that depend on the device, and finds any mistake before the long work starts.
func (b *decodeBench) settle(choice cli.Choice, files []string) error {
	b.options = choice.DecodeOptions()
	devices := outright(choice).Devices
	onDevice, onGPU := len(devices) > 0, slices.ContainsFunc(devices, func(d *ocl.Device) bool { return d.Info().GPU })
	if b.size == 0 {
		if b.size = defaultCPUSize; onGPU {
			b.size = defaultGPUSize
		}
	}
	if len(b.modes) == 0 {
		b.modes = slices.DeleteFunc(slices.Clone(modeNames), func(m string) bool { return m == batchesMode && !onDevice })
	}
	for _, mode := range b.modes {
		if consumers[mode] == nil {
			return fmt.Errorf("--modes: %q is not one of %v", mode, modeNames)
		}
		if mode == batchesMode && !onDevice {
			return needsDevice("--modes batches")
		}
	}
	if b.runs == 0 && b.saveDir != "" {
		b.modes = nil
	} else if b.runs < 1 {
		return errors.New("--runs needs at least 1")
	}
	for _, name := range files {
		if _, err := os.Stat(name); err != nil {
			return fileError(name, err)
		}
	}
	return nil
}

func (b *decodeBench) run(files []string, log io.Writer) (*decodeReport, error) {
	report := &decodeReport{Version: cli.Version(), CPU: cpuName(), Threads: runtime.GOMAXPROCS(0), modes: b.modes}
	var used []*ocl.Device
	for _, name := range files {
		fmt.Fprintf(log, "measuring %s\n", cli.Name(name))
		result, err := b.measure(name)
		if err != nil {
			return nil, fileError(name, err)
		}
		report.Files = append(report.Files, result)
		used = union(used, result.devices)
	}
	report.Devices = describeDevices(used)
	report.summarise()
	return report, nil
}

func (b *decodeBench) measure(name string) (*fileResult, error) {
	w, err := newWorkload(name, int64(b.size))
	if err != nil {
		return nil, err
	}
	if b.saveDir != "" {
		if err := save(filepath.Join(b.saveDir, filepath.Base(name)), w.stream, 0o666); err != nil {
			return nil, err
		}
	}
	result := &fileResult{
		Name: cli.Name(name), label: cli.Name(filepath.Base(name)),
		Compressed: len(w.stream), Decoded: w.decoded, Modes: map[string]modeResult{},
	}
	for _, mode := range b.modes {
		if _, err := w.decode(mode, w.checker(), b.options); err != nil {
			return nil, err
		}
		var stats bzip2.Stats
		seconds, err := timeRuns(b.runs, func() (err error) {
			stats, err = w.decode(mode, nil, b.options)
			return err
		})
		if err != nil {
			return nil, err
		}
		result.Modes[mode] = modeResult{
			Rate: float64(w.decoded) / gigabyte / median(seconds), Seconds: seconds,
			Blocks: stats.Blocks, HostBlocks: stats.HostBlocks,
		}
		result.devices = union(result.devices, stats.Devices)
	}
	if b.stages && len(result.devices) > 0 {
		result.Stages, err = b.profile(w, result.devices)
	}
	return result, err
}

// profile decodes once more, in the first mode, and adds up the devices' time by stage.
func (b *decodeBench) profile(w *workload, devices []*ocl.Device) ([]stageResult, error) {
	var stops []func() []gpu.Timing
	for _, d := range devices {
		stops = append(stops, (*gpu.Device)(d).Profile())
	}
	_, err := w.decode(b.modes[0], nil, b.options)
	var stages []stageResult
	for _, stop := range stops {
		for _, timing := range stop() {
			cost := 1000 * timing.Time.Seconds() / (float64(w.decoded) / gigabyte)
			stages = addKernel(stages, device.StageOf(timing.Name), kernelResult{timing.Name, cost, timing.Calls})
		}
	}
	return stages, err
}

// union appends to list the items of more that it lacks.
func union[T comparable](list, more []T) []T {
	for _, item := range more {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
