package main

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/blocksort/blocksort/cmd/internal/cli"
	"github.com/blocksort/blocksort/cmd/internal/selftest"
	"github.com/blocksort/blocksort/internal/gpu"
)

const selftestHelp = `Runs every kernel on generated data, compares its output with that of the same step in Go, and
prints a line for each. It tests the best GPU, unless --device names others. The first run on a
device also waits for the kernels to be compiled.

The status is 0 if all pass, 1 for wrong usage or no GPU, and 3 for a failure.`

// A selftestReport is the document that --json prints.
type selftestReport struct {
	Version string         `json:"version"`
	Seed    uint64         `json:"seed"`
	Passed  bool           `json:"passed"`
	Devices []testedDevice `json:"devices"`
}

type testedDevice struct {
	Device  deviceReport      `json:"device"`
	Passed  bool              `json:"passed"`
	Seconds float64           `json:"seconds"`
	Results []selftest.Result `json:"results"`
}

func newSelftestCommand() *cobra.Command {
	c := &cobra.Command{
		Use:               "selftest",
		Short:             "Check every kernel on generated data",
		Long:              selftestHelp,
		Example:           "  blocksort selftest\n  blocksort selftest --device gpu --seed 42",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	seed := c.Flags().Uint64("seed", 1, "generate the data from this `NUMBER`")
	deviceFlags, asJSON := addDeviceToCheckFlags(c), addJSONFlag(c)
	c.Flags().Lookup("device").Usage = "test this `DEVICE`: gpu or N[,N...] (default $" + gpu.EnvDevice + ", or the best GPU)"
	cobra.CheckErr(c.Flags().MarkHidden("memory")) // it is refused below

	c.RunE = func(c *cobra.Command, _ []string) error {
		choice, err := chooseDeviceToCheck(deviceFlags)
		switch {
		case err != nil:
			return err
		case choice.Host:
			return errors.New("the host runs no kernels: name a device from 'blocksort devices'")
		case choice.Memory > 0:
			return errors.New("the self-test takes no --memory")
		}
		text := c.OutOrStdout()
		if *asJSON {
			text = io.Discard
		}
		report := selftestReport{Version: cli.Version(), Seed: *seed, Passed: true}
		for i, description := range describeDevices(choice.Devices) {
			tested := testedDevice{Device: description, Passed: true}
			start := time.Now()
			fmt.Fprintf(text, "device %s\n", description.title())
			for result := range selftest.Run(c.Context(), (*gpu.Device)(choice.Devices[i]), *seed) {
				tested.add(text, result)
			}
			tested.Seconds = time.Since(start).Seconds()
			verdict := "passed"
			if !tested.Passed {
				verdict = "FAILED"
				report.Passed = false
			}
			fmt.Fprintf(text, "%s in %.1f s, with seed %d\n", verdict, tested.Seconds, *seed)
			report.Devices = append(report.Devices, tested)
		}
		if *asJSON {
			err = printJSON(c.OutOrStdout(), report)
		}
		if !report.Passed {
			return cli.WithStatus(cli.Fault, errors.New("the self-test failed"))
		}
		return err
	}
	return c
}

// add records a result, and prints its line to w.
func (d *testedDevice) add(w io.Writer, r selftest.Result) {
	d.Results = append(d.Results, r)
	d.Passed = d.Passed && r.Outcome == selftest.Passed
	detail := r.Error
	if detail == "" {
		detail = cli.Counted(int64(r.Cases), "case")
	}
	fmt.Fprintf(w, "  %-9s  %-14s  %-21s  %s\n", r.Outcome, r.Stage, r.Name, detail)
}
