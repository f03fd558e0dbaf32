package main

import (
	"errors"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// gnuLetters are our short flags that mean something else in GNU sort. With --lines they are refused.
var gnuLetters = map[string]error{
	"f": errors.New("-f ignores case in GNU sort, which --lines cannot; to replace the output, write --force"),
	"h": errors.New("-h compares sizes such as 2K in GNU sort, which --lines cannot; for help, write --help"),
}

// refuseGNULetters returns the error for the first of gnuLetters on a running command's line. pflag does not tell how a
// flag was spelt, so the line is parsed again, with each of those letters as a flag of its own.
func refuseGNULetters(c *cobra.Command) error {
	apart := pflag.NewFlagSet("", pflag.ContinueOnError)
	c.Flags().VisitAll(func(flag *pflag.Flag) {
		long := *flag
		if gnuLetters[flag.Shorthand] != nil {
			apart.BoolP(flag.Shorthand, flag.Shorthand, false, "")
			long.Shorthand = ""
		}
		apart.AddFlag(&long)
	})
	var refusal error
	_ = apart.ParseAll(commandLine(c), func(flag *pflag.Flag, _ string) error { // any other error has been found before
		refusal = gnuLetters[flag.Name]
		return refusal
	})
	return refusal
}

// addHelpFlag gives c the usual --help, but one that counts as not given while `refused` says so. cobra then runs the
// command, which can report the mistake.
func addHelpFlag(c *cobra.Command, refused func() bool) {
	c.InitDefaultHelpFlag()
	help := c.Flags().Lookup("help")
	help.Value = helpValue{help.Value, refused}
}

type helpValue struct {
	pflag.Value
	refused func() bool
}

func (v helpValue) IsBoolFlag() bool { return true }

func (v helpValue) String() string {
	if v.refused() {
		return "false"
	}
	return v.Value.String()
}
