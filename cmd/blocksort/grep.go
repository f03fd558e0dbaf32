package main

import (
	"github.com/spf13/cobra"

	"github.com/blocksort/blocksort/cmd/internal/cli"
	"github.com/blocksort/blocksort/cmd/internal/grep"
)

const grepHelp = `Prints the lines of each FILE that match PATTERN, as GNU grep would on the decoded bytes. A FILE
may be bzip2 or plain; gzip, xz and zstd are not decoded. With no FILE, or with -, it reads
standard input. With -r and no FILE, it searches the working directory.

Patterns are read as in a UTF-8 locale. There are no back-references. --part goes with none of
-n, -b, -A, -B and -C.

The status is 0 if a line is selected, 1 if none is, 2 for trouble or damage, and 3 for a fault
of this program or of the device.`

func newGrepCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "grep [flags] PATTERN [FILE...]",
		Short: "Print the lines of bzip2 files that match a pattern",
		Long:  grepHelp,
		Example: `  blocksort grep -n -C2 'timeout after [0-9]* ms' app.log.bz2
  blocksort grep -ril error /var/log/app
  blocksort grep -cF -f ids.txt --part 3/8 dump.json.bz2`,
		DisableFlagParsing: true,
	}
	settings := grep.AddFlags(c.Flags())
	c.ValidArgsFunction = func(_ *cobra.Command, words []string, _ string) ([]string, cobra.ShellCompDirective) {
		if len(words) > 0 && words[len(words)-1] == "--device" { // cobra completes the values only of flags that it parses
			return deviceWords, cobra.ShellCompDirectiveNoFileComp
		}
		return nil, cobra.ShellCompDirectiveDefault
	}
	c.RunE = func(c *cobra.Command, words []string) error {
		if err := settings.Parse(words); err != nil {
			return cli.WithStatus(grep.Trouble, usageError{err})
		}
		if settings.Help {
			return c.Help()
		}
		status, err := settings.Run(c.OutOrStdout(), stdoutFile(c), c.ErrOrStderr())
		if err != nil {
			return cli.WithStatus(grep.StatusOf(err), err)
		}
		return cli.WithStatus(status, errReported)
	}
	return c
}
