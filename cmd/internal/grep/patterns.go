package grep

import (
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/cmd/internal/cli"
	"github.com/blocksort/blocksort/cmd/internal/grep/posix"
)

// A patternSource is the value of one -e or -f.
type patternSource struct {
	text   string
	isFile bool
}

// readPatterns returns each line of the sources. As in GNU grep, a carriage return is part of its pattern, and an empty
// line matches every line.
func (s *Settings) readPatterns() (patterns []string, err error) {
	for _, source := range s.sources {
		text := source.text + "\n"
		if source.isFile {
			if text, err = readFile(source.text); err != nil {
				return nil, cli.FileError(source.text, err)
			}
		}
		for line := range strings.Lines(text) {
			patterns = append(patterns, strings.TrimSuffix(line, "\n"))
		}
	}
	return patterns, nil
}

func readFile(name string) (string, error) {
	if name == cli.StandardInput {
		data, err := io.ReadAll(os.Stdin)
		return string(data), err
	}
	data, err := os.ReadFile(name)
	return string(data), err
}

// canSelectNothing reports whether the command line alone shows that no line will be selected.
func (s *Settings) canSelectNothing(patterns []string) bool {
	allMatch := slices.Equal(slices.Compact(slices.Clone(patterns)), []string{""}) && !s.wholeWords && !s.wholeLines
	return s.maxCount == 0 || len(patterns) == 0 && !s.invert || allMatch && s.invert
}

// A patternSet is patterns as the library takes them: either literals or branches.
type patternSet struct {
	literals []string
	branches []posix.Branch // with the demands of -w and -x added
	anchored bool           // some branch had demands on its neighbours even without those flags
}

// neighbours returns what -w and -x allow next to a match.
func (s *Settings) neighbours() posix.Neighbour {
	switch {
	case s.wholeLines:
		return posix.Edge
	case s.wholeWords:
		return posix.NoWordChar
	}
	return posix.Anything
}

func (s *Settings) translate(patterns []string) (set patternSet, err error) {
	grammar := posix.Extended // Go's syntax has the same special characters
	if s.language() == basic {
		grammar = posix.Basic
	}
	if s.language() == fixed || !slices.ContainsFunc(patterns, func(p string) bool { return !grammar.IsLiteral(p) }) {
		return patternSet{literals: patterns}, nil
	}
	translateOne := grammar.Translate
	if s.language() == perl {
		translateOne = checkGoSyntax
	}
	for _, pattern := range patterns {
		branches, err := translateOne(pattern)
		if err != nil {
			return set, fmt.Errorf("the pattern '%s': %w", cli.Name(pattern), err)
		}
		for _, b := range branches {
			set.anchored = set.anchored || b.HasConditions()
			b.Before &= s.neighbours()
			b.After &= s.neighbours()
			set.branches = append(set.branches, b)
		}
	}
	return set, nil
}

// perlOnly has the features of Perl's syntax that Go's lacks, by the text at which Go's parser stops.
var perlOnly = map[string]*regexp.Regexp{
	"back-references are":          regexp.MustCompile(`^(\\[1-9gk]|\(\?P=)`),
	"lookahead and lookbehind are": regexp.MustCompile(`^\(\?<?[=!]`),
	`\K is`:                        regexp.MustCompile(`^\\K`),
	"atomic groups and possessive repeats are": regexp.MustCompile(`^(\(\?>|[*+?]\+$)`),
}

func checkGoSyntax(pattern string) ([]posix.Branch, error) {
	_, err := syntax.Parse(pattern, syntax.Perl)
	if bad, ok := errors.AsType[*syntax.Error](err); ok {
		for feature, marker := range perlOnly {
			if marker.MatchString(bad.Expr) {
				return nil, fmt.Errorf("%s not supported: -P takes Go's syntax", feature)
			}
		}
		return nil, errors.New(bad.Code.String())
	}
	if _, err := syntax.Parse("(?:"+pattern+")", syntax.Perl); err != nil {
		pattern += `\E` // its \Q runs to the end, and would take in whatever is put after it
	}
	return []posix.Branch{{Before: posix.Anything, Body: pattern, After: posix.Anything}}, nil
}

// patternError rewords an error of compiling patterns that are each well formed. It leaves nil as it is.
func patternError(err error) error {
	if bad, ok := errors.AsType[*syntax.Error](err); ok { // its own text would repeat the whole translation
		return fmt.Errorf("the patterns cannot be compiled: %s", bad.Code)
	}
	return err
}

// query returns what the library must look for.
func (s *Settings) query(set patternSet) bzip2.Query {
	q := bzip2.Query{
		Patterns: set.literals, Fixed: set.literals != nil, IgnoreCase: s.ignoreCase, Invert: s.invert, NUL: s.zeroTerminated,
	}
	for _, b := range set.branches {
		if set.anchored {
			q.Patterns = append(q.Patterns, b.String())
		} else {
			q.Patterns = append(q.Patterns, b.Body)
		}
	}
	if !set.anchored {
		q.WholeWords, q.WholeLines = s.wholeWords, s.wholeLines
	}
	switch s.report() {
	case lines:
		q.Before, q.After, q.Limit = max(s.before, 0), max(s.after, 0), max(s.maxCount, 0)
	case count:
		q.Limit = max(s.maxCount, 0)
	default:
		q.Limit = 1
	}
	return q
}
