package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/blocksort/blocksort/cmd/internal/cli"
	"github.com/blocksort/blocksort/internal/sort/input"
	"github.com/blocksort/blocksort/sorting"
)

const benchSortHelp = `Times each combination of the algorithms, types, lengths and distributions given. A figure is
the median of several runs after a warm-up, and the last run's result is checked. On a device
the keys are there already, unless --slices is given. The algorithm "std" is Go's slices.Sort.

Each list has commas between its words, or is the word "all".

`

// stdAlgorithm stands for slices.Sort, the peer on the host.
const stdAlgorithm = "std"

// Beside the names of the strategies, --strategy takes these.
const (
	autoStrategy = "auto"
	hostStrategy = "host"
)

var sortStrategies = map[string]sorting.Strategy{autoStrategy: 0, "p2p": sorting.P2P, "heterogeneous": sorting.Heterogeneous}

var sortAlgorithms = map[string]sorting.Algorithm{
	"radix": sorting.Radix, "bitonic": sorting.Bitonic, "quick": sorting.Quick, "bucket": sorting.Bucket,
}

// A sortBench is the settings of blocksort bench sort.
type sortBench struct {
	algorithms, types, distributions, lengthWords []string
	strategies                                    []string
	pairs, slices                                 bool
	runs                                          int

	lengths []int
	asked   cli.Choice
	placed  cli.Choice // names the devices or the host outright, so that a figure is from the hardware in the report
}

func algorithmNames() []string { return slices.Sorted(maps.Keys(sortAlgorithms)) }
func strategyNames() []string  { return slices.Sorted(maps.Keys(sortStrategies)) }
func typeNames() []string      { return slices.Sorted(maps.Keys(sortMeasurers)) }

func distributionNames() (names []string) {
	for _, d := range input.Distributions {
		names = append(names, d.Name)
	}
	return names
}

func newBenchSortCommand() *cobra.Command {
	b := new(sortBench)
	c := &cobra.Command{
		Use:   "sort",
		Short: "Measure sorting, in Gkeys/s",
		Long:  benchSortHelp + "The distributions:\n  " + strings.Join(distributionNames(), " "),
		Example: `  blocksort bench sort --types uint32,uint64 --lengths 2^20,2^24,2^28
  blocksort bench sort --algorithms radix --distributions all --pairs
  blocksort bench sort --device host --algorithms radix,std
  blocksort bench sort --device 0,1 --strategy p2p,heterogeneous,host --lengths 2^30`,
		Args: cobra.NoArgs,
	}
	flags := c.Flags()
	flags.StringSliceVar(&b.algorithms, "algorithms", nil, "time these `NAMES`: radix, bitonic, quick, bucket, std (default all on a device, else radix)")
	flags.StringSliceVar(&b.types, "types", []string{"uint32"}, "sort keys of these `TYPES`, from int8 and uint8 to float64")
	flags.StringSliceVar(&b.lengthWords, "lengths", []string{"2^24"}, "sort this many keys: `NUMBERS` such as 1000000 or 2^28")
	flags.StringSliceVar(&b.distributions, "distributions", []string{input.Uniform.Name}, "draw the keys from these `NAMES`")
	flags.BoolVar(&b.pairs, "pairs", false, "give each key a uint32 value, and sort stably")
	flags.BoolVar(&b.slices, "slices", false, "sort Go slices, so that the time includes the transfers")
	flags.StringSliceVar(&b.strategies, "strategy", nil, "sort slices in these `WAYS`: p2p, heterogeneous, host, or auto for the library's choice")
	flags.IntVar(&b.runs, "runs", 3, "take the median of `N` runs")
	completeWith(c, "algorithms", append(algorithmNames(), stdAlgorithm)...)
	completeWith(c, "strategy", append(strategyNames(), hostStrategy)...)
	completeWith(c, "types", typeNames()...)
	completeWith(c, "distributions", distributionNames()...)
	deviceFlags, contexts, asJSON := addDeviceFlags(c), addContextsFlag(c), addJSONFlag(c)

	c.RunE = func(c *cobra.Command, _ []string) error {
		choice, err := deviceFlags.Choose()
		if err != nil {
			return err
		}
		described := b.place(choice, *contexts)
		if err := b.settle(); err != nil {
			return err
		}
		report, err := b.run(described, c.ErrOrStderr())
		if err != nil {
			return err
		}
		return printReport(c.OutOrStdout(), report, *asJSON)
	}
	return c
}

