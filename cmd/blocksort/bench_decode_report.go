package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/blocksort/blocksort/cmd/internal/cli"
	"github.com/blocksort/blocksort/internal/bench"
)

// A decodeReport is the result of blocksort bench decode, and its JSON document.
type decodeReport struct {
	machineReport // with the devices that decoded blocks
	bench.DecodeReport

	modes  []string
	labels []string // a short name for each file, for the tables
}

func (r *decodeReport) print(w io.Writer) error {
	if len(r.modes) == 0 {
		return nil // the files were only grown
	}
	table := newTable(w)
	r.printMachine(table)
	r.printRates(table)
	r.printStages(table)
	return table.Flush()
}

func (r *decodeReport) printRates(table io.Writer) {
	fmt.Fprintf(table, "GB/s\t%s\toutput\tblocks on the host\n", strings.Join(r.modes, "\t"))
	for i, f := range r.Files {
		fmt.Fprint(table, r.labels[i])
		var onHost int64
		for _, mode := range r.modes {
			fmt.Fprintf(table, "\t%s", figure(f.Modes[mode].Rate))
			onHost = max(onHost, f.Modes[mode].HostBlocks)
		}
		fmt.Fprintf(table, "\t%s\t%d of %d\n", cli.Bytes(f.Decoded), onHost, f.Modes[r.modes[0]].Blocks)
	}
	fmt.Fprint(table, "geometric mean")
	for _, mode := range r.modes {
		fmt.Fprintf(table, "\t%s", figure(r.Means[mode]))
	}
	fmt.Fprintln(table, "\t")
}

func (r *decodeReport) printStages(table io.Writer) {
	stages := r.StageNames()
	if len(stages) == 0 {
		return
	}
	row := func(title string, cell func(*bench.FileResult) string) {
		fmt.Fprint(table, title)
		for _, f := range r.Files {
			fmt.Fprint(table, "\t", cell(f))
		}
		fmt.Fprintln(table)
	}
	fmt.Fprintf(table, "\nms a decoded GB\t%s\n", strings.Join(r.labels, "\t"))
	sums := map[*bench.FileResult]float64{}
	for _, name := range stages {
		row(name, func(f *bench.FileResult) string {
			stage := f.Stage(name)
			if stage == nil {
				return "-"
			}
			sums[f] += stage.Cost
			return figure(stage.Cost)
		})
	}
	row("sum", func(f *bench.FileResult) string { return figure(sums[f]) })
	row("wall time, "+r.modes[0], func(f *bench.FileResult) string { return figure(1000 / f.Modes[r.modes[0]].Rate) })
	fmt.Fprintln(table, "\nStages overlap on the device's queues, so their sum may exceed the wall time.")
}
