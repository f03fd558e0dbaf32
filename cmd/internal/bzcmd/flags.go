package bzcmd

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/blocksort/blocksort/cmd/internal/cli"
)

const helpText = `Usage: clbunzip2 [FLAG...] [FILE...]

Decompresses bzip2 files, on a GPU where that is faster. Each FILE.bz2 is replaced
by FILE. With no file, or with -, it decompresses standard input to standard output.

Flags:
%s
-s, -1 to -9, --fast and --best are accepted and ignored. Flags in the variables
BZIP2 and BZIP count too. 'blocksort devices' lists the devices by number.

Examples:
  clbunzip2 dump.xml.bz2                   replace dump.xml.bz2 by dump.xml
  clbunzip2 -c logs/*.bz2 | grep ERROR     read many files, and keep them
  clbunzip2 -tv --device gpu dump.xml.bz2  check a file on the GPU, and show the rate
  tar -I clbunzip2 -xf source.tar.bz2      unpack an archive

Exit status: 0 done; 1 wrong usage, or a file could not be read or written;
2 damaged or not bzip2; 3 a fault of this program or of the device.
`

// settings are what the command line asks for.
type settings struct {
	files []string

	stdout, test, keep, force, quiet bool
	verbose, threads                 int
	device                           *cli.DeviceFlags

	help, version, compress, decompress bool
	helpOrVersion                       string // if set, the command prints this and does nothing else
}

func (s *settings) flags() *pflag.FlagSet {
	set := pflag.NewFlagSet(program, pflag.ContinueOnError)
	set.SetOutput(io.Discard)
	set.SortFlags = false

	set.BoolVarP(&s.stdout, "stdout", "c", false, "write to standard output, and keep the input")
	set.BoolVarP(&s.decompress, "decompress", "d", false, "decompress, which is all that it does")
	set.BoolVarP(&s.force, "force", "f", false, "replace outputs and accept links; with -c, copy input that is not bzip2")
	set.BoolVarP(&s.keep, "keep", "k", false, "keep the input")
	set.BoolVarP(&s.test, "test", "t", false, "check the input, and write nothing")
	set.BoolVarP(&s.quiet, "quiet", "q", false, "show no warnings and no progress bar")
	set.CountVarP(&s.verbose, "verbose", "v", "show each file's size, rate and device")
	set.IntVarP(&s.threads, "threads", "n", 0, "use `N` threads on the host (default all cores)")
	s.device = cli.AddDeviceFlags(set)
	set.BoolVarP(&s.help, "help", "h", false, "show this help")
	set.BoolVarP(&s.version, "version", "V", false, "show the version")
	set.BoolVarP(&s.version, "license", "L", false, "show the version and the licence")

	// These are accepted because bzip2 has them. The help does not list them.
	hidden := func(value *bool, name, short string) {
		set.BoolVarP(value, name, short, false, "")
		set.Lookup(name).Hidden = true
	}
	hidden(&s.compress, "compress", "z")
	ignored := new(bool)
	hidden(ignored, "small", "s")
	for _, level := range "123456789" {
		hidden(ignored, "level-"+string(level), string(level))
	}
	for _, name := range []string{"fast", "best", "exponential", "repetitive-fast", "repetitive-best"} {
		hidden(ignored, name, "")
	}
	return set
}

// compressorNames are programs that compress unless they are given -d or -t. A link with such a name may lead to this
// program, and it must then not decompress, or copy its input, for a caller that expects compression.
var compressorNames = []string{"bzip2", "lbzip2", "pbzip2", "clbzip2"}

// parseCommandLine reads the flags in the environment, and then args, which starts with the program's name.
func parseCommandLine(args []string, getenv func(string) string) (*settings, error) {
	s := new(settings)
	set := s.flags()
	for _, variable := range []string{"BZIP2", "BZIP"} {
		// Words that are not flags are dropped: makefiles often set BZIP2 to a program's path.
		if err := set.Parse(strings.Fields(getenv(variable))); err != nil {
			return nil, fmt.Errorf("in $%s: %w", variable, err)
		}
	}
	if err := set.Parse(args[1:]); err != nil {
		return nil, err
	}
	if len(args) > 1 { // after Parse of an empty list, Args would still return the words of $BZIP
		s.files = set.Args()
	}
	if len(s.files) == 0 {
		s.files = []string{standardInput}
	}
	name := strings.TrimSuffix(strings.ToLower(filepath.Base(args[0])), ".exe")
	if strings.Contains(name, "zcat") || strings.Contains(name, "z2cat") {
		s.stdout = true
	}

	switch {
	case s.help:
		s.helpOrVersion = fmt.Sprintf(helpText, cli.TidyUsage(set.FlagUsagesWrapped(88)))
	case s.version:
		s.helpOrVersion = fmt.Sprintf("%s %s\nPart of blocksort, which is free software under the MIT licence.\n", program, cli.Version())
	case s.compress:
		return nil, errors.New("this program only decompresses; to compress, use bzip2 or lbzip2")
	case slices.Contains(compressorNames, name) && !s.decompress && !s.test:
		return nil, fmt.Errorf("called as %s without -d or -t, which means to compress, but this program only decompresses", name)
	case set.Changed("threads") && s.threads < 1:
		return nil, errors.New("-n needs at least 1 thread")
	}
	return s, nil
}
