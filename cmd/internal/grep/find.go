package grep

import (
	"regexp"
	"slices"
	"unicode/utf8"

	"github.com/blocksort/blocksort/cmd/internal/grep/posix"
)

// A finder says where in a line the matches are, for -o and --color. The library says only which lines have one.
type finder interface {
	// eachMatch visits the leftmost longest match that is not empty, then the first such after it, and so on.
	eachMatch(line []byte, visit func(start, end int))
}

func (s *Settings) newFinder(set patternSet) (finder, error) {
	isText := !slices.ContainsFunc(set.literals, func(literal string) bool { return !utf8.ValidString(literal) })
	if set.branches == nil && (!s.ignoreCase || !isText) {
		return newLiteralFinder(set.literals, s.neighbours(), s.ignoreCase, isText), nil
	}
	for _, literal := range slices.Sorted(slices.Values(set.literals)) { // package regexp merges the prefixes of neighbours
		set.branches = append(set.branches, posix.Branch{Before: s.neighbours(), Body: regexp.QuoteMeta(literal), After: s.neighbours()})
	}
	if len(set.branches) == 0 {
		return newLiteralFinder(nil, posix.Anything, false, true), nil
	}
	return newRegexpFinder(set.branches, s.ignoreCase)
}
