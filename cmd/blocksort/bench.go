package main

import (
	"errors"
	"fmt"
	"io"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/blocksort/blocksort/cmd/internal/cli"
	"github.com/blocksort/blocksort/internal/bench"
	"github.com/blocksort/blocksort/ocl"
)

func newBenchCommand() *cobra.Command {
	sort := newBenchSortCommand()
	sort.AddCommand(newBenchCallsCommand())
	return newGroup("bench", "Measure speed on this machine",
		newBenchDecodeCommand(),
		newBenchEncodeCommand(),
		newBenchSearchCommand(),
		sort,
		newBenchTransferCommand(),
	)
}

var errNoRuns = errors.New("--runs needs at least 1")

// benchError gives an error of package bench its wording and its status.
func benchError(err error) error {
	if input, ok := errors.AsType[*bench.InputError](err); ok {
		return cli.DecodeError(input.Err, input.Stats)
	}
	if errors.Is(err, bench.ErrFault) {
		return cli.WithStatus(cli.Fault, err)
	}
	return err
}

// A machineReport starts each benchmark's JSON document. It says where the figures were measured.
type machineReport struct {
	Version string         `json:"version"`
	CPU     string         `json:"cpu"`
	Threads int            `json:"threads,omitempty"`
	Devices []deviceReport `json:"devices"`
}

func describeMachine(devices []*ocl.Device) machineReport {
	return machineReport{Version: cli.Version(), CPU: bench.CPUName(), Threads: runtime.GOMAXPROCS(0), Devices: describeDevices(devices)}
}

func (m machineReport) printMachine(table io.Writer) {
	for _, d := range m.Devices {
		fmt.Fprintf(table, "device %d:\t%s, driver %s\n", d.Number, d.Name, d.Driver)
	}
	fmt.Fprintf(table, "host:\t%s, %d threads\n\n", m.CPU, m.Threads)
}
