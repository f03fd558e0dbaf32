package grep

import (
	"regexp"
	"slices"
	"unicode/utf8"

	"github.com/blocksort/blocksort/cmd/internal/grep/posix"
)

// A finder says where in a line the matches are, for -o and --color. The library says only which lines have one.
type finder interface {
	// find returns the leftmost longest match that starts at or after an offset, which is inside the line. It may be empty.
	find(line []byte, from int) (start, end int, found bool)
}

// eachMatch calls visit on the matches that are not empty, from left to right.
func eachMatch(f finder, line []byte, visit func(start, end int)) {
	for from := 0; from < len(line); {
		start, end, found := f.find(line, from)
		if !found {
			return
		}
		if start < end {
			visit(start, end)
			from = end
		} else {
			_, size := utf8.DecodeRune(line[start:])
			from = start + size
		}
	}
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
