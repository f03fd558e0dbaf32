package main

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"

	"github.com/spf13/cobra"

	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/cmd/internal/atomicfile"
	"github.com/blocksort/blocksort/cmd/internal/cli"
	"github.com/blocksort/blocksort/cmd/internal/progress"
)

const indexHelp = `Decodes and checks all of FILE, and writes where its blocks are to FILE` + cli.IndexSuffix + `. An old index is
replaced once the new one is whole. A damaged file gets no index, and the status is 2.

FILE may be a pipe, a disk, or - for standard input. The index then needs a name from --output.`

func newIndexCommand() *cobra.Command {
	c := &cobra.Command{
		Use:     "index [flags] FILE",
		Short:   "Index a bzip2 file, so that extract can seek in it",
		Long:    indexHelp,
		Example: "  blocksort index dump.xml.bz2",
	}
	target := c.Flags().StringP("output", "o", "", "write the index to this `PATH`, or with - to standard output")
	force := c.Flags().BoolP("force", "f", false, "let --output replace a file that is not an index")
	quiet := c.Flags().BoolP("quiet", "q", false, "show no progress bar and no summary")
	return runOnArchive(c, func(a archive) error {
		defaultName, hasDefault := a.indexName()
		switch {
		case *target == cli.StandardOutput:
			return printIndex(a, *quiet)
		case *target != "":
			return saveIndex(a, *target, *force, *quiet)
		case hasDefault:
			return saveIndex(a, defaultName, true, *quiet)
		}
		return errors.New("the index of standard input, a pipe or a device needs a name: use --output")
	})
}

// printIndex writes the index to standard output.
func printIndex(a archive, quiet bool) error {
	x, err := writeIndex(a, a.stdout, quiet)
	if err == nil && !quiet {
		tellIndexed(a, x)
	}
	return err
}

// saveIndex writes the index to a file. It creates the file before decoding, so that a directory in which it cannot
// write is reported at once.
func saveIndex(a archive, target string, force, quiet bool) error {
	if err := checkReplaceable(a, target, force); err != nil {
		return cli.FileError(target, err)
	}
	file, err := atomicfile.Create(target, 0o666)
	if err != nil && target == a.Name()+cli.IndexSuffix {
		return fmt.Errorf("%w: --output can put the index elsewhere", cli.FileError(target, err))
	} else if err != nil {
		return cli.FileError(target, err)
	}
	defer file.Discard()
	x, err := writeIndex(a, &output{Writer: file}, quiet)
	if err != nil {
		return err
	}
	if err := file.Sync(); err != nil {
		return cli.FileError(target, err)
	}
	if err := file.Commit(true); err != nil {
		return cli.FileError(target, err)
	}
	if !quiet {
		tellIndexed(a, x)
	}
	return nil
}

func tellIndexed(a archive, x *bzip2.Index) {
	a.tell(fmt.Sprintf("indexed %s of output in %s", cli.Counted(x.OutputSize(), "byte"), cli.Counted(x.Blocks(), "block")))
}

func checkReplaceable(a archive, target string, force bool) error {
	old, err := os.Stat(target)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	input, err := a.Stat()
	switch {
	case err != nil:
		return err
	case os.SameFile(old, input):
		return errors.New("this is the input itself")
	case !old.Mode().IsRegular():
		return errors.New("exists, and is not a regular file")
	case !force && old.Size() > 0 && !cli.IsIndex(target):
		return errors.New("exists, and is not an index: --force replaces it")
	}
	return nil
}

// writeIndex decodes the archive, and writes its index to w.
func writeIndex(a archive, w io.Writer, quiet bool) (*bzip2.Index, error) {
	pipe := &io.LimitedReader{R: a.File, N: math.MaxInt64} // a pipe has no size, so N counts the bytes that are read
	source, size := io.Reader(pipe), int64(progress.Unknown)
	if info, err := a.Stat(); err == nil && info.Mode().IsRegular() {
		source, size = a.File, info.Size()
	}
	r := bzip2.NewReader(source, append(a.options, bzip2.IgnoreTrailingData())...)
	defer r.Close()
	bar := progress.Start(a.stderr, !quiet, size, func() (in, out int64) {
		stats := r.Stats()
		return stats.InputOffset, stats.OutputOffset
	})
	x, err := r.BuildIndex()
	bar.Stop()
	if err != nil {
		return nil, a.failureAt(err, r.Stats())
	}
	if _, err := x.WriteTo(w); err != nil {
		return nil, err
	}
	_ = r.Close() // waits for a pending read, which would change pipe.N
	if x.InputSize() < max(size, math.MaxInt64-pipe.N) {
		a.tell(cli.ErrTrailingData.Error())
	}
	return x, nil
}
