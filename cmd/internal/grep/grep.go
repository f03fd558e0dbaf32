// Package grep is the command blocksort grep, which has the flags, the output and the statuses of GNU grep.
//
// The command line becomes [Settings], and its patterns a bzip2.Matcher. Each file is then a [job], which searches it and
// prints what it finds. A [schedule] runs many jobs at a time, and passes their output on in the files' order.
package grep

import (
	"io"
	"os"

	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/cmd/internal/cli"
	"github.com/blocksort/blocksort/cmd/internal/progress"
)

// The exit statuses are grep's, which differ from those of the other commands. cli.Fault keeps its meaning.
const (
	Selected     cli.Status = 0
	NoneSelected cli.Status = 1
	Trouble      cli.Status = 2 // usage, a file that cannot be read, or damage
)

// A search is what all jobs use.
type search struct {
	*Settings
	matcher   *bzip2.Matcher
	onScreen  bool    // the output goes to a terminal
	finder    finder  // nil unless the output shows where in a line the matches are
	colors    palette // zero without color
	separator []byte  // the line between two groups of lines, or nil
	options   []bzip2.Option
	meter     progress.Meter
}

// Run searches the files. It prints what is wrong with any of them, and goes on. An error that it returns has ended the
// whole search, and has not been printed. stdoutFile is the file behind stdout, or nil.
func (s *Settings) Run(stdout io.Writer, stdoutFile *os.File, stderr io.Writer) (cli.Status, error) {
	onScreen := cli.IsTerminal(stdoutFile)
	s.lineBuffered = s.lineBuffered || onScreen
	patterns, err := s.readPatterns()
	if err != nil {
		return Trouble, err
	}
	choice, err := s.device.Choose()
	if err != nil {
		return Trouble, err
	}
	search, err := newSearch(s, patterns, choice, onScreen)
	if err != nil {
		return Trouble, err
	}
	if s.canSelectNothing(patterns) && s.report() != namesWithoutMatch {
		return NoneSelected, nil // as GNU grep does, with no file opened and no count printed
	}

	files := s.listFiles(stdoutFile)
	bar := progress.Start(stderr, !s.quiet && !s.noMessages, s.totalSize(files), search.meter.Position)
	defer bar.Stop()
	if onScreen {
		stdout = bar.Above(stdout)
	}
	return newSchedule(search, len(choice.Devices) > 0, stdout, bar).run(files)
}

func newSearch(s *Settings, patterns []string, choice cli.Choice, onScreen bool) (*search, error) {
	options, err := choice.DecodeOptions()
	if err != nil {
		return nil, err
	}
	compiled, err := s.translate(patterns)
	if err != nil {
		return nil, err
	}
	search := &search{Settings: s, onScreen: onScreen, options: options}
	if search.matcher, err = bzip2.NewMatcher(s.query(compiled)); err != nil {
		return nil, patternError(err)
	}
	colored := s.color == always || s.color == auto && onScreen && os.Getenv("TERM") != "" && os.Getenv("TERM") != "dumb"
	if colored {
		search.colors = parsePalette(os.Getenv("GREP_COLORS"))
	}
	search.separator = search.separatorLine()
	if s.report() == lines && (s.onlyMatching || colored) {
		search.finder, err = s.newFinder(compiled)
	}
	return search, patternError(err)
}

// StatusOf returns the status for an error.
func StatusOf(err error) cli.Status {
	if cli.StatusOf(err) == cli.Fault {
		return cli.Fault
	}
	return Trouble
}
