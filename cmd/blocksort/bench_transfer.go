package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/blocksort/blocksort/cmd/internal/cli"
	"github.com/blocksort/blocksort/internal/gpu"
)

const benchTransferHelp = `Times copies to each device, from it, and both ways at once: for one device at a time, and
then for all at once. "pinned" memory shows what the link can carry, "ordinary" is Go's memory
handed to the driver, and "staged" is Go's memory through pinned buffers, as the library copies
it. Then each two devices exchange data, as the P2P sort does. Each warm-up is checked.`

// A transferReport is the result of blocksort bench transfer, and its JSON document.
type transferReport struct {
	Version string           `json:"version"`
	CPU     string           `json:"cpu"`
	Devices []deviceReport   `json:"devices"`
	Size    int64            `json:"bytes"` // for each device and direction
	Results []transferResult `json:"results"`
}

type transferResult struct {
	Devices   []int     `json:"devices"` // places in the report's list
	Memory    string    `json:"memory"`
	Direction string    `json:"direction"`
	Rate      float64   `json:"gb_per_s"` // of all devices and directions together
	Seconds   []float64 `json:"seconds"`  // of each run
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
		switch choice = outright(choice); {
		case choice.Host:
			return needsDevice("a transfer")
		case *runs < 1:
			return errors.New("--runs needs at least 1")
		case choice.Memory > 0 && choice.Memory/2 < size:
			return fmt.Errorf("--memory must be at least twice --size, which is %d bytes", size)
		}
		report := transferReport{Version: cli.Version(), CPU: cpuName(), Devices: describeDevices(choice.Devices), Size: size}
		var links []*link
		for i, d := range inContexts(choice.Devices, *contexts) {
			l, err := newLink(c.Context(), (*gpu.Device)(d).Account(choice.Memory), i, report.Size)
			if err != nil {
				return err
			}
			defer l.close()
			links = append(links, l)
		}
		if err := report.measureAll(c.Context(), links, *runs); err != nil {
			return err
		}
		return printReport(c.OutOrStdout(), &report, *asJSON)
	}
	return c
}

func (r *transferReport) measureAll(ctx context.Context, links []*link, runs int) error {
	var sets [][]*link
	for _, l := range links {
		sets = append(sets, []*link{l})
	}
	if len(links) > 1 {
		sets = append(sets, links)
	}
	for _, set := range sets {
		for _, memory := range []string{pinnedMemory, ordinaryMemory, stagedMemory} {
			for _, direction := range []string{toDevice, fromDevice, bothWays} {
				if err := r.measure(ctx, set, memory, direction, runs, copying(ctx, set, memory, direction)); err != nil {
					return err
				}
			}
		}
	}

	for i, a := range links {
		for _, b := range links[i+1:] {
			if err := r.measure(ctx, []*link{a, b}, pinnedMemory, between, runs, exchanging(ctx, a, b)); err != nil {
				return err
			}
		}
	}
	if paired := links[:len(links)/2*2]; len(paired) > 2 {
		return r.measure(ctx, paired, pinnedMemory, between, runs, exchanging(ctx, paired...))
	}
	return nil
}

// measure times a trial, whose copies all run at once.
func (r *transferReport) measure(ctx context.Context, links []*link, memory, direction string, runs int, t trial) error {
	for _, l := range links {
		if err := l.reset(ctx); err != nil {
			return err
		}
	}
	all := func() error {
		var group errgroup.Group
		for _, work := range t.copies {
			group.Go(work)
		}
		return group.Wait()
	}
	if err := all(); err != nil { // the warm-up
		return err
	}
	if err := t.check(); err != nil {
		return err
	}
	seconds, err := timeRuns(runs, all)
	if err != nil {
		return err
	}
	result := transferResult{Memory: memory, Direction: direction, Seconds: seconds}
	for _, l := range links {
		result.Devices = append(result.Devices, l.place)
	}
	result.Rate = float64(r.Size) * float64(t.streams) / 1e9 / median(result.Seconds)
	r.Results = append(r.Results, result)
	return nil
}

func (r *transferReport) print(w io.Writer) error {
	table := newTable(w)
	for place, d := range r.Devices {
		fmt.Fprintf(table, "[%d] is device %d:\t%s, driver %s\n", place, d.Number, d.Name, d.Driver)
	}
	fmt.Fprintf(table, "host:\t%s\n\nGB/s\tmemory\t%s\t%s\t%s\t%s", r.CPU, toDevice, fromDevice, bothWays, between)
	for _, result := range r.Results {
		switch result.Direction {
		case toDevice:
			fmt.Fprintf(table, "\n%v\t%s\t", result.Devices, result.Memory)
		case between:
			fmt.Fprintf(table, "\n%v\t%s\t\t\t\t", result.Devices, result.Memory)
		}
		fmt.Fprint(table, figure(result.Rate), "\t")
	}
	fmt.Fprintln(table)
	return table.Flush()
}
