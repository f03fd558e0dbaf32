// Blocksort lists, checks and measures the devices that the library runs on. It also sorts files, and searches,
// indexes, extracts from and recovers bzip2 files.
//
// Run blocksort --help for its subcommands. Each has a file of its own here.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/blocksort/blocksort/cmd/internal/cli"
)

func main() {
	cli.SurviveClosedStderr()
	os.Exit(int(run(os.Args[1:], os.Stdout, os.Stderr)))
}

func init() {
	cobra.AddTemplateFunc("tidy", cli.TidyUsage)
}

const rootHelp = `Searches, indexes and recovers bzip2 files, and sorts files, on a GPU where that is faster. To
compress and decompress, use clbzip2 and clbunzip2.

In sizes, 1GiB is 2^30 bytes, and 1GB or 1G is 10^9.

The status of each command but grep:
  0  done, perhaps with warnings
  1  wrong usage, a missing file or device, an output that exists, or a failed read or write
  2  the input is damaged, or is not bzip2
  3  a fault of this program or of the device`

func newRootCommand() *cobra.Command {
	root := newGroup("blocksort", "Work with bzip2 and sort, on GPUs",
		newDevicesCommand(),
		newVerifyCommand(),
		newSelftestCommand(),
		newBenchCommand(),
		newSortCommand(),
		newGrepCommand(),
		newIndexCommand(),
		newExtractCommand(),
		newRecoverCommand(),
	)
	root.Long = rootHelp
	root.InitDefaultHelpCmd()
	help, _, _ := root.Find([]string{"help"})
	help.Args = knownTopic
	root.Version = cli.Version()
	root.Flags().BoolP("version", "V", false, "show the version")
	root.SetUsageTemplate(strings.ReplaceAll(root.UsageTemplate(), ".FlagUsages", ".FlagUsagesWrapped 100 | tidy"))
	return root
}

// knownTopic refuses help on a misspelt command. cobra would print the general help, with status 0.
func knownTopic(help *cobra.Command, words []string) error {
	topic, rest, err := help.Root().Find(words)
	if err == nil && len(rest) > 0 && topic.HasSubCommands() {
		return fmt.Errorf("unknown command %q for %q", rest[0], topic.CommandPath())
	}
	return err
}

// addCompletionCommand adds cobra's own command for shell completion, and makes it refuse an unknown shell. cobra would
// print the help in place of a script, with status 0. root's output must be set by now, since the command keeps it.
func addCompletionCommand(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"})
	completion.RunE = showHelp
}

func showHelp(c *cobra.Command, _ []string) error { return c.Help() }

// errReported is returned, with a status, by a subcommand that has already printed its own messages.
var errReported = errors.New("already reported")

// A usageError is a mistake in the command line that a subcommand has found itself.
type usageError struct{ error }

type commandLineKey struct{}

// commandLine returns all the words that a running command was given, as the user typed them.
func commandLine(c *cobra.Command) []string { return c.Context().Value(commandLineKey{}).([]string) }

// run runs a command line. A subcommand's error gives the exit status, through cli.StatusOf.
func run(args []string, stdout, stderr io.Writer) (status cli.Status) {
	defer func() {
		if cause := recover(); cause != nil {
			fmt.Fprintf(stderr, "blocksort: %v", cli.PanicError(cause))
			status = cli.Fault
		}
	}()
	root := newRootCommand()
	root.SetArgs(args)
	root.SetContext(context.WithValue(context.Background(), commandLineKey{}, args))
	out := &output{Writer: stdout}
	root.SetOut(out)
	root.SetErr(stderr)
	addCompletionCommand(root)
	root.SilenceErrors, root.SilenceUsage = true, true
	parsed := false // whether the command line was accepted; if not, the message points to --help
	root.PersistentPreRun = func(*cobra.Command, []string) { parsed = true }

	command, err := root.ExecuteC()
	if err == nil && out.failure != nil { // cobra and the code that prints reports ignore errors of writing
		err = out.failure
		parsed = true
	}
	if err != nil && !errors.Is(err, errReported) {
		fmt.Fprintf(stderr, "blocksort: %s\n", cli.Message(err))
		if !parsed || errors.As(err, new(usageError)) {
			fmt.Fprintf(stderr, "Try '%s --help'.\n", command.CommandPath())
		}
	}
	return cli.StatusOf(err)
}

// newGroup returns a command that only holds subcommands. Without its RunE, cobra would answer a misspelt subcommand
// with status 0.
func newGroup(name, summary string, members ...*cobra.Command) *cobra.Command {
	group := &cobra.Command{
		Use:   name,
		Short: summary,
		Args:  cobra.NoArgs,
		RunE:  showHelp,
	}
	group.AddCommand(members...)
	return group
}
