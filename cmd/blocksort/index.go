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
	"github.com/blocksort/blocksort/cmd/internal/progress"
	"github.com/blocksort/blocksort/internal/bz/archive/index"
)

// indexSuffix is added to a file's name to name its index.
const indexSuffix = ".bzidx"

func newIndexCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "index [flags] FILE",
		Short: "Index a bzip2 file, so that extract can seek in it",
		Long: "Decodes and checks all of FILE, and writes where its blocks are to FILE" + indexSuffix + ".\n" +
			"An old index is replaced once the new one is whole.",
		Example: "  blocksort index dump.xml.bz2",
	}
	target := c.Flags().StringP("output", "o", "", "write the index to this `PATH`, or with - to standard output")
	force := c.Flags().BoolP("force", "f", false, "let --output replace a file that is not an index")
	quiet := c.Flags().BoolP("quiet", "q", false, "show no progress bar and no summary")
	return runOnArchive(c, func(a archive) error {
		switch beside, ok := a.indexName(); {
		case *target == "-":
			return writeIndex(a, a.stdout, *quiet)
		case *target != "":
			return saveIndex(a, *target, *force, *quiet)
		case ok:
			return saveIndex(a, beside, true, *quiet)
		}
		return errors.New("the index of standard input, a pipe or a device needs a name: use --output")
	})
}

// saveIndex starts the file before decoding, so that a place where it cannot be written is known at once.
func saveIndex(a archive, target string, force, quiet bool) error {
	if err := checkReplaceable(a, target, force); err != nil {
		return fileError(target, err)
	}
	file, err := atomicfile.Create(target, 0o666)
	if err != nil {
		return fmt.Errorf("%w: --output can put the index elsewhere", fileError(target, err))
	}
	defer file.Discard()
	if err := writeIndex(a, &output{Writer: file}, quiet); err != nil {
		return err
	}
	if err = file.Sync(); err == nil {
		err = file.Commit(true)
	}
	if err != nil {
		return fileError(target, err)
	}
	return nil
}

func checkReplaceable(a archive, target string, force bool) error {
	old, err := os.Stat(target)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	switch input, err := a.Stat(); {
	case err != nil:
		return err
	case os.SameFile(old, input):
		return errors.New("this is the input itself")
	case !old.Mode().IsRegular():
		return errors.New("exists, and is no regular file")
	case !force && old.Size() > 0 && !isIndex(target):
		return errors.New("exists, and is not an index: --force replaces it")
	}
	return nil
}

func isIndex(name string) bool {
	file, err := os.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	magic, _ := io.ReadAll(io.LimitReader(file, int64(len(index.Magic)))) // an unreadable file is none
	return string(magic) == index.Magic
}

func writeIndex(a archive, w io.Writer, quiet bool) error {
	pipe := &io.LimitedReader{R: a.File, N: math.MaxInt64} // which counts what is read
	source, size := io.Reader(pipe), int64(progress.Unknown)
	if info, err := a.Stat(); err == nil && info.Mode().IsRegular() {
		source, size = a.File, info.Size()
	}
	r := bzip2.NewReader(source, append(a.options, bzip2.IgnoreTrailingData())...)
	defer r.Close()
	var meter progress.Meter
	defer meter.Watch(r)()
	bar := progress.Start(!quiet, size, meter.Position)
	x, err := r.BuildIndex()
	bar.Stop()
	if err != nil {
		return a.failureAt(err, r.Stats())
	}
	if _, err := x.WriteTo(w); err != nil {
		return err
	}
	_ = r.Close() // so that no read is pending
	if x.InputSize() < max(size, math.MaxInt64-pipe.N) {
		a.tell(trailingWarning)
	}
	if !quiet {
		a.tell(fmt.Sprintf("indexed %s of output in %s", counted(x.OutputSize(), "byte"), counted(x.Blocks(), "block")))
	}
	return nil
}
