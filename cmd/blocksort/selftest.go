package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/blocksort/blocksort/cmd/internal/atomicfile"
	"github.com/blocksort/blocksort/cmd/internal/cli"
	"github.com/blocksort/blocksort/cmd/internal/selftest"
	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/ocl"
)

const selftestHelp = `Runs every kernel on generated data, compares its output with that of the same step in Go, and
prints a line for each. It tests the best GPU, unless --device names others. The first run on a
device also waits for the kernels to be compiled.

--report also times each kind of job beside the host, and writes it all to a file that you can
send to the project. The file names your hardware and driver, and nothing else of yours. It is
called blocksort-report-DATE.json, unless you give a name.

The status is 0 if all pass, 1 for wrong usage or no GPU, and 3 for a failure.`

// A selftestReport is the document that --json prints.
type selftestReport struct {
	Version string         `json:"version"`
	Seed    uint64         `json:"seed"`
	Passed  bool           `json:"passed"`
	Host    *hostReport    `json:"host,omitempty"`
	Devices []testedDevice `json:"devices"`
}

type testedDevice struct {
	Device  deviceReport      `json:"device"`
	Passed  bool              `json:"passed"`
	Seconds float64           `json:"seconds"`
	Results []selftest.Result `json:"results"`
	Survey  *deviceSurvey     `json:"survey,omitempty"`
}

// A selftestRun is one run of the command, with its flags.
type selftestRun struct {
	seed       uint64
	asJSON     *bool
	reportName string
}

func newSelftestCommand() *cobra.Command {
	c := &cobra.Command{
		Use:     "selftest",
		Short:   "Check every kernel on generated data",
		Long:    selftestHelp,
		Example: "  blocksort selftest\n  blocksort selftest --device gpu --seed 42\n  blocksort selftest --report",

		ValidArgsFunction: cobra.NoFileCompletions,
	}
	var run selftestRun
	c.Flags().Uint64Var(&run.seed, "seed", 1, "generate the data from this `NUMBER`")
	c.Flags().StringVar(&run.reportName, "report", "", "add a short benchmark, and write a report to a new `FILE`")
	c.Flags().Lookup("report").NoOptDefVal = datedName
	deviceFlags := addDeviceToCheckFlags(c, "gpu or N[,N...]")
	run.asJSON = addJSONFlag(c)
	cobra.CheckErr(c.Flags().MarkHidden("memory")) // it is refused below

	c.Args = func(c *cobra.Command, args []string) error {
		if run.reportName == datedName && len(args) == 1 { // --report FILE, with no equals sign
			run.reportName, args = args[0], nil
		}
		return cobra.NoArgs(c, args)
	}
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
		passed, err := run.testAndWrite(c, choice.Devices)
		if err == nil && !passed {
			return cli.WithStatus(cli.Fault, errors.New("the self-test failed"))
		}
		return err
	}
	return c
}

// testAndWrite tests the devices, and prints or saves the report as the flags say.
func (r *selftestRun) testAndWrite(c *cobra.Command, devices []*ocl.Device) (passed bool, err error) {
	var file *atomicfile.File
	if r.reportName != "" {
		if file, r.reportName, err = createReport(r.reportName); err != nil {
			return false, err
		}
		defer file.Discard()
	}
	text := c.OutOrStdout()
	if *r.asJSON {
		text = io.Discard
	}
	report, err := r.test(c.Context(), text, devices)
	if err == nil && *r.asJSON {
		err = printJSON(c.OutOrStdout(), report)
	}
	if err != nil || file == nil {
		return report.Passed, err
	}
	if err := saveReport(file, report); err != nil {
		return false, reportError(r.reportName, err)
	}
	fmt.Fprintf(text, "wrote %q\n", r.reportName)
	return report.Passed, nil
}

func (r *selftestRun) test(ctx context.Context, text io.Writer, devices []*ocl.Device) (report selftestReport, err error) {
	report = selftestReport{Version: cli.Version(), Seed: r.seed, Passed: true}
	for i, description := range describeDevices(devices) {
		tested := testedDevice{Device: description, Passed: true}
		start := time.Now()
		fmt.Fprintf(text, "device %s\n", description.title())
		for result := range selftest.Run(ctx, (*gpu.Device)(devices[i]), r.seed) {
			tested.add(text, result)
		}
		tested.Seconds = time.Since(start).Seconds()
		verdict := "passed"
		if !tested.Passed {
			verdict = "FAILED"
			report.Passed = false
		}
		fmt.Fprintf(text, "%s in %.1f s, with seed %d\n", verdict, tested.Seconds, r.seed)
		if r.reportName != "" {
			report.Host = describeHost()
			if tested.Survey, err = surveyDevice(text, devices[i], tested.Passed); err != nil {
				return report, err
			}
		}
		report.Devices = append(report.Devices, tested)
	}
	return report, nil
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
