package main

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sys/cpu"

	"github.com/blocksort/blocksort/cmd/internal/atomicfile"
	"github.com/blocksort/blocksort/cmd/internal/progress"
	"github.com/blocksort/blocksort/internal/sort/config"
	"github.com/blocksort/blocksort/sorting"
)

const sortHelp = `Sorts a binary file of little-endian keys, or of records of a fixed size by such a key in each.
Records with equal keys keep their order. The file is held in memory, and may be larger than the
devices' memory. OUT appears whole or not at all, and with --force it may be IN.`

// sortFlags are the settings of blocksort sort.
type sortFlags struct {
	keyType, output, strategy string
	recordSize, keyOffset     int
	descending, force, quiet  bool
}

func newSortCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "sort --type TYPE [flags] IN -o OUT",
		Short: "Sort a binary file of keys or records",
		Long:  sortHelp,
		Example: `  blocksort sort --type uint64 ids.bin -o sorted.bin
  blocksort sort --type float32 --record-size 24 --key-offset 8 sales.bin -o by-price.bin`,
		Args: cobra.ExactArgs(1),
	}
	f, flags := new(sortFlags), c.Flags()
	flags.StringVar(&f.keyType, "type", "", "the keys have this `TYPE`, from int8 and uint8 to float64")
	flags.StringVarP(&f.output, "output", "o", "", "write the result to `OUT`")
	flags.IntVar(&f.recordSize, "record-size", 0, "each record has this many `BYTES` (default the key's size)")
	flags.IntVar(&f.keyOffset, "key-offset", 0, "the key starts this many `BYTES` into its record")
	flags.BoolVarP(&f.descending, "descending", "r", false, "put the greatest key first")
	flags.StringVar(&f.strategy, "strategy", autoStrategy, "share the work out in this `WAY`: auto, p2p or heterogeneous")
	flags.BoolVarP(&f.force, "force", "f", false, "replace OUT if it exists")
	flags.BoolVarP(&f.quiet, "quiet", "q", false, "show no progress bar")
	completeWith(c, "type", typeNames()...)
	completeWith(c, "strategy", strategyNames()...)
	deviceFlags := addDeviceFlags(c)

	c.RunE = func(_ *cobra.Command, args []string) error {
		if err := f.settle(flags.Changed("record-size")); err != nil {
			return err
		}
		choice, err := deviceFlags.Choose()
		if err != nil {
			return err
		}
		if f.strategy != autoStrategy && outright(choice).Host {
			return needsDevice("--strategy " + f.strategy)
		}
		options := append(choice.SortOptions(), sorting.WithStrategy(sortStrategies[f.strategy]))
		if f.descending {
			options = append(options, sorting.Descending())
		}
		return f.sortFile(args[0], options)
	}
	return c
}

// settle finds any mistake in the flags before a file is touched.
func (f *sortFlags) settle(records bool) error {
	sorter, known := fileSorters[f.keyType]
	if !records {
		f.recordSize = sorter.keySize
	}
	switch _, knownStrategy := sortStrategies[f.strategy]; {
	case cpu.IsBigEndian:
		return errors.New("sorting files needs a little-endian machine")
	case !known:
		return fmt.Errorf("--type: want one of %s, not %q", strings.Join(typeNames(), ", "), f.keyType)
	case !knownStrategy:
		return fmt.Errorf("--strategy: want one of %s, not %q", strings.Join(strategyNames(), ", "), f.strategy)
	case f.output == "" || f.output == "-":
		return errors.New("--output must name the file to write")
	case f.keyOffset < 0 || f.recordSize < sorter.keySize || f.keyOffset > f.recordSize-sorter.keySize:
		return fmt.Errorf("a key of %d bytes at --key-offset %d does not fit a --record-size of %d", sorter.keySize, f.keyOffset, f.recordSize)
	}
	return nil
}

// checkInput returns what the system knows of a file that can be sorted. Opening a pipe to ask would wait for a writer.
func (f *sortFlags) checkInput(name string) (fs.FileInfo, error) {
	info, err := os.Stat(name)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("is not a regular file")
	case info.Size() > math.MaxInt:
		return nil, errors.New("is too large for this machine")
	}
	if rest := info.Size() % int64(f.recordSize); rest != 0 {
		return nil, fmt.Errorf("its %s are no whole number of records of %d: %d would be left over", counted(info.Size(), "byte"), f.recordSize, rest)
	}
	return info, nil
}

// createOutput starts OUT with the mode of the file that it replaces, or else with perm.
func (f *sortFlags) createOutput(perm fs.FileMode) (*atomicfile.File, error) {
	if old, err := os.Lstat(f.output); err == nil {
		if !old.Mode().IsRegular() {
			return nil, errors.New("exists, and is not a regular file")
		}
		if perm = old.Mode().Perm(); !f.force {
			return nil, errors.New("exists; --force replaces it")
		}
	}
	return atomicfile.Create(f.output, perm)
}

func (f *sortFlags) sortFile(name string, options []sorting.Option) error {
	info, err := f.checkInput(name)
	if err != nil {
		return fileError(name, err)
	}
	in, err := os.Open(name)
	if err != nil {
		return fileError(name, err)
	}
	defer in.Close()
	out, err := f.createOutput(info.Mode().Perm())
	if err != nil {
		return fileError(f.output, err)
	}
	defer out.Discard()

	s := &fileSort{sortFlags: f, in: in, out: out, size: int(info.Size())}
	s.options = append(slices.Clip(options), config.Watching[sorting.Option](s.watch))
	defer progress.Start(!f.quiet, info.Size(), s.position).Stop()
	if err := fileSorters[f.keyType].sort(s); err != nil {
		return err
	}
	if f.force {
		err = out.Sync()
	}
	if err == nil {
		err = out.Commit(f.force)
	}
	if err != nil {
		return fileError(f.output, err)
	}
	return nil
}
