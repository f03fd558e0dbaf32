package main

import (
	"encoding/json"
	"fmt"
	"io"
	"text/tabwriter"
)

func printJSON(w io.Writer, document any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(document)
}

// newTable returns a writer that aligns cells which end in tabs, when it is flushed.
func newTable(w io.Writer) *tabwriter.Writer {
	return tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
}

func printReport(w io.Writer, report interface{ print(io.Writer) error }, asJSON bool) error {
	if asJSON {
		return printJSON(w, report)
	}
	return report.print(w)
}

// figure formats x with three significant digits, or as a whole number if it has more digits than that.
func figure(x float64) string {
	if x >= 99.95 {
		return fmt.Sprintf("%.0f", x)
	}
	return fmt.Sprintf("%#.3g", x)
}
