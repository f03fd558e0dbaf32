package main

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/blocksort/blocksort/cmd/internal/cli"
	"github.com/blocksort/blocksort/internal/bench"
	"github.com/blocksort/blocksort/sorting"
)

const benchSortHelp = `Times each combination of the algorithms, types, lengths and inputs given. A figure is
the median of several runs after a warm-up, and the last run's result is checked. On a device
the keys are there already, unless --slices is given. The algorithm "auto" is the library's
choice, and "std" is Go's slices.Sort.

Each list has commas between its words, or is the word "all".

`

// A sortBench is the settings of blocksort bench sort.
type sortBench struct {
	bench.Sort
	lengthWords []string // --lengths as it was typed
	inSlices    bool
}

func newBenchSortCommand() *cobra.Command {
	b := new(sortBench)
	c := &cobra.Command{
		Use:   "sort",
		Short: "Measure sorting, in Gkeys/s",
		Long: benchSortHelp + "The distributions:\n  " + strings.Join(bench.DistributionNames(), " ") +
			"\nThe realistic sets:\n  " + strings.Join(bench.SetNames(), " "),
		Example: `  blocksort bench sort --types uint32,uint64 --lengths 2^20,2^24,2^28
  blocksort bench sort --algorithms radix --distributions all --pairs
  blocksort bench sort --algorithms auto --types uint64 --sets all --corpus corpus
  blocksort bench sort --algorithms auto --segments 16,1000,power-law
  blocksort bench sort --device host --algorithms radix,std
  blocksort bench sort --device 0,1 --strategy p2p,heterogeneous,host --lengths 2^30`,
		Args: cobra.NoArgs,
	}
	flags := c.Flags()
	flags.StringSliceVar(&b.Algorithms, "algorithms", nil, "time these `NAMES`: auto, radix, bitonic, quick, bucket, std (default all on a device, else radix)")
	flags.StringSliceVar(&b.Types, "types", []string{"uint32"}, "sort keys of these `TYPES`, from int8 and uint8 to float64")
	flags.StringSliceVar(&b.lengthWords, "lengths", []string{"2^24"}, "sort this many keys: `NUMBERS` such as 1000000 or 2^28")
	flags.StringSliceVar(&b.Distributions, "distributions", []string{"uniform"}, "draw the keys from these `NAMES`")
	flags.StringSliceVar(&b.Sets, "sets", nil, "take the keys of these realistic `SETS` instead, for each type that they have")
	flags.StringVar(&b.Corpus, "corpus", "", "read the files for the sets kmers, text and source from `DIR`, which bench/corpus makes")
	flags.StringVar(&b.SaveTo, "save", "", "write each input to `DIR`/NAME.TYPE, for other programs to sort")
	flags.StringSliceVar(&b.Segments, "segments", nil, "sort segments of each of these `WIDTHS`, or of many for the word power-law")
	flags.BoolVar(&b.Argsort, "argsort", false, "time Argsort of a Go slice")
	flags.BoolVar(&b.Pairs, "pairs", false, "give each key a uint32 value, and sort stably")
	flags.BoolVar(&b.inSlices, "slices", false, "sort Go slices, so that the time includes the transfers")
	flags.StringSliceVar(&b.Strategies, "strategy", nil, "sort slices in these `WAYS`: p2p, heterogeneous, host, or auto for the library's choice")
	flags.IntVar(&b.Runs, "runs", 3, "take the median of `N` runs")
	completeWith(c, "algorithms", append(bench.AlgorithmNames(), bench.StdAlgorithm)...)
	completeWith(c, "strategy", append(strategyNames(), bench.HostStrategy)...)
	completeWith(c, "types", bench.TypeNames()...)
	completeWith(c, "distributions", bench.DistributionNames()...)
	completeWith(c, "sets", bench.SetNames()...)
	deviceFlags, contexts, asJSON := addDeviceFlags(c), addContextsFlag(c), addJSONFlag(c)

	c.RunE = func(c *cobra.Command, _ []string) error {
		choice, err := deviceFlags.Choose()
		if err != nil {
			return err
		}
		// With no device named, the benchmark names one itself, so that the report says where the figures come from.
		placed := bestGPUOrHost(choice)
		if len(b.Sets) > 0 && !flags.Changed("distributions") {
			b.Distributions = nil
		}
		if b.Argsort {
			b.Pairs, b.inSlices = true, true
		}
		if err := b.checkFlags(placed.Host); err != nil {
			return err
		}
		if !placed.Host && !b.inSlices && len(b.Strategies) == 0 {
			placed.Devices = placed.Devices[:1] // a buffer is on one device
			b.Device = placed.Devices[0]
		}
		report := &sortReport{machineReport: describeMachine(placed.Devices)}
		placed.Devices = inContexts(placed.Devices, *contexts)
		b.Options = optionsByStrategy(choice, placed)
		if report.Results, err = b.Run(c.ErrOrStderr()); err != nil {
			return benchError(err)
		}
		return printReport(c.OutOrStdout(), report, *asJSON)
	}
	return c
}

