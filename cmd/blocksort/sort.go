package main

import (
	"os"

	"github.com/spf13/cobra"
)

const sortHelp = `Sorts the FILEs together, and writes the result to standard output or to OUT. With no FILE, or with -,
it reads standard input. OUT appears whole or not at all, and with --force it may be a FILE. Input
that does not fit in memory is sorted through a temporary file.

Text      --lines sorts lines by their bytes, exactly as LC_ALL=C sort does: there are no locales.
          -b, -k, -n, -r, -s, -t, -u and -z are GNU sort's. It has none of that program's other
          orders, such as -f, -g, -h and -V, and no quoting of CSV fields. Input in bzip2 is
          decoded, and an OUT named .bz2 is compressed.
NumPy     A .npy file needs no flag. It is sorted along its last axis, and NaNs go last.
Binary    --type sorts little-endian keys, or with --record-size records by such a key in each.
          For several keys, give -k TYPE:OFFSET or -k TYPE:OFFSET:desc for each in place of --type.
          Records with equal keys keep their order, and NaNs count as the least.`

const sortExamples = `  blocksort sort --lines -u words.txt
  blocksort sort --lines --header 1 -t, -k3,3nr -k1,1 sales.csv.bz2 -o by-price.csv.bz2
  blocksort sort --top 100 -r scores.npy -o best.npy
  blocksort sort --type uint64 --buffer-size 2GB ids.bin -o sorted.bin
  blocksort sort --record-size 24 -k uint32:0 -k float32:8:desc sales.bin -o by-shop.bin`

func newSortCommand() *cobra.Command {
	c := &cobra.Command{
		Use:     "sort [flags] [FILE...]",
		Short:   "Sort lines of text, a NumPy array, or binary keys or records",
		Long:    sortHelp,
		Example: sortExamples,
	}
	flags := addSortFlags(c)
	deviceFlags := addDeviceFlags(c)
	c.RunE = func(c *cobra.Command, files []string) error {
		job, err := flags.job()
		if err != nil {
			return usageError{err}
		}
		if job.Choice, err = deviceFlags.Choose(); err != nil {
			return err
		}
		if job.Strategy != 0 && bestGPUOrHost(job.Choice).Host {
			return needsDevice("--strategy " + job.Strategy.String())
		}
		job.Inputs = orStandardInput(files)
		job.Stdin, job.Stdout, job.StdoutFile, job.Stderr = os.Stdin, c.OutOrStdout(), stdoutFile(c), c.ErrOrStderr()
		return job.Run()
	}
	return c
}
