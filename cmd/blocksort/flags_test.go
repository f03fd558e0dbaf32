package main

import (
	"testing"

	"github.com/spf13/cobra"

	"github.com/blocksort/blocksort/cmd/internal/cmdtest"
)

func TestNoReleasedFlagIsGone(t *testing.T) {
	root := newRootCommand()
	addCompletionCommand(root)
	cmdtest.WantReleasedFlags(t, flagLines(root))
}

// flagLines lists the flags of a command and of all its subcommands. Each has --help, so a missing command shows too.
func flagLines(c *cobra.Command) []string {
	c.InitDefaultHelpFlag()
	lines := cmdtest.FlagLines(c.CommandPath(), c.Flags())
	for _, subcommand := range c.Commands() {
		lines = append(lines, flagLines(subcommand)...)
	}
	return lines
}
