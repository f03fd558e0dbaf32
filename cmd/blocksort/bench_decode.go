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
	sizeWithGPU    = 8e9
	sizeWithoutGPU = 200e6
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
	bench.Decode
	size    cli.Size
	saveDir string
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
	c.Flags().StringSliceVar(&b.Modes, "modes", nil, "time these `MODES`, with commas between (default all that apply)")
	c.Flags().IntVar(&b.Runs, "runs", 3, "take the median of `N` runs; with --save, 0 only grows the files")
	c.Flags().BoolVar(&b.Stages, "stages", true, "show the device's time by stage; --stages=false leaves it out")
	c.Flags().StringVar(&b.saveDir, "save", "", "write the grown files into `DIR`, for other decoders")
	completeWith(c, "modes", bench.DecodeModes...)
	deviceFlags, asJSON := addDeviceFlags(c), addJSONFlag(c)

	c.RunE = func(c *cobra.Command, files []string) error {
		choice, err := deviceFlags.Choose()
		if err != nil {
			return err
		}
		if err := b.prepare(choice, files); err != nil {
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

// prepare fills in the defaults that depend on the device, and finds mistakes before the long work starts.
func (b *decodeBench) prepare(choice cli.Choice, files []string) (err error) {
	if b.Options, err = choice.DecodeOptions(); err != nil {
		return err
	}
	devices := bestGPUOrHost(choice).Devices
	if b.size == 0 {
		b.size = sizeWithoutGPU
		if slices.ContainsFunc(devices, func(d *ocl.Device) bool { return d.Info().GPU }) {
			b.size = sizeWithGPU
		}
	}
	lacksDevice := func(mode string) bool { return mode == bench.BatchesMode && len(devices) == 0 }
	if len(b.Modes) == 0 {
		b.Modes = slices.DeleteFunc(slices.Clone(bench.DecodeModes), lacksDevice)
	}
	for _, mode := range b.Modes {
		if !slices.Contains(bench.DecodeModes, mode) {
			return fmt.Errorf("--modes: %q is not one of %v", mode, bench.DecodeModes)
		}
		if lacksDevice(mode) {
			return needsDevice("--modes " + mode)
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

func (b *decodeBench) run(files []string, log io.Writer) (*decodeReport, error) {
	report := &decodeReport{modes: b.Modes}
	var results []*bench.FileResult
	for _, name := range files {
		result, err := b.measure(name, log)
		if err != nil {
			return nil, cli.FileError(name, benchError(err))
		}
		result.Name = cli.Name(name)
		results = append(results, result)
		report.labels = append(report.labels, cli.Name(filepath.Base(name)))
	}
	report.DecodeReport = b.Report(results)
	report.machineReport = describeMachine(report.DevicesUsed())
	return report, nil
}

func (b *decodeBench) measure(name string, log io.Writer) (*bench.FileResult, error) {
	workload, err := bench.NewDecodeWorkload(name, int64(b.size))
	if err != nil {
		return nil, err
	}
	if b.saveDir != "" {
		if err := save(filepath.Join(b.saveDir, filepath.Base(name)), workload.Stream, 0o666); err != nil {
			return nil, err
		}
	}
	fmt.Fprintf(log, "measuring %s\n", cli.Name(name))
	return b.Measure(workload)
}