// place settles where the sorts run, and describes the devices.
func (b *sortBench) place(choice cli.Choice, contexts int) []deviceReport {
	b.asked, b.placed = choice, outright(choice)
	if !b.slices && len(b.strategies) == 0 { // a buffer is on one device
		b.placed.Devices = b.placed.Devices[:min(1, len(b.placed.Devices))]
	}
	described := describeDevices(b.placed.Devices)
	b.placed.Devices = inContexts(b.placed.Devices, contexts)
	if len(choice.Devices) > 0 {
		b.asked = b.placed
	}
	return described
}

// options returns those for a word of --strategy, which may be empty.
func (b *sortBench) options(strategy string) []sorting.Option {
	switch strategy {
	case hostStrategy:
		return []sorting.Option{sorting.HostOnly()}
	case autoStrategy:
		return b.asked.SortOptions()
	}
	return append(b.placed.SortOptions(), sorting.WithStrategy(sortStrategies[strategy]))
}

// settle finds any mistake before the long work starts.
func (b *sortBench) settle() error {
	available := algorithmNames()
	if b.placed.Host || len(b.strategies) > 0 {
		b.slices = true
	}
	if b.placed.Host || slices.Contains(b.strategies, hostStrategy) {
		available = []string{sorting.Radix.String()}
	}
	if len(b.algorithms) == 0 && len(b.strategies) > 0 {
		b.algorithms = []string{sorting.Radix.String()}
	}
	if len(b.algorithms) == 0 {
		b.algorithms = available
	}
	err := errors.Join(
		expand("--algorithms", &b.algorithms, available, stdAlgorithm),
		expand("--strategy", &b.strategies, strategyNames(), hostStrategy),
		expand("--types", &b.types, typeNames()),
		expand("--distributions", &b.distributions, distributionNames()),
	)
	if err != nil {
		return err
	}
	for _, word := range b.lengthWords {
		length, ok := parseLength(word)
		if !ok || b.pairs && int64(length) > math.MaxUint32 {
			return fmt.Errorf("--lengths: want a number from 1 to 2^36, or below 2^32 with --pairs, not %q", word)
		}
		b.lengths = append(b.lengths, length)
	}
	switch {
	case b.runs < 1:
		return errors.New("--runs needs at least 1")
	case b.placed.Host && slices.ContainsFunc(b.strategies, func(name string) bool { return sortStrategies[name] != 0 }):
		return needsDevice("--strategy p2p or heterogeneous")
	case b.pairs && slices.Contains(b.algorithms, stdAlgorithm):
		return errors.New("--pairs: slices.Sort takes keys alone")
	}
	return nil
}

// expand checks a list against the words that it may hold, and turns "all" into the usual ones.
func expand(flag string, list *[]string, usual []string, others ...string) error {
	if slices.Equal(*list, []string{"all"}) {
		*list = usual
	}
	for _, word := range *list {
		if known := slices.Concat(usual, others); !slices.Contains(known, word) {
			return fmt.Errorf("%s: %q is not one of %v", flag, word, known)
		}
	}
	return nil
}

func parseLength(word string) (length int, ok bool) {
	const mostBits = 36
	digits, isPower := strings.CutPrefix(word, "2^")
	number, err := strconv.ParseUint(digits, 10, 63)
	if isPower {
		number = 1 << min(number, mostBits+1)
	}
	return int(number), err == nil && number >= 1 && number <= min(1<<mostBits, math.MaxInt)
}

func (b *sortBench) run(devices []deviceReport, log io.Writer) (*sortReport, error) {
	report := &sortReport{Version: cli.Version(), CPU: cpuName(), Threads: runtime.GOMAXPROCS(0), Devices: devices}
	for _, typeName := range b.types {
		for _, length := range b.lengths {
			for _, name := range b.distributions {
				fmt.Fprintf(log, "measuring %d %s %s\n", length, name, typeName)
				distribution := input.Distributions[slices.Index(distributionNames(), name)]
				results, err := sortMeasurers[typeName](b, distribution, length)
				if err != nil {
					return nil, err
				}
				for _, r := range results {
					r.Type, r.Pairs, r.Distribution, r.Length = typeName, b.pairs, name, length
					r.Rate = float64(length) / 1e9 / median(r.Seconds)
					report.Results = append(report.Results, r)
				}
			}
		}
	}
	return report, nil
}
