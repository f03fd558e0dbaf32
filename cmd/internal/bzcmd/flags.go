package bzcmd

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/blocksort/blocksort/cmd/internal/cli"
)

const (
	fastestLevel = 1
	bestLevel    = 9
	// smallLevel is the highest level under -s. As in bzip2, it lets a decoder work in little memory.
	smallLevel = 2
)

// settings are what the command line asks for.
type settings struct {
	program Program
	files   []string

	compress, test                           bool // at most one is set once parsing is done
	stdout, keep, force, quiet, small, index bool
	level, verbose, threads                  int
	device                                   *cli.DeviceFlags

	help, version bool
	helpOrVersion string // if set, the command prints this and does nothing else
}

func (s *settings) flags() *pflag.FlagSet {
	set := pflag.NewFlagSet(string(s.program), pflag.ContinueOnError)
	set.SetOutput(io.Discard)
	set.SortFlags = false

	set.BoolFuncP("compress", "z", "compress, whatever the program's name", cli.Assign(&s.compress, true))
	set.BoolFuncP("decompress", "d", "decompress, whatever the program's name", cli.Assign(&s.compress, false))
	set.BoolVarP(&s.test, "test", "t", false, "check compressed input, and write nothing")
	set.BoolVarP(&s.stdout, "stdout", "c", false, "write to standard output, and keep the input")
	set.BoolVarP(&s.force, "force", "f", false, "replace outputs and accept links; with -dc, copy input that is not bzip2")
	set.BoolVarP(&s.keep, "keep", "k", false, "keep the input")
	set.BoolVar(&s.index, "index", false, "when compressing, write FILE.bz2"+cli.IndexSuffix+" too, for seeking")
	set.BoolFunc("fast", "the same as -1", cli.Assign(&s.level, fastestLevel))
	set.BoolFunc("best", "the same as -9", cli.Assign(&s.level, bestLevel))
	set.BoolVarP(&s.small, "small", "s", false, "compress in blocks of at most 200 kB")
	set.BoolVarP(&s.quiet, "quiet", "q", false, "show no warnings and no progress bar")
	set.CountVarP(&s.verbose, "verbose", "v", "show each file's size, rate and device")
	set.IntVarP(&s.threads, "threads", "n", 0, "use at most `N` threads on the host (default all cores)")
	s.device = cli.AddDeviceFlags(set)
	set.BoolVarP(&s.help, "help", "h", false, "show this help")
	set.BoolVarP(&s.version, "version", "V", false, "show the version")
	set.BoolVarP(&s.version, "license", "L", false, "show the version and the licence")

	s.unlistedFlags().VisitAll(func(f *pflag.Flag) {
		f.Hidden = true
		set.AddFlag(f)
	})
	return set
}

// unlistedFlags returns the flags that have no line in the help. Package pflag needs a long name for each, even where
// the program that it comes from has none.
func (s *settings) unlistedFlags() *pflag.FlagSet {
	set := new(pflag.FlagSet)
	for level := fastestLevel; level <= bestLevel; level++ {
		digit := strconv.Itoa(level)
		set.BoolFuncP("level-"+digit, digit, "", cli.Assign(&s.level, level))
	}
	set.IntVarP(&s.threads, "processors", "p", 0, "") // pbzip2's

	// The rest tune the insides of other programs, and are ignored. First bzip2's:
	set.Bool("exponential", false, "")
	set.Bool("repetitive-fast", false, "")
	set.Bool("repetitive-best", false, "")
	// lbzip2's:
	set.BoolP("sequential", "u", false, "")
	// pbzip2's:
	set.BoolP("loadavg", "l", false, "")
	set.BoolP("read", "r", false, "")
	set.UintP("pbzip2-block-size", "b", 0, "")
	set.FuncP("pbzip2-memory", "m", "", checkPeerSize)
	set.Uint("ignore-trailing-garbage", 0, "")
	// -S takes a number in pbzip2, and none in lbzip2.
	set.UintP("pbzip2-stack-size", "S", 0, "")
	set.Lookup("pbzip2-stack-size").NoOptDefVal = "0"
	return set
}

