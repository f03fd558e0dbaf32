// Package bzcmd is the commands clbzip2 and clbunzip2, which have the flags and the behaviour of bzip2's own programs.
//
// The command line becomes [settings]. A [schedule] then runs a [job] for each file, many of them at a time.
package bzcmd

import (
	"fmt"
	"os"
	"runtime"

	"github.com/blocksort/blocksort/cmd/internal/cli"
)

// A Program is one of the two commands. They differ only in their help, and in whether they compress when no flag says.
type Program string

// The programs.
const (
	Clbzip2   Program = "clbzip2"
	Clbunzip2 Program = "clbunzip2"
)

// Main runs the program on the process's arguments, and exits.
func Main(p Program) {
	cli.SurviveClosedStderr()
	os.Exit(int(p.run()))
}

func (p Program) run() cli.Status {
	s, err := parseCommandLine(p, os.Args, os.Getenv)
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: %s\nTry '%[1]s --help'.\n", p, cli.Message(err))
		return cli.Trouble
	}
	if s.helpOrVersion != "" {
		if _, err := fmt.Print(s.helpOrVersion); err != nil {
			return p.fail(stdoutError(err))
		}
		return cli.Done
	}
	if s.threads > 0 && s.threads < runtime.GOMAXPROCS(0) {
		runtime.GOMAXPROCS(s.threads) // so that -n limits all the files together
	}
	choice, err := s.device.Choose()
	if err != nil {
		return p.fail(err)
	}
	sc, err := newSchedule(s, choice)
	if err != nil {
		return p.fail(err)
	}
	return sc.run()
}

// fail prints an error that is not about one file, and returns its status.
func (p Program) fail(err error) cli.Status {
	fmt.Fprintf(os.Stderr, "%s: %v\n", p, err)
	return cli.StatusOf(err)
}

func stdoutError(err error) error {
	return fmt.Errorf("cannot write to standard output: %w", cli.Cause(err))
}
