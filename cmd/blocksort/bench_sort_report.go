package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/blocksort/blocksort/internal/bench"
	"github.com/blocksort/blocksort/internal/sort/multi"
)

// A sortReport is the result of blocksort bench sort, and its JSON document.
type sortReport struct {
	machineReport
	Results []bench.SortResult `json:"results"`
}

func (r *sortReport) print(w io.Writer) error {
	table := newTable(w)
	r.printMachine(table)
	header := "algorithm\tkeys\tlength\tinput\tdistinct\tdata\tms\tGkeys/s"
	withPhases := slices.ContainsFunc(r.Results, func(result bench.SortResult) bool { return result.Phases != nil || result.Strategy != "" })
	if withPhases {
		header += "\tstrategy\ttook\tchunks\twarm-up ms\tupload\tsort\tmerge\tdownload"
	}
	fmt.Fprintln(table, header)
	for _, result := range r.Results {
		keys, where := result.Type, "on the device"
		if result.Argsort {
			keys += " argsort"
		} else if result.Pairs {
			keys += " pairs"
		}
		if result.Segments != "" {
			keys += " in segments of " + result.Segments
		}
		if result.Slices {
			where = "in slices"
		}
		fmt.Fprintf(table, "%s\t%s\t%d\t%s\t%s%%\t%s\t%s\t%s", result.Algorithm, keys, result.Length, result.Distribution,
			figure(100*result.Distinct), where, figure(1000*bench.Median(result.Seconds)), figure(result.Rate))
		if withPhases {
			printPhases(table, result)
		}
		fmt.Fprintln(table)
	}
	return table.Flush()
}

func printPhases(w io.Writer, r bench.SortResult) {
	fmt.Fprintf(w, "\t%s\t%s\t%d\t%s", cmp.Or(r.Strategy, autoStrategy), r.Took, r.Chunks, figure(1000*r.WarmUp))
	for phase := range multi.Phases {
		cell := "-"
		if seconds := r.Phases[phase.String()]; seconds > 0 {
			cell = figure(1000 * seconds)
		}
		fmt.Fprint(w, "\t", cell)
	}
}
