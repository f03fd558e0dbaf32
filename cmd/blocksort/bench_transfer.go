package main

import (
	"cmp"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/blocksort/blocksort/cmd/internal/cli"
	"github.com/blocksort/blocksort/internal/bench"
)

const benchTransferHelp = `Times copies to each device, from it, and both ways at once: for one device at a time, and
then for all at once. "pinned" memory shows what the link can carry, "ordinary" is Go's memory
handed to the driver, and "staged" is Go's memory through pinned buffers, as the library copies
it. Then each two devices exchange data, as the P2P sort does. Each warm-up is checked.`

// A transferReport is the result of blocksort bench transfer, and its JSON document.
type transferReport struct {
	machineReport
	Size    int64                  `json:"bytes"` // for each device and direction
	Results []bench.TransferResult `json:"results"`
}

func newBenchTransferCommand() *cobra.Command {
	c := &cobra.Command{
		Use:     "transfer",
		Short:   "Measure copies to, from and between devices, in GB/s",
		Long:    benchTransferHelp,
		Example: "  blocksort bench transfer --device gpu",
		Args:    cobra.NoArgs,
	}
	var size cli.Size
	c.Flags().Var(&size, "size", "copy this much for each device and direction (default 512MiB)")
	runs := c.Flags().Int("runs", 3, "take the median of `N` runs")
	deviceFlags, contexts, asJSON := addDeviceFlags(c), addContextsFlag(c), addJSONFlag(c)

	c.RunE = func(c *cobra.Command, _ []string) error {
		choice, err := deviceFlags.Choose()
		if err != nil {
			return err
		}
		size := cmp.Or(int64(size), 512<<20)
		choice = bestGPUOrHost(choice)
		switch {
		case choice.Host:
			return needsDevice("a transfer")
		case *runs < 1:
			return errNoRuns
		case choice.Memory > 0 && choice.Memory/2 < size:
			return fmt.Errorf("--memory must be at least twice --size, which is %d bytes", size)
		}
		report := transferReport{machineReport: describeMachine(choice.Devices), Size: size}
		report.Threads = 0 // this benchmark's document has no such field
		b := bench.Transfer{Devices: inContexts(choice.Devices, *contexts), MemoryLimit: choice.Memory, Size: size, Runs: *runs}
		if report.Results, err = b.Run(c.Context()); err != nil {
			return benchError(err)
		}
		return printReport(c.OutOrStdout(), &report, *asJSON)
	}
	return c
}

func (r *transferReport) print(w io.Writer) error {
	table := newTable(w)
	for i, d := range r.Devices {
		fmt.Fprintf(table, "[%d] is device %d:\t%s, driver %s\n", i, d.Number, d.Name, d.Driver)
	}
	fmt.Fprintf(table, "host:\t%s\n\nGB/s\tmemory\t%s\t%s\t%s\t%s", r.CPU,
		bench.ToDevice, bench.FromDevice, bench.BothWays, bench.BetweenDevices)
	for _, result := range r.Results {
		switch result.Direction {
		case bench.ToDevice: // the first of a row's three directions
			fmt.Fprintf(table, "\n%v\t%s\t", result.Devices, result.Memory)
		case bench.BetweenDevices: // has a row of its own
			fmt.Fprintf(table, "\n%v\t%s\t\t\t\t", result.Devices, result.Memory)
		}
		fmt.Fprint(table, figure(result.Rate), "\t")
	}
	fmt.Fprintln(table)
	return table.Flush()
}
