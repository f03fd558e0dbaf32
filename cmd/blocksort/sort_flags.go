package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/sys/cpu"

	"github.com/blocksort/blocksort/cmd/internal/cli"
	"github.com/blocksort/blocksort/cmd/internal/filesort"
	"github.com/blocksort/blocksort/cmd/internal/filesort/lines"
	"github.com/blocksort/blocksort/cmd/internal/filesort/records"
	"github.com/blocksort/blocksort/sorting"
)

// autoStrategy leaves the choice of a strategy to the library.
const autoStrategy = "auto"

var sortStrategies = map[string]sorting.Strategy{autoStrategy: 0, "p2p": sorting.P2P, "heterogeneous": sorting.Heterogeneous}

func strategyNames() []string { return slices.Sorted(maps.Keys(sortStrategies)) }

// The flags that go with only one kind of input.
var (
	textFlags   = []string{"field-separator", "header", "ignore-leading-blanks", "numeric-sort", "unique", "zero-terminated"}
	binaryFlags = []string{"key-offset", "record-size", "type"}
)

// sortFlags are the flags of `blocksort sort`. Those that need no checking go straight into the embedded Job.
type sortFlags struct {
	filesort.Job
	command *cobra.Command
	set     *pflag.FlagSet

	isText    bool
	text      lines.Options
	keys      []string
	keyType   string
	keyOffset int
	strategy  string
}

func addSortFlags(c *cobra.Command) *sortFlags {
	f := &sortFlags{Job: filesort.Job{Top: filesort.All}, command: c, set: c.Flags()}
	set := f.set
	set.SortFlags = false
	set.StringVarP(&f.Output, "output", "o", "", "write the result to the file `OUT`")
	set.BoolVarP(&f.Replace, "force", "f", false, "replace OUT if it exists (with --lines, -f is refused)")
	set.BoolVarP(&f.Descending, "descending", "r", false, "put the greatest first")
	set.BoolVar(&f.Descending, "reverse", false, "the same as --descending")
	set.StringArrayVarP(&f.keys, "key", "k", nil,
		"sort by this `KEY`, and ties by the next: for text FIELD[.CHAR][bnr][,FIELD[.CHAR][bnr]], and for records TYPE:OFFSET[:desc]")
	set.Func("top", "write only the first `K` of the result", setCount(&f.Top))

	set.BoolVar(&f.isText, "lines", false, "sort lines of text")
	set.Func("header", "keep the first `N` lines of the input first", setCount(&f.Header))
	set.StringVarP(&f.text.Separator, "field-separator", "t", "", "fields end at this `CHAR`, and not where blanks begin")
	set.BoolVarP(&f.text.Numeric, "numeric-sort", "n", false, "compare decimal numbers, such as -12.5")
	set.BoolVarP(&f.text.SkipBlanks, "ignore-leading-blanks", "b", false, "skip the blanks at the start of a key")
	set.BoolVarP(&f.text.Stable, "stable", "s", false, "keep lines with equal keys in their order")
	set.BoolVarP(&f.text.Unique, "unique", "u", false, "write only the first of the lines with equal keys")
	set.BoolVarP(&f.text.ZeroTerminated, "zero-terminated", "z", false, "lines end in a zero byte, and not in a newline")

	set.StringVar(&f.keyType, "type", "", "binary keys have this `TYPE`: int8 to int64, uint8 to uint64, float32 or float64")
	set.IntVar(&f.RecordSize, "record-size", 0, "each record has this many `BYTES` (default the key's size)")
	set.Var(&keyOffsetFlag{offset: &f.keyOffset}, "key-offset", "the key of --type starts this many `BYTES` into its record")

	set.VarP((*cli.Size)(&f.BufferSize), "buffer-size", "S",
		"use at most this much of the host's memory, such as 2GB (default three quarters of what is free)")
	set.StringVarP(&f.TemporaryDirectory, "temporary-directory", "T", "", "put temporary files in `DIR` (default $TMPDIR, or /tmp)")
	set.BoolVarP(&f.Quiet, "quiet", "q", false, "show no warnings and no progress bar")
	set.StringVar(&f.strategy, "strategy", autoStrategy, "divide binary keys among devices in this `WAY`: auto, p2p or heterogeneous")
	addHelpFlag(c, func() bool { return f.isText && refuseGNULetters(c) != nil })
	completeWith(c, "type", records.TypeNames()...)
	completeWith(c, "strategy", strategyNames()...)
	cobra.CheckErr(c.MarkFlagDirname("temporary-directory"))
	return f
}

// setCount reads a decimal number. pflag's own integers would take 010 for 8.
func setCount(count *int64) func(string) error {
	return func(text string) (err error) {
		if *count, err = strconv.ParseInt(text, 10, 64); err != nil || *count < 0 {
			return errors.New("want a whole number that is not negative")
		}
		return nil
	}
}

