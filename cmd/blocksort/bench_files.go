package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/blocksort/blocksort/cmd/internal/cli"
	"github.com/blocksort/blocksort/internal/bench"
	"github.com/blocksort/blocksort/ocl"
)

// The defaults of --size.
const (
	sizeWithGPU      = 8e9
	sizeWithoutGPU   = 200e6
	defaultSizeUsage = "(default 8GB with a GPU, else 200MB)"
)

// A fileBench is the settings of blocksort bench decode, encode or search.
type fileBench struct {
	bench.Files
	size        cli.Size
	level       int // 0 for decoding
	saveDir     string
	deviceFlags *cli.DeviceFlags
	asJSON      *bool
}

// A fileGrower makes the workload of the file with a name.
type fileGrower func(name string) (bench.Workload, error)

// addFileBenchFlags gives c the flags that these benchmarks have, and returns the settings that they fill.
func addFileBenchFlags(c *cobra.Command, modes []string) *fileBench {
	b := new(fileBench)
	c.Flags().Var(&b.size, "size", "grow each file to this size "+defaultSizeUsage)
	c.Flags().StringSliceVar(&b.Modes, "modes", nil, "time these `MODES`, with commas between (default all that apply)")
	c.Flags().IntVar(&b.Runs, "runs", 3, "take the median of `N` runs; with --save, 0 only grows the files")
	c.Flags().BoolVar(&b.Stages, "stages", true, "show the device's time by stage; --stages=false leaves it out")
	c.Flags().StringVar(&b.saveDir, "save", "", "write the grown files into `DIR`, for other programs")
	completeWith(c, "modes", modes...)
	b.deviceFlags, b.asJSON = addDeviceFlags(c), addJSONFlag(c)
	return b
}

// prepare fills in the defaults that depend on the device, and finds mistakes before the long work starts.
func (b *fileBench) prepare(choice cli.Choice, usableModes, files []string) error {
	if b.size == 0 {
		b.size = sizeWithoutGPU
		if slices.ContainsFunc(bestGPUOrHost(choice).Devices, func(d *ocl.Device) bool { return d.Info().GPU }) {
			b.size = sizeWithGPU
		}
	}
	if len(b.Modes) == 0 {
		b.Modes = slices.DeleteFunc(slices.Clone(usableModes), func(mode string) bool { return mode == bench.RecordsMode })
	}
	for _, mode := range b.Modes {
		if !slices.Contains(usableModes, mode) {
			return fmt.Errorf("--modes: %q is not one of %v", mode, usableModes)
		}
	}
	if b.Runs == 0 && b.saveDir != "" {
		b.Modes = nil
	} else if b.Runs < 1 {
		return errNoRuns
	}
	for _, name := range files {
		if _, err := os.Stat(name); err != nil {
			return cli.FileError(name, err)
		}
	}
	return checkSaveDir(b.saveDir)
}

// run measures the files in order, and prints the report.
func (b *fileBench) run(c *cobra.Command, files []string, grow fileGrower) error {
	report := &filesReport{Level: b.level, modes: b.Modes}
	var results []*bench.FileResult
	for _, name := range files {
		result, err := b.measure(name, grow, c.ErrOrStderr())
		if err != nil {
			return cli.FileError(name, benchError(err))
		}
		result.Name = cli.Name(name)
		results = append(results, result)
		report.labels = append(report.labels, cli.Name(filepath.Base(name)))
	}
	report.FilesReport = b.Report(results)
	report.machineReport = describeMachine(report.DevicesUsed())
	return printReport(c.OutOrStdout(), report, *b.asJSON)
}

func (b *fileBench) measure(name string, grow fileGrower, log io.Writer) (*bench.FileResult, error) {
	workload, err := grow(name)
	if err != nil {
		return nil, err
	}
	if b.saveDir != "" {
		if err := save(filepath.Join(b.saveDir, filepath.Base(name)), workload.Input(), 0o666); err != nil {
			return nil, err
		}
	}
	fmt.Fprintf(log, "measuring %s\n", cli.Name(name))
	return b.Measure(workload)
}
