package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/blocksort/blocksort/internal/bench"
)

const benchCallsHelp = `Times top-k, strings and columns on each input at each length. A figure is the median of several
runs after a warm-up, and the last run's result is checked. The keys of top-k are on the device
already. The other inputs are Go slices, and the time that the device sorts is also shown alone.

The inputs:
  `

func newBenchCallsCommand() *cobra.Command {
	var b bench.Calls
	c := &cobra.Command{
		Use:   "calls",
		Short: "Measure top-k, strings and columns",
		Long:  benchCallsHelp + strings.Join(bench.CallInputNames(true), " "),
		Example: `  blocksort bench sort calls --inputs top-uint32 --lengths 2^28 --k 100
  blocksort bench sort calls --device host --corpus corpus --inputs words,lines --peer`,
		Args: cobra.NoArgs,
	}
	flags := c.Flags()
	flags.StringSliceVar(&b.Inputs, "inputs", []string{"all"}, "time the calls for these `NAMES`")
	lengthWords := flags.StringSlice("lengths", []string{"2^22"}, "take this many rows: `NUMBERS` such as 1000000 or 2^28")
	corpus := flags.String("corpus", "", "take words and lines from the files text and linux in this `FOLDER`")
	flags.IntVar(&b.K, "k", 100, "have top-k find the first `N` keys")
	flags.BoolVar(&b.Peer, "peer", false, "also time Go's standard library, on one thread")
	flags.StringVar(&b.Save, "save", "", "write the strings and UUIDs into this `FOLDER`, for other programs to sort")
	flags.IntVar(&b.Runs, "runs", 3, "take the median of `N` runs")
	completeWith(c, "inputs", bench.CallInputNames(true)...)
	deviceFlags, asJSON := addDeviceFlags(c), addJSONFlag(c)

	c.RunE = func(c *cobra.Command, _ []string) error {
		if err := checkCallFlags(&b, *lengthWords, *corpus); err != nil {
			return err
		}
		choice, err := deviceFlags.Choose()
		if err != nil {
			return err
		}
		placed := bestGPUOrHost(choice)
		if b.Options = placed.SortOptions(); !placed.Host {
			b.Device = placed.Devices[0]
		}
		report := &callsReport{machineReport: describeMachine(placed.Devices)}
		if report.Results, err = b.Run(c.ErrOrStderr()); err != nil {
			return benchError(err)
		}
		return printReport(c.OutOrStdout(), report, *asJSON)
	}
	return c
}

// checkCallFlags fills in the rest of the settings, and finds mistakes before the long work starts.
func checkCallFlags(b *bench.Calls, lengthWords []string, corpus string) error {
	if corpus != "" {
		b.Corpus = os.DirFS(corpus)
	}
	available := bench.CallInputNames(b.Corpus != nil)
	for _, name := range b.Inputs {
		if slices.Contains(bench.CallInputNames(true), name) && !slices.Contains(available, name) {
			return fmt.Errorf("--inputs: %s needs --corpus", name)
		}
	}
	for _, word := range lengthWords {
		length, ok := parseLength(word)
		if !ok {
			return fmt.Errorf("--lengths: want a number from 1 to 2^36, not %q", word)
		}
		b.Lengths = append(b.Lengths, length)
	}
	switch {
	case len(b.Inputs) == 0 || len(b.Lengths) == 0:
		return errors.New("there is nothing to measure: --inputs and --lengths must not be empty")
	case b.K < 1:
		return errors.New("--k needs at least 1")
	case b.Runs < 1:
		return errNoRuns
	}
	return errors.Join(expand("--inputs", &b.Inputs, available), checkSaveDir(b.Save))
}

// A callsReport is the result of blocksort bench sort calls, and its JSON document.
type callsReport struct {
	machineReport
	Results []bench.CallResult `json:"results"`
}

func (r *callsReport) print(w io.Writer) error {
	milliseconds := func(seconds []float64) string {
		if len(seconds) == 0 {
			return "-"
		}
		return figure(1000 * bench.Median(seconds))
	}
	table := newTable(w)
	r.printMachine(table)
	fmt.Fprintln(table, "call\tinput\tlength\tms\twithout transfers\tpeer\tms")
	for _, result := range r.Results {
		fmt.Fprintf(table, "%s\t%s\t%d\t%s\t%s\t%s\t%s\n", result.Call, result.Input, result.Length, milliseconds(result.Seconds),
			milliseconds(result.DeviceSeconds), cmp.Or(result.Peer, "-"), milliseconds(result.PeerSeconds))
	}
	return table.Flush()
}
