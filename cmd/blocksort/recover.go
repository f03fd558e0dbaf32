package main

import (
	"bufio"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/cmd/internal/cli"
)

const recoverHelp = `Decodes every block of FILE that passes its CRC to standard output, in order, and reports on
standard error which bytes of FILE were lost. FILE is never changed, and cannot be a pipe.

The status is 0 if nothing was lost, and 2 if anything was. Trailing data counts as lost.`

// A recoveryReport is the JSON document of recover.
type recoveryReport struct {
	File   string       `json:"file"`
	Blocks int64        `json:"blocks"`
	Size   int64        `json:"output_bytes"`
	Lost   []lossReport `json:"lost"`
}

type lossReport struct {
	Offset       int64  `json:"offset"`
	Length       int64  `json:"length"`
	OutputOffset int64  `json:"output_offset"`
	Reason       string `json:"reason"`
}

func newRecoverCommand() *cobra.Command {
	c := &cobra.Command{
		Use:     "recover [flags] FILE",
		Short:   "Save what is left of a damaged bzip2 file",
		Long:    recoverHelp,
		Example: "  blocksort recover damaged.bz2 >saved\n  blocksort recover --json damaged.bz2 >saved 2>report.json",
	}
	asJSON := c.Flags().Bool("json", false, "report as one JSON document, on standard error")
	return runOnArchive(c, func(a archive) error {
		size, err := a.size()
		if err != nil {
			return err
		}
		recovery, err := bzip2.Recover(a.stdout, a, size, a.options...)
		if err != nil {
			return a.failure(err)
		}
		report := printRecovery
		if *asJSON {
			report = printRecoveryJSON
		}
		if err := report(a, recovery); err != nil || len(recovery.Lost) == 0 {
			return err
		}
		return cli.WithStatus(cli.Damaged, errReported)
	})
}

func printRecoveryJSON(a archive, recovery bzip2.Recovery) error {
	report := recoveryReport{a.Name(), recovery.Blocks, recovery.Size, []lossReport{}}
	for _, loss := range recovery.Lost {
		report.Lost = append(report.Lost, lossReport(loss))
	}
	return printJSON(a.stderr, report)
}

func printRecovery(a archive, recovery bzip2.Recovery) error {
	lines := bufio.NewWriter(a.stderr) // a badly damaged file can give a million lines
	a.stderr = lines
	var lost int64
	for _, loss := range recovery.Lost {
		what := fmt.Sprintf("lost bytes %d to %d", loss.Offset, loss.Offset+loss.Length-1)
		if loss.Length == 0 {
			what = fmt.Sprintf("something is missing at byte %d", loss.Offset)
		}
		a.tell(fmt.Sprintf("%s, after %s of output: %s", what, cli.Counted(loss.OutputOffset, "byte"), loss.Reason))
		lost += loss.Length
	}
	verdict := "nothing was lost"
	if len(recovery.Lost) > 0 {
		verdict = fmt.Sprintf("lost %s of the file in %s", cli.Counted(lost, "byte"), cli.Counted(int64(len(recovery.Lost)), "place"))
	}
	a.tell(fmt.Sprintf("saved %s in %s; %s", cli.Counted(recovery.Size, "byte"), cli.Counted(recovery.Blocks, "block"), verdict))
	return lines.Flush()
}
