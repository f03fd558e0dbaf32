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
	b := addDecodeBenchFlags(c, bench.DecodeModes)
	c.RunE = func(c *cobra.Command, files []string) error {
		if err := b.prepareToDecode(bench.DecodeModes, files); err != nil {
			return err
		}
		return b.run(c, files, func(name string) (bench.Workload, error) { return bench.NewDecodeWorkload(name, int64(b.size)) })
	}
	return c
}

// addDecodeBenchFlags is addFileBenchFlags for a benchmark that decodes.
func addDecodeBenchFlags(c *cobra.Command, modes []string) *fileBench {
	b := addFileBenchFlags(c, modes)
	c.Flags().Lookup("size").Usage = "grow each file to this much output " + defaultSizeUsage
	return b
}

// prepareToDecode is prepare for a benchmark that decodes. Without a device, it leaves out the mode that needs one.
func (b *fileBench) prepareToDecode(modes, files []string) error {
	choice, err := b.deviceFlags.Choose()
	if err != nil {
		return err
	}
	if b.Options, err = choice.DecodeOptions(); err != nil {
		return err
	}
	if bestGPUOrHost(choice).Host {
		if slices.Contains(b.Modes, bench.BatchesMode) {
			return needsDevice("--modes " + bench.BatchesMode)
		}
		modes = slices.DeleteFunc(slices.Clone(modes), func(mode string) bool { return mode == bench.BatchesMode })
	}
	return b.prepare(choice, modes, files)
}
