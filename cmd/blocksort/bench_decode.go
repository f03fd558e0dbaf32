package main

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/blocksort/blocksort/internal/bench"
)

const benchDecodeHelp = `Grows each bzip2 file in memory by repeating its blocks, and times decoding it, with every
CRC checked. A figure is the median of several runs after a warm-up, whose output is compared
with the host's, byte for byte. A GB is 10^9 decoded bytes.

The modes:
  writeto  to host memory, through io.Copy
  read     to host memory, through Read with a buffer of 1 MiB
  batches  with the output left on the device
  records  to workers that count lines, through MapRecords; only if --modes names it

A last run, which is not timed, gives the device's time in each stage.`

func newBenchDecodeCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "decode FILE...",
		Short: "Measure decoding, in GB/s",
		Long:  benchDecodeHelp,
		Example: `  blocksort bench decode --device gpu corpus/*.bz2
  blocksort bench decode --size 500MB --modes writeto --save grown corpus/*.bz2`,
		Args: cobra.MinimumNArgs(1),
	}
	b := addFileBenchFlags(c, bench.DecodeModes)
	c.Flags().Lookup("size").Usage = "grow each file to this much output " + defaultSizeUsage

	c.RunE = func(c *cobra.Command, files []string) error {
		choice, err := b.deviceFlags.Choose()
		if err != nil {
			return err
		}
		if b.Options, err = choice.DecodeOptions(); err != nil {
			return err
		}
		usable := bench.DecodeModes
		if bestGPUOrHost(choice).Host {
			if slices.Contains(b.Modes, bench.BatchesMode) {
				return needsDevice("--modes " + bench.BatchesMode)
			}
			usable = slices.DeleteFunc(slices.Clone(usable), func(mode string) bool { return mode == bench.BatchesMode })
		}
		if err := b.prepare(choice, usable, files); err != nil {
			return err
		}
		return b.run(c, files, func(name string) (bench.Workload, error) { return bench.NewDecodeWorkload(name, int64(b.size)) })
	}
	return c
}
