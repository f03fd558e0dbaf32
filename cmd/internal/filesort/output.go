package filesort

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/cmd/internal/atomicfile"
	"github.com/blocksort/blocksort/cmd/internal/cli"
	"github.com/blocksort/blocksort/cmd/internal/progress"
	"github.com/blocksort/blocksort/internal/bz/format"
)

const compressionLevel = format.MaxLevel

// An output is where a job writes. A file is created only by the first write, so that none is left if the system kills the
// process during the sort.
type output struct {
	*Job
	perm          fs.FileMode // for a file that replaces none
	encodeOptions []bzip2.Option
	bar           *progress.Bar

	writer  io.Writer // nil until the first write
	file    *atomicfile.File
	encoder *bzip2.Writer
}

func (o *output) isCompressed() bool { return o.Lines != nil && cli.HasCompressedSuffix(o.Output) }

// hasMisleadingName reports whether the name promises a compression that the output will not have.
func (o *output) hasMisleadingName() bool {
	return cli.HasCompressedSuffix(o.Output) && !o.isCompressed() || slices.Contains([]string{".gz", ".xz", ".zst"}, filepath.Ext(o.Output))
}

func (o *output) isTerminal() bool {
	return o.Output == cli.StandardOutput && cli.IsTerminal(o.StdoutFile)
}

// check finds out before the long work whether the output can be written.
func (o *output) check() error {
	if o.isTerminal() && o.Lines == nil {
		return errors.New("binary data is not written to a terminal: name a file with --output")
	}
	if o.Output == cli.StandardOutput {
		return nil
	}
	trial, err := o.create()
	if err == nil {
		trial.Discard()
	}
	return o.explain(err)
}

// create starts the file, with the mode of the one that it replaces, less the umask.
func (o *output) create() (*atomicfile.File, error) {
	old, err := os.Lstat(o.Output)
	switch {
	case err != nil:
		return atomicfile.Create(o.Output, o.perm)
	case !old.Mode().IsRegular():
		return nil, errors.New("exists, and is not a regular file; without --output the result goes to standard output")
	case !o.Replace:
		return nil, errors.New("exists; --force replaces it")
	}
	return atomicfile.Create(o.Output, old.Mode().Perm())
}

func (o *output) start() (err error) {
	switch {
	case o.writer != nil:
		return nil
	case o.Output == cli.StandardOutput:
		if o.isTerminal() {
			o.bar.Stop()
		} else if o.StdoutFile != nil {
			cli.GrowPipe(o.StdoutFile)
		}
		o.writer = o.Stdout
		return nil
	}
	if o.file, err = o.create(); err != nil {
		return err
	}
	o.writer = o.file
	if o.isCompressed() {
		o.encoder = bzip2.NewWriter(o.file, o.encodeOptions...)
		o.writer = o.encoder
	}
	return nil
}

func (o *output) Write(p []byte) (n int, err error) {
	if err = o.start(); err == nil {
		n, err = o.writer.Write(p)
	}
	return n, o.explain(err)
}

// commit gives the file its name.
func (o *output) commit() error {
	err := o.start()
	if o.file == nil {
		return o.explain(err)
	}
	if o.encoder != nil {
		err = o.encoder.Close()
	}
	if err == nil && atomicfile.CheckAbsent(o.Output) != nil { // only then is there something to lose
		err = o.file.Sync()
	}
	if err == nil {
		err = o.file.Commit(o.Replace)
	}
	return o.explain(err)
}

// discard removes the file, unless it has been committed.
func (o *output) discard() {
	if o.file != nil {
		o.file.Discard()
	}
	if o.encoder != nil {
		o.encoder.Reset(io.Discard) // which drops the blocks that are still being compressed
	}
}

func (o *output) explain(err error) error {
	if err == nil || o.Output == cli.StandardOutput {
		return err
	}
	return cli.FileError(o.Output, err)
}