// job finds any mistake in the flags before a file is opened.
func (f *sortFlags) job() (*filesort.Job, error) {
	err := f.checkCommon()
	if err == nil && f.isText {
		err = f.readTextFlags()
	} else if err == nil {
		err = f.readBinaryFlags()
	}
	f.Output = cmp.Or(f.Output, cli.StandardOutput)
	f.TemporaryDirectory = cmp.Or(f.TemporaryDirectory, os.TempDir())
	return &f.Job, err
}

func (f *sortFlags) checkCommon() error {
	var known bool
	f.Strategy, known = sortStrategies[f.strategy]
	switch {
	case !known:
		return fmt.Errorf("--strategy: want one of %s, not %q", strings.Join(strategyNames(), ", "), f.strategy)
	case f.Strategy != 0 && (f.isText || len(f.keys) > 1):
		return errors.New("--strategy goes only with binary input that has one key")
	case f.set.Changed("output") && f.Output == "":
		return errors.New("--output must name the file to write")
	case f.set.Changed("buffer-size") && f.BufferSize < filesort.LeastBufferSize:
		return fmt.Errorf("--buffer-size: %s is too little; want at least %s",
			cli.Counted(f.BufferSize, "byte"), cli.Bytes(filesort.LeastBufferSize))
	case f.set.Changed("temporary-directory"):
		return checkTemporaryDirectory(f.TemporaryDirectory)
	}
	return nil
}

func checkTemporaryDirectory(name string) error {
	info, err := os.Stat(name)
	if err == nil && !info.IsDir() {
		err = errors.New("is not a folder")
	}
	if err != nil {
		return fmt.Errorf("--temporary-directory %w", cli.FileError(name, err))
	}
	return nil
}

func (f *sortFlags) readTextFlags() error {
	if i := slices.IndexFunc(binaryFlags, f.set.Changed); i >= 0 {
		return fmt.Errorf("--%s is for binary input, and does not go with --lines", binaryFlags[i])
	}
	if err := refuseGNULetters(f.command); err != nil {
		return err
	}
	if f.text.Separator == `\0` {
		f.text.Separator = "\x00"
	}
	if f.set.Changed("field-separator") && len(f.text.Separator) != 1 {
		return fmt.Errorf(`--field-separator: want one byte, not '%s'; in bash a tab is $'\t'`, f.text.Separator)
	}
	for _, text := range f.keys {
		key, err := lines.ParseKey(text)
		if err != nil {
			return fmt.Errorf("--key %s: %w", cli.Name(text), err)
		}
		f.text.Keys = append(f.text.Keys, key)
	}
	f.text.Reverse, f.Lines = f.Descending, &f.text
	return nil
}

func (f *sortFlags) readBinaryFlags() error {
	if i := slices.IndexFunc(textFlags, f.set.Changed); i >= 0 {
		return fmt.Errorf("--%s is for text, and needs --lines", textFlags[i])
	}
	if cpu.IsBigEndian {
		return errors.New("sorting binary files needs a little-endian machine")
	}
	if err := f.readBinaryKeys(); err != nil || len(f.Keys) == 0 {
		return err
	}
	if !f.set.Changed("record-size") {
		if len(f.Keys) > 1 {
			return errors.New("several keys need --record-size")
		}
		f.RecordSize = f.Keys[0].Size()
	}
	for _, k := range f.Keys {
		if k.Offset < 0 || f.RecordSize < k.Size() || k.Offset > f.RecordSize-k.Size() {
			return fmt.Errorf("a key of %d bytes at offset %d does not fit a --record-size of %d", k.Size(), k.Offset, f.RecordSize)
		}
	}
	return nil
}

func (f *sortFlags) readBinaryKeys() error {
	switch {
	case len(f.keys) > 0 && (f.set.Changed("type") || f.set.Changed("key-offset")):
		return errors.New("--key gives its own type and offset, so leave out --type and --key-offset")
	case len(f.keys) == 0 && slices.ContainsFunc(binaryFlags, f.set.Changed):
		if err := records.CheckType(f.keyType); err != nil {
			return fmt.Errorf("--type: %w", err)
		}
		f.Keys = []records.Key{{Type: f.keyType, Offset: f.keyOffset}}
	}
	for _, text := range f.keys {
		key, err := records.ParseKey(text)
		if err != nil {
			return fmt.Errorf("--key %s: %w", cli.Name(text), err)
		}
		f.Keys = append(f.Keys, key)
	}
	return nil
}

// A keyOffsetFlag is an integer flag that refuses a second, different value. For other flags the last value wins, but
// a user who gives two offsets wants to sort by two keys.
type keyOffsetFlag struct {
	offset *int
	given  bool
}

func (f *keyOffsetFlag) Set(text string) error {
	offset, err := strconv.ParseInt(text, 0, strconv.IntSize)
	if err != nil {
		return errors.New("want a number of bytes")
	}
	if f.given && int(offset) != *f.offset {
		return fmt.Errorf("the key is already at offset %d; for several keys, give -k TYPE:OFFSET for each", *f.offset)
	}
	*f.offset = int(offset)
	f.given = true
	return nil
}

func (f *keyOffsetFlag) String() string { return strconv.Itoa(*f.offset) }

func (*keyOffsetFlag) Type() string { return "int" }
