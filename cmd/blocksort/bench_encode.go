package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/blocksort/blocksort/internal/bench"
)

const benchEncodeHelp = `Grows each plain file in memory by repeating it, and times compressing it, from host memory to
host memory. A figure is the median of several runs after a warm-up, whose output is decoded and
compared with the input, byte for byte. A GB is 10^9 bytes of input.

The modes:
  write     one Write of all the input
  readfrom  ReadFrom a bytes.Reader
  check     one Write, with each block decoded and checked before it is written

A last run, which is not timed, gives the device's time in each stage.`

func newBenchEncodeCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "encode FILE...",
		Short: "Measure compressing, in GB/s",
		Long:  benchEncodeHelp,
		Example: `  blocksort bench encode --device gpu corpus/text corpus/source
  blocksort bench encode --size 500MB --level 1 --modes write --save grown corpus/text`,
		Args: cobra.MinimumNArgs(1),
	}
	b := addFileBenchFlags(c, bench.EncodeModes)
	level := addLevelFlag(c)

	c.RunE = func(c *cobra.Command, files []string) error {
		b.level = *level
		choice, err := b.deviceFlags.Choose()
		if err != nil {
			return err
		}
		if _, err := choice.EncodeOptions(b.level); err != nil {
			return err
		}
		// The workload adds the level, since its check gives the same options to a Reader.
		if b.Options, err = choice.DecodeOptions(); err != nil {
			return err
		}
		if err := b.prepare(choice, bench.EncodeModes, files); err != nil {
			return err
		}
		workload, err := bench.NewEncodeWorkload(int64(b.size), b.level)
		if err != nil {
			return fmt.Errorf("--size: %w", err)
		}
		return b.run(c, files, func(name string) (bench.Workload, error) { return workload, workload.Load(name) })
	}
	return c
}
