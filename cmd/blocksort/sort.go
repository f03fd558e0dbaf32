package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sys/cpu"

	"github.com/blocksort/blocksort/cmd/internal/filesort"
	"github.com/blocksort/blocksort/sorting"
)

const sortHelp = `Sorts a binary file of little-endian keys, or of records of a fixed size by such a key in each.
Records with equal keys keep their order. The file is held in memory, and may be larger than the
devices' memory. OUT appears whole or not at all, and with --force it may be IN.`

// autoStrategy leaves the choice of a strategy to the library.
const autoStrategy = "auto"

var sortStrategies = map[string]sorting.Strategy{autoStrategy: 0, "p2p": sorting.P2P, "heterogeneous": sorting.Heterogeneous}

func strategyNames() []string { return slices.Sorted(maps.Keys(sortStrategies)) }

func newSortCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "sort --type TYPE [flags] IN -o OUT",
		Short: "Sort a binary file of keys or records",
		Long:  sortHelp,
		Example: `  blocksort sort --type uint64 ids.bin -o sorted.bin
  blocksort sort --type float32 --record-size 24 --key-offset 8 sales.bin -o by-price.bin`,
		Args: cobra.ExactArgs(1),
	}
	job := new(filesort.Job)
	flags := c.Flags()
	flags.StringVar(&job.KeyType, "type", "", "the keys have this `TYPE`, from int8 and uint8 to float64")
	flags.StringVarP(&job.Output, "output", "o", "", "write the result to `OUT`")
	flags.IntVar(&job.RecordSize, "record-size", 0, "each record has this many `BYTES` (default the key's size)")
	flags.Var(&keyOffsetFlag{offset: &job.KeyOffset}, "key-offset", "the key starts this many `BYTES` into its record")
	flags.BoolVarP(&job.Descending, "descending", "r", false, "put the greatest key first")
	strategy := flags.String("strategy", autoStrategy, "divide the work among devices in this `WAY`: auto, p2p or heterogeneous")
	flags.BoolVarP(&job.Replace, "force", "f", false, "replace OUT if it exists")
	quiet := flags.BoolP("quiet", "q", false, "show no progress bar")
	completeWith(c, "type", filesort.TypeNames()...)
	completeWith(c, "strategy", strategyNames()...)
	deviceFlags := addDeviceFlags(c)

	c.RunE = func(_ *cobra.Command, args []string) error {
		job.Input = args[0]
		job.ShowProgress = !*quiet
		if !flags.Changed("record-size") {
			job.RecordSize = filesort.KeySize(job.KeyType)
		}
		if err := checkSortFlags(job, *strategy); err != nil {
			return err
		}
		choice, err := deviceFlags.Choose()
		if err != nil {
			return err
		}
		if *strategy != autoStrategy && bestGPUOrHost(choice).Host {
			return needsDevice("--strategy " + *strategy)
		}
		job.Options = append(choice.SortOptions(), sorting.WithStrategy(sortStrategies[*strategy]))
		return job.Run()
	}
	return c
}

// checkSortFlags finds any mistake in the flags before a file is opened.
func checkSortFlags(job *filesort.Job, strategy string) error {
	keySize := filesort.KeySize(job.KeyType)
	switch {
	case cpu.IsBigEndian:
		return errors.New("sorting files needs a little-endian machine")
	case keySize == 0:
		return fmt.Errorf("--type: want one of %s, not %q", strings.Join(filesort.TypeNames(), ", "), job.KeyType)
	case !slices.Contains(strategyNames(), strategy):
		return fmt.Errorf("--strategy: want one of %s, not %q", strings.Join(strategyNames(), ", "), strategy)
	case job.Output == "" || job.Output == "-":
		return errors.New("--output must name the file to write")
	case job.KeyOffset < 0 || job.RecordSize < keySize || job.KeyOffset > job.RecordSize-keySize:
		return fmt.Errorf("a key of %d bytes at --key-offset %d does not fit a --record-size of %d", keySize, job.KeyOffset, job.RecordSize)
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
		return fmt.Errorf("the key is already at offset %d, and records can be sorted by only one key", *f.offset)
	}
	*f.offset = int(offset)
	f.given = true
	return nil
}

func (f *keyOffsetFlag) String() string { return strconv.Itoa(*f.offset) }

func (*keyOffsetFlag) Type() string { return "int" }
