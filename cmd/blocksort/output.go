package main

import (
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/blocksort/blocksort/cmd/internal/cli"
)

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

// stdoutFile returns the file behind a running command's standard output, or nil.
func stdoutFile(c *cobra.Command) *os.File {
	file, _ := c.OutOrStdout().(*output).Writer.(*os.File)
	return file
}
