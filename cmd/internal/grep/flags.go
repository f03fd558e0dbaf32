package grep

import (
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/spf13/pflag"

	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/cmd/internal/cli"
)

// A language is how patterns are written. Its value is the letter of its flag.
type language string

const (
	basic    language = "G"
	extended language = "E"
	fixed    language = "F"
	perl     language = "P"
)

// A report is what is printed for a file.
type report int

const (
	lines report = iota
	count
	namesWithMatch
	namesWithoutMatch
	nothing
)

// A when says whether to do something. With auto, that depends on the files or on the terminal.
type when int

const (
	auto when = iota
	always
	never
)

// unset is the value of a number whose flag has not been given.
const unset = -1

// Settings are what the command line asks for.
type Settings struct {
	Help bool // print the help, and do nothing else

	set      *pflag.FlagSet
	sources  []patternSource
	operands []string

	languages                                                  []language // of each flag that names one
	ignoreCase, wholeWords, wholeLines, invert, zeroTerminated bool
	maxCount                                                   int64

	counting, quiet, noMessages bool
	listing                     report // lines, unless -l or -L is given

	showNames, color                                                    when
	onlyMatching, showNumbers, showOffsets, nullAfterName, lineBuffered bool
	before, after, context                                              int
	label, groupSeparator                                               string
	noGroupSeparator                                                    bool

	recursive, followLinks bool
	fileRules, folderRules []rule

	part   bzip2.Part
	device *cli.DeviceFlags
}

// AddFlags defines the command's flags in set. Only [Settings.Parse] may parse them.
func AddFlags(set *pflag.FlagSet) *Settings {
	s := &Settings{set: set, maxCount: unset, before: unset, after: unset, context: unset, color: never}
	set.SortFlags = false
	s.addPatternFlags(set)
	s.addReportFlags(set)
	s.addLineFlags(set)
	s.addFileFlags(set)
	set.BoolVar(&s.Help, "help", false, "show this help")
	return s
}

func (s *Settings) addPatternFlags(set *pflag.FlagSet) {
	set.FuncP("regexp", "e", "search for this `PATTERN`; may be given many times", func(text string) error {
		s.sources = append(s.sources, patternSource{text: text})
		return nil
	})
	set.FuncP("file", "f", "search for each line of this `FILE`", func(name string) error {
		s.sources = append(s.sources, patternSource{text: name, isFile: true})
		return nil
	})
	addLanguage := func(name string, l language, usage string) {
		set.BoolFuncP(name, string(l), usage, func(string) error {
			s.languages = append(s.languages, l)
			return nil
		})
	}
	addLanguage("basic-regexp", basic, "patterns are in grep's basic syntax (the default)")
	addLanguage("extended-regexp", extended, "patterns are in grep's extended syntax")
	addLanguage("fixed-strings", fixed, "patterns are plain strings")
	addLanguage("perl-regexp", perl, "patterns are in Go's syntax, which is close to Perl's")
	set.BoolVarP(&s.ignoreCase, "ignore-case", "i", false, "let upper and lower case match each other")
	set.BoolFunc("no-ignore-case", "undo -i", cli.Assign(&s.ignoreCase, false))
	set.BoolVarP(&s.wholeWords, "word-regexp", "w", false, "match only whole words")
	set.BoolVarP(&s.wholeLines, "line-regexp", "x", false, "match only whole lines")
	set.BoolVarP(&s.invert, "invert-match", "v", false, "select the lines that do not match")
	set.BoolVarP(&s.zeroTerminated, "null-data", "z", false, "lines end with a zero byte, not a newline")
}

func (s *Settings) addReportFlags(set *pflag.FlagSet) {
	set.FuncP("max-count", "m", "stop in each file after `NUM` selected lines", func(text string) (err error) {
		s.maxCount, err = parseNumber(text)
		return err
	})
	set.BoolVarP(&s.counting, "count", "c", false, "print only how many lines are selected in each file")
	set.BoolFuncP("files-with-matches", "l", "print only the names of files with a selected line", cli.Assign(&s.listing, namesWithMatch))
	set.BoolFuncP("files-without-match", "L", "print only the names of files with none", cli.Assign(&s.listing, namesWithoutMatch))
	set.BoolVarP(&s.quiet, "quiet", "q", false, "print nothing, and stop at the first selected line")
	set.BoolVarP(&s.noMessages, "no-messages", "s", false, "say nothing of files that cannot be read, and show no progress")
}

