// Clbunzip2 decompresses bzip2 files, on a GPU where that is faster. It stands in for bunzip2 and bzcat.
//
// Run clbunzip2 --help for its flags.
package main

import (
	"fmt"
	"os"
	"runtime"

	"github.com/blocksort/blocksort/cmd/internal/cli"
)

const program = "clbunzip2"

func main() {
	os.Exit(int(run()))
}

func run() cli.Status {
	s, err := parseCommandLine(os.Args, os.Getenv)
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: %s\nTry '%[1]s --help'.\n", program, cli.Message(err))
		return cli.Trouble
	}
	if s.answer != "" {
		if _, err := fmt.Print(s.answer); err != nil {
			return fail(stdoutError(err))
		}
		return cli.Done
	}
	if s.threads > 0 && s.threads < runtime.GOMAXPROCS(0) {
		runtime.GOMAXPROCS(s.threads) // -n holds for all the files together
	}
	choice, err := s.device.Choose()
	if err != nil {
		return fail(err)
	}
	options, err := choice.DecodeOptions()
	if err != nil {
		return fail(err)
	}
	return newSchedule(s, choice, options).run()
}

// fail reports an error that belongs to no file.
func fail(err error) cli.Status {
	fmt.Fprintf(os.Stderr, "%s: %v\n", program, err)
	return cli.StatusOf(err)
}

func stdoutError(err error) error {
	return fmt.Errorf("cannot write to standard output: %w", cli.Cause(err))
}
