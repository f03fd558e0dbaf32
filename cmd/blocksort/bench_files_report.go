package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/blocksort/blocksort/cmd/internal/cli"
	"github.com/blocksort/blocksort/internal/bench"
)

// A filesReport is the result of blocksort bench decode, encode or search, and its JSON document.
type filesReport struct {
	machineReport     // with the devices that handled blocks
	Level         int `json:"level,omitempty"` // only of encoding
	bench.FilesReport

	modes  []string
	labels []string // a short name for each file, for the tables
}

func (r *filesReport) encoded() bool { return r.Level > 0 }

func (r *filesReport) print(w io.Writer) error {
	if len(r.modes) == 0 {
		return nil // the files were only grown
	}
	table := newTable(w)
	r.printMachine(table)
	r.printRates(table)
	r.printLines(table)
	r.printStages(table)
	return table.Flush()
}

func (r *filesReport) printRates(table io.Writer) {
	sizeTitles := "output"
	if r.encoded() {
		sizeTitles = fmt.Sprintf("input\tbytes at level %d", r.Level)
	}
	fmt.Fprintf(table, "GB/s\t%s\t%s\tblocks on the host\n", strings.Join(r.modes, "\t"), sizeTitles)
	for i, f := range r.Files {
		fmt.Fprint(table, r.labels[i])
		var onHost int64
		for _, mode := range r.modes {
			fmt.Fprintf(table, "\t%s", figure(f.Modes[mode].Rate))
			onHost = max(onHost, f.Modes[mode].HostBlocks)
		}
		fmt.Fprintf(table, "\t%s", cli.Bytes(f.Decoded))
		if r.encoded() {
			fmt.Fprintf(table, "\t%d (%s%%)", f.Compressed, figure(100*float64(f.Compressed)/float64(f.Decoded)))
		}
		fmt.Fprintf(table, "\t%d of %d\n", onHost, f.Modes[r.modes[0]].Blocks)
	}
	fmt.Fprint(table, "geometric mean")
	for _, mode := range r.modes {
		fmt.Fprintf(table, "\t%s", figure(r.Means[mode]))
	}
	fmt.Fprintln(table, "\t")
}

// printLines says how many lines each search selected, on which its rate depends.
func (r *filesReport) printLines(table io.Writer) {
	searches := slices.DeleteFunc(slices.Clone(r.modes), func(mode string) bool { return r.Files[0].Modes[mode].Lines == nil })
	if len(searches) == 0 {
		return
	}
	fmt.Fprintf(table, "\nselected lines\t%s\n", strings.Join(searches, "\t"))
	for i, f := range r.Files {
		fmt.Fprint(table, r.labels[i])
		for _, mode := range searches {
			fmt.Fprint(table, "\t", *f.Modes[mode].Lines)
		}
		fmt.Fprintln(table)
	}
}

func (r *filesReport) printStages(table io.Writer) {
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
	unit := "ms a decoded GB"
	if r.encoded() {
		unit = "ms a GB of input"
	}
	fmt.Fprintf(table, "\n%s\t%s\n", unit, strings.Join(r.labels, "\t"))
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
