package main

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/cmd/internal/cli"
)

// An archive is the compressed file that index, extract or recover works on, open for reading only.
type archive struct {
	*os.File
	options        []bzip2.Option
	stdout, stderr io.Writer
}

// runOnArchive makes c a command that takes one FILE and the device flags.
func runOnArchive(c *cobra.Command, work func(a archive) error) *cobra.Command {
	device := addDeviceFlags(c)
	c.Args = cobra.ExactArgs(1)
	c.RunE = func(c *cobra.Command, args []string) error {
		choice, err := device.Choose()
		if err != nil {
			return err
		}
		options, err := choice.DecodeOptions()
		if err != nil {
			return err
		}
		file := os.Stdin
		if args[0] != cli.StandardInput {
			if file, err = os.Open(args[0]); err != nil {
				return cli.FileError(args[0], err)
			}
			defer file.Close()
		}
		if info, err := file.Stat(); err == nil && info.IsDir() {
			return cli.FileError(args[0], cli.ErrDirectory)
		}
		return work(archive{file, options, c.OutOrStdout(), c.ErrOrStderr()})
	}
	return c
}

// size returns the archive's size. It seeks to the end, since Stat gives no size for a block device.
func (a archive) size() (int64, error) {
	size, err := a.Seek(0, io.SeekEnd)
	if err != nil {
		return 0, cli.FileError(a.Name(), errors.New("this needs a file in which it can seek, not a pipe"))
	}
	return size, nil
}

// indexName returns the default name of the archive's index. Only a regular file has one. For standard input, a pipe
// or a disk the index would be in /dev, where a later, different input of the same name would find it.
func (a archive) indexName() (name string, ok bool) {
	info, err := a.Stat()
	if err != nil || !info.Mode().IsRegular() || a.Name() == os.Stdin.Name() {
		return "", false
	}
	return a.Name() + cli.IndexSuffix, true
}

// tell prints a line about the archive on standard error.
func (a archive) tell(text string) {
	fmt.Fprintf(a.stderr, "blocksort: %s: %s\n", cli.Name(a.Name()), text)
}

// failure is failureAt for a decoder that has no Stats, and so cannot say where the input ended.
func (a archive) failure(err error) error {
	if err == io.ErrUnexpectedEOF {
		return cli.FileError(a.Name(), cli.PartError(err))
	}
	return a.failureAt(err, bzip2.Stats{})
}

// failureAt rewords an error of decoding the archive. It leaves nil, and an error of writing the output, as they are.
func (a archive) failureAt(err error, stats bzip2.Stats) error {
	if err == nil || errors.As(err, new(outputError)) {
		return err
	}
	return cli.FileError(a.Name(), cli.DecodeError(err, stats))
}
