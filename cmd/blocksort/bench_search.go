package main

import (
	"errors"
	"fmt"
	"regexp"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/blocksort/blocksort/internal/bench"
)

const benchSearchHelp = `Grows each bzip2 file in memory by repeating its blocks, and times searching its lines. A
figure is the median of several runs after a warm-up, whose lines are compared with those of a
plain search in Go. A GB is 10^9 decoded bytes.

The modes:
  word     the lines that have --word
  anycase  the same, ignoring case
  pattern  the lines that match --pattern
  words    the lines that have any of 1,000 of the file's own words
  batches  no search: the output is left on the device
  check    no search: only the CRCs are checked

With -count after its name, a search only counts its lines.

A last run, which is not timed, gives the device's time in each stage of the first mode.`

func newBenchSearchCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "search FILE...",
		Short: "Measure searching beside decoding, in GB/s",
		Long:  benchSearchHelp,
		Example: `  blocksort bench search --device gpu corpus/text.bz2
  blocksort bench search --pattern 'ERROR.*timeout' --modes pattern,check server.log.bz2`,
		Args: cobra.MinimumNArgs(1),
	}
	b := addDecodeBenchFlags(c, bench.SearchModes)
	word := c.Flags().String("word", "government", "search for this `TEXT` in the modes word and anycase")
	pattern := c.Flags().String("pattern", `[A-Z][a-z]+ing [0-9]+`, "search for this `REGEXP`, in Go's syntax, in the mode pattern")

	c.RunE = func(c *cobra.Command, files []string) error {
		compiled, err := regexp.Compile(*pattern)
		if err != nil {
			return fmt.Errorf("--pattern: %w", err)
		}
		if !utf8.ValidString(*word) {
			return errors.New("--word is not valid UTF-8")
		}
		if err := b.prepareToDecode(bench.SearchModes, files); err != nil {
			return err
		}
		return b.run(c, files, func(name string) (bench.Workload, error) {
			return bench.NewSearchWorkload(name, int64(b.size), *word, compiled)
		})
	}
	return c
}