// optionsByStrategy returns the options for each word of --strategy, and for "", which stands for no word. asked is the
// user's choice of devices, which may be automatic, and placed is what the benchmark made of it.
func optionsByStrategy(asked, placed cli.Choice) map[string][]sorting.Option {
	options := map[string][]sorting.Option{
		"":                 placed.SortOptions(),
		bench.HostStrategy: {sorting.HostOnly()},
	}
	for name, strategy := range sortStrategies {
		options[name] = append(placed.SortOptions(), sorting.WithStrategy(strategy))
	}
	if len(asked.Devices) == 0 {
		options[autoStrategy] = asked.SortOptions() // the library chooses between the host and the GPU too
	}
	return options
}

// checkFlags fills in the defaults that depend on other flags, and finds mistakes before the long work starts.
func (b *sortBench) checkFlags(onHost bool) error {
	radixOnly := []string{sorting.Radix.String()}
	available := bench.AlgorithmNames()
	if onHost || slices.Contains(b.Strategies, bench.HostStrategy) {
		available = radixOnly
	}
	if len(b.Algorithms) == 0 && len(b.Strategies) > 0 {
		b.Algorithms = radixOnly
	} else if len(b.Algorithms) == 0 {
		b.Algorithms = available
	}
	for _, name := range b.Algorithms {
		if slices.Contains(bench.AlgorithmNames(), name) && name != bench.AutoAlgorithm && !slices.Contains(available, name) {
			return fmt.Errorf("--algorithms: %s runs only on a device, and the host is to sort", name)
		}
	}
	err := errors.Join(
		expand("--algorithms", &b.Algorithms, available, bench.AutoAlgorithm, bench.StdAlgorithm),
		expand("--strategy", &b.Strategies, strategyNames(), bench.HostStrategy),
		expand("--types", &b.Types, bench.TypeNames()),
		expand("--distributions", &b.Distributions, bench.DistributionNames()),
		expand("--sets", &b.Sets, bench.SetNames()),
		b.checkSegments(),
	)
	if err != nil {
		return err
	}
	for _, word := range b.lengthWords {
		length, ok := parseLength(word)
		if !ok || (b.Pairs || len(b.Segments) > 0) && int64(length) > math.MaxUint32 {
			return fmt.Errorf("--lengths: want a number from 1 to 2^36, or below 2^32 with --pairs or --segments, not %q", word)
		}
		b.Lengths = append(b.Lengths, length)
	}
	usesDevices := func(name string) bool { return name != autoStrategy && name != bench.HostStrategy }
	switch {
	case len(b.Types) == 0 || len(b.Lengths) == 0 || len(b.Distributions)+len(b.Sets) == 0:
		return errors.New("there is nothing to measure: --types, --lengths and --distributions must not be empty")
	case !slices.ContainsFunc(b.Types, func(name string) bool { return len(b.InputsOf(name)) > 0 }):
		return errors.New("--sets: none of these has keys of the types given; every set has uint64")
	case b.Runs < 1:
		return errNoRuns
	case onHost && slices.ContainsFunc(b.Strategies, usesDevices):
		return needsDevice("--strategy p2p or heterogeneous")
	case b.Pairs && slices.Contains(b.Algorithms, bench.StdAlgorithm):
		return errors.New("--pairs and --argsort do not go with the algorithm std, since slices.Sort takes only keys")
	}
	return nil
}

func (b *sortBench) checkSegments() error {
	for _, word := range b.Segments {
		if _, ok := bench.SegmentWidth(word); !ok {
			return fmt.Errorf("--segments: want a width of at least 1, or %s, not %q", bench.PowerLawSegments, word)
		}
	}
	if len(b.Segments) > 0 && len(b.Strategies) > 0 {
		return errors.New("--segments does not go with --strategy")
	}
	return nil
}

// expand replaces the word "all" by the list all, and refuses a word that is neither in all nor among the others.
func expand(flag string, list *[]string, all []string, others ...string) error {
	if slices.Equal(*list, []string{"all"}) {
		*list = all
	}
	known := slices.Concat(all, others)
	for _, word := range *list {
		if !slices.Contains(known, word) {
			return fmt.Errorf("%s: %q is not one of %v", flag, word, known)
		}
	}
	return nil
}

// parseLength reads a number such as 1000000 or 2^28.
func parseLength(word string) (length int, ok bool) {
	const mostBits = 36
	digits, isPower := strings.CutPrefix(word, "2^")
	number, err := strconv.ParseUint(digits, 10, 63)
	if isPower {
		number = 1 << min(number, mostBits+1)
	}
	return int(number), err == nil && number >= 1 && number <= min(1<<mostBits, math.MaxInt)
}