// peerSize matches a size as pbzip2 or lbzip2 takes it.
var peerSize = regexp.MustCompile(`^\d+[kKmMgG]?$`)

func checkPeerSize(text string) error {
	if !peerSize.MatchString(text) {
		return errors.New("want a size such as 500 or 500M")
	}
	return nil
}

// numberedFlag matches one of pbzip2's short flags and its number, with any unit that is not a flag itself.
var numberedFlag = regexp.MustCompile(`([bmpS])(\d+[KMG]?)`)

// unbundle gives each numberedFlag a word of its own, so that -b15vk becomes -b=15 -vk. Package pflag would take all of
// "15vk" for the number.
func unbundle(words []string) (result []string) {
	for i, word := range words {
		if word == "--" {
			return append(result, words[i:]...)
		}
		if !strings.HasPrefix(word, "-") || strings.HasPrefix(word, "--") || !numberedFlag.MatchString(word) {
			result = append(result, word)
			continue
		}
		for _, match := range numberedFlag.FindAllStringSubmatch(word, -1) {
			result = append(result, "-"+match[1]+"="+match[2])
		}
		if rest := numberedFlag.ReplaceAllString(word, ""); rest != "-" {
			result = append(result, rest)
		}
	}
	return result
}

// compressorNames are the names under which even clbunzip2 compresses.
var compressorNames = []string{"bzip2", "lbzip2", "pbzip2", "clbzip2"}

// calledBy returns what the program does when it is called by a path, which may be that of a link to it.
func (p Program) calledBy(path string) (compress, stdout bool) {
	name := strings.TrimSuffix(strings.ToLower(filepath.Base(path)), ".exe")
	switch {
	case strings.Contains(name, "zcat") || strings.Contains(name, "z2cat"):
		return false, true
	case p == Clbzip2:
		return !strings.Contains(name, "unzip"), false
	default:
		return slices.Contains(compressorNames, name), false
	}
}

// parseCommandLine reads the flags in the environment, and then args, which starts with the program's path.
func parseCommandLine(program Program, args []string, getenv func(string) string) (*settings, error) {
	compress, alwaysToStdout := program.calledBy(args[0])
	s := &settings{program: program, compress: compress, level: bestLevel}
	set := s.flags()
	for _, variable := range []string{"BZIP2", "BZIP"} {
		// Words that are not flags are dropped: makefiles often set BZIP2 to a program's path.
		if err := set.Parse(unbundle(strings.Fields(getenv(variable)))); err != nil {
			return nil, fmt.Errorf("in $%s: %w", variable, err)
		}
	}
	if err := set.Parse(unbundle(args[1:])); err != nil {
		return nil, err
	}
	if len(args) > 1 { // after Parse of an empty list, Args would still return the words of $BZIP
		s.files = set.Args()
	}
	if len(s.files) == 0 {
		s.files = []string{cli.StandardInput}
	}
	s.stdout = s.stdout || alwaysToStdout
	s.compress = s.compress && !s.test
	if s.small {
		s.level = min(s.level, smallLevel)
	}

	switch {
	case s.help:
		s.helpOrVersion = program.help(set)
	case s.version:
		s.helpOrVersion = program.version()
	case set.Changed("threads") && s.threads < 1:
		return nil, errors.New("-n needs at least 1 thread")
	case set.Changed("processors") && s.threads < 1:
		return nil, errors.New("-p needs at least 1 thread")
	case s.index && !s.compress:
		return nil, errors.New("--index goes only with compressing; 'blocksort index' indexes a file that is compressed already")
	case s.index && (s.stdout || slices.Contains(s.files, cli.StandardInput)):
		return nil, errors.New("--index needs an output file to put the index beside, and cannot go with standard output")
	}
	return s, nil
}
