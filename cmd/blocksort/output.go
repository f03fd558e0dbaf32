package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"text/tabwriter"

	"github.com/blocksort/blocksort/cmd/internal/atomicfile"
	"github.com/blocksort/blocksort/cmd/internal/cli"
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

// checkSaveDir refuses a URL as the value of --save. It would be created as a local directory with an odd name.
func checkSaveDir(dir string) error {
	if cli.IsURL(dir) {
		return fmt.Errorf("--save %s: %w", cli.Name(dir), cli.ErrURL)
	}
	return nil
}

// save writes a new file, and creates its directory if need be. It never replaces a file, which might be the input.
func save(name string, data []byte, perm os.FileMode) (err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("cannot save %w", cli.FileError(name, err))
		}
	}()
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	f, err := atomicfile.Create(name, perm)
	if err != nil {
		return err
	}
	defer f.Discard()
	if _, err := f.Write(data); err != nil {
		return err
	}
	return f.Commit(false)
}

// An output is a writer whose errors have the type outputError, so that they can be told from errors of the input. It
// remembers the last one, for callers that ignore them.
type output struct {
	io.Writer
	failure error
}

func (o *output) Write(p []byte) (int, error) {
	n, err := o.Writer.Write(p)
	if err != nil {
		o.failure = outputError{cli.Cause(err)}
		return n, o.failure
	}
	return n, nil
}

type outputError struct{ cause error }

func (e outputError) Error() string { return "cannot write the output: " + e.cause.Error() }