func (s *Settings) addLineFlags(set *pflag.FlagSet) {
	set.BoolVarP(&s.onlyMatching, "only-matching", "o", false, "print only the matches, one on each line")
	set.BoolVarP(&s.showNumbers, "line-number", "n", false, "print each line's number")
	set.BoolVarP(&s.showOffsets, "byte-offset", "b", false, "print each line's offset in the decoded bytes")
	set.BoolFuncP("with-filename", "H", "print the file's name, even for one file", cli.Assign(&s.showNames, always))
	set.BoolFuncP("no-filename", "h", "print no names of files", cli.Assign(&s.showNames, never))
	set.StringVar(&s.label, "label", "(standard input)", "call standard input this `NAME`")
	set.BoolVarP(&s.nullAfterName, "null", "Z", false, "print a zero byte after a file's name")
	set.FuncP("after-context", "A", "print `NUM` lines after each selected line", setContext(&s.after))
	set.FuncP("before-context", "B", "print `NUM` lines before it", setContext(&s.before))
	set.FuncP("context", "C", "print `NUM` lines on both sides; -NUM is the same", setContext(&s.context))
	set.StringVar(&s.groupSeparator, "group-separator", "--", "print this `TEXT` between groups of lines with context")
	set.BoolVar(&s.noGroupSeparator, "no-group-separator", false, "print nothing between them")
	set.Func("color", "color the matches `WHEN`: always, never, or auto for a terminal", s.setColor)
	set.Lookup("color").NoOptDefVal = "auto"
	set.BoolVar(&s.lineBuffered, "line-buffered", false, "write each line at once")
}

func (s *Settings) addFileFlags(set *pflag.FlagSet) {
	set.BoolVarP(&s.recursive, "recursive", "r", false, "search the files in folders, at any depth")
	set.BoolVarP(&s.followLinks, "dereference-recursive", "R", false, "like -r, and follow the symbolic links in them")
	set.Func("include", "search only files whose name matches this `GLOB`", addRule(&s.fileRules, true))
	set.Func("exclude", "skip files whose name matches this `GLOB`", addRule(&s.fileRules, false))
	set.Func("exclude-dir", "skip folders whose name matches this `GLOB`", addRule(&s.folderRules, false))
	set.BoolP("text", "a", false, "has no effect: all data is taken as text")
	set.Var((*cli.Part)(&s.part), "part", "search only the K-th of N parts of each file, with K from 1")
	s.device = cli.AddDeviceFlags(set)
}

// parseNumber takes a number that is too large as the largest.
func parseNumber(text string) (int64, error) {
	n, err := strconv.ParseInt(text, 10, 64)
	if errors.Is(err, strconv.ErrSyntax) {
		return 0, errors.New("want a whole number")
	}
	return n, nil
}

func setContext(setting *int) func(string) error {
	return func(text string) error {
		n, err := parseNumber(text)
		if err != nil || n < 0 {
			return errors.New("want a number of lines")
		}
		*setting = int(min(n, math.MaxInt32))
		return nil
	}
}

func (s *Settings) setColor(word string) error {
	color, ok := map[string]when{
		"always": always, "yes": always, "force": always, "never": never, "no": never, "none": never, "auto": auto, "tty": auto, "if-tty": auto,
	}[word]
	if !ok {
		return errors.New("want always, never or auto")
	}
	s.color = color
	return nil
}

func addRule(rules *[]rule, include bool) func(string) error {
	return func(glob string) error {
		r := newRule(glob, include)
		*rules = append(*rules, r)
		_, err := filepath.Match(r.glob, "")
		return err
	}
}

// Parse reads the words of a command line, from after "grep".
func (s *Settings) Parse(words []string) (err error) {
	if s.operands, err = getopt(s.set, words); err != nil || s.Help {
		return err
	}
	if len(s.sources) == 0 {
		if len(s.operands) == 0 {
			return errors.New("give a PATTERN to search for")
		}
		s.sources, s.operands = []patternSource{{text: s.operands[0]}}, s.operands[1:]
	}
	s.recursive = s.recursive || s.followLinks
	if s.before == unset {
		s.before = s.context
	}
	if s.after == unset {
		s.after = s.context
	}
	s.languages = slices.Compact(s.languages)
	switch {
	case len(s.languages) > 1:
		return fmt.Errorf("-%s and -%s do not go together", s.languages[0], s.languages[1])
	case s.isPart() && (s.showNumbers || s.showOffsets || s.hasContext()):
		return errors.New("--part goes with none of -n, -b, -A, -B and -C: a part does not know the lines before it")
	}
	return nil
}

func (s *Settings) isPart() bool { return s.part.Count > 0 }

// hasContext is true even for 0 lines of context, with which groups of lines still have separators.
func (s *Settings) hasContext() bool { return s.before != unset || s.after != unset }

func (s *Settings) language() language {
	if len(s.languages) == 0 {
		return basic
	}
	return s.languages[0]
}

func (s *Settings) report() report {
	switch {
	case s.quiet:
		return nothing
	case s.listing == lines && s.counting:
		return count
	}
	return s.listing
}

// terminator returns the byte that ends a line.
func (s *Settings) terminator() byte {
	if s.zeroTerminated {
		return 0
	}
	return '\n'
}
