// Package bzcmd is the command clbunzip2, which has the flags and the behaviour of bzip2's own programs.
//
// The command line becomes [settings]. A [schedule] then runs a [job] for each file, many of them at a time.
package bzcmd

import (
	"fmt"
	"os"
	"runtime"

	"github.com/blocksort/blocksort/cmd/internal/cli"
)

const program = "clbunzip2"

// Main runs the command on the process's arguments, and exits.
func Main() {
	cli.SurviveClosedStderr()
	os.Exit(int(run()))
}

func run() cli.Status {
	s, err := parseCommandLine(os.Args, os.Getenv)
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: %s\nTry '%[1]s --help'.\n", program, cli.Message(err))
		return cli.Trouble
	}
	if s.helpOrVersion != "" {
		if _, err := fmt.Print(s.helpOrVersion); err != nil {
			return fail(stdoutError(err))
		}
		return cli.Done
	}
	if s.threads > 0 && s.threads < runtime.GOMAXPROCS(0) {
		runtime.GOMAXPROCS(s.threads) // so that -n limits all the files together
	}
	choice, err := s.device.Choose()
	if err != nil {
		return fail(err)
	}
	sc, err := newSchedule(s, choice)
	if err != nil {
		return fail(err)
	}
	return sc.run()
}

// fail prints an error that is not about one file, and returns its status.
func fail(err error) cli.Status {
	fmt.Fprintf(os.Stderr, "%s: %v\n", program, err)
	return cli.StatusOf(err)
}

func stdoutError(err error) error {
	return fmt.Errorf("cannot write to standard output: %w", cli.Cause(err))
}
