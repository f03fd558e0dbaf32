package grep

import (
	"cmp"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/blocksort/blocksort/cmd/internal/grep/posix"
)

// newRegexpFinder returns the finder of one or more branches.
func newRegexpFinder(branches []posix.Branch, ignoreCase bool) (finder, error) {
	merged := mergeByNeighbours(branches)
	flags, lazy, looksBack := "", false, false
	if ignoreCase {
		flags = "(?i)"
	}
	for _, b := range merged {
		tree, err := syntax.Parse(b.Body, syntax.Perl)
		if err != nil {
			return nil, err
		}
		lazy, looksBack = lazy || anyNode(tree, isLazy), looksBack || anyNode(tree, isLookingBack)
	}
	// Only -P has lazy repeats, such as .*?, and the longest match would make them pointless.
	compile := func(expression string) (*regexp.Regexp, error) {
		re, err := regexp.Compile(flags + expression)
		if err == nil && !lazy {
			re.Longest()
		}
		return re, err
	}
	if len(merged) == 1 && !merged[0].HasConditions() && !looksBack {
		re, err := compile(merged[0].Body)
		return plainFinder{re}, err
	}
	atStart, later := withNeighbours(merged, lazy)
	var f neighbourFinder
	var errs [2]error
	f.atStart, errs[0] = compile(atStart)
	f.later, errs[1] = compile(later)
	return f, cmp.Or(errs[:]...)
}

// mergeByNeighbours joins the branches that allow the same neighbours.
func mergeByNeighbours(branches []posix.Branch) (merged []posix.Branch) {
	bodies := map[posix.Branch][]string{}
	for _, b := range branches {
		key := posix.Branch{Before: b.Before, After: b.After}
		if bodies[key] == nil {
			merged = append(merged, key)
		}
		bodies[key] = append(bodies[key], "(?:"+b.Body+")")
	}
	for i, key := range merged {
		merged[i].Body = strings.Join(bodies[key], "|")
	}
	return merged
}

func anyNode(re *syntax.Regexp, test func(*syntax.Regexp) bool) bool {
	return test(re) || slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return anyNode(sub, test) })
}

func isLazy(re *syntax.Regexp) bool { return re.Flags&syntax.NonGreedy != 0 }

func isLookingBack(re *syntax.Regexp) bool {
	return slices.Contains([]syntax.Op{syntax.OpBeginText, syntax.OpBeginLine, syntax.OpWordBoundary, syntax.OpNoWordBoundary}, re.Op)
}

// A plainFinder finds an expression to which nothing outside its match matters, except the line's end.
type plainFinder struct{ re *regexp.Regexp }

func (f plainFinder) find(line []byte, from int) (start, end int, found bool) {
	match := f.re.FindIndex(line[from:])
	if match == nil {
		return 0, 0, false
	}
	return from + match[0], from + match[1], true
}

// A neighbourFinder finds any branches. Package regexp can neither look at a match's neighbours nor start in the middle of
// a line. So the expressions here match the character on each side too, and have the real match in a group.
type neighbourFinder struct {
	atStart *regexp.Regexp // finds a match at the line's start
	later   *regexp.Regexp // finds one after the first character of its text
}

// matchGroup is the name of each group that holds a branch's body.
const matchGroup = "branch_body"

// withNeighbours returns the expressions of a neighbourFinder.
//
// A body that runs to the line's end is as long, with its neighbours, as one that ends a character sooner. Among matches of
// one length package regexp prefers the earlier alternative, so those that run to the end come first.
func withNeighbours(branches []posix.Branch, lazy bool) (atStart, later string) {
	afters := []posix.Neighbour{posix.Edge, posix.WordChar | posix.OtherChar}
	if lazy {
		afters = []posix.Neighbour{posix.Anything}
	}
	atStarts, laters := []string{posix.Edge.Class()}, []string(nil)
	for _, after := range afters {
		for _, b := range branches {
			tail := "(?P<" + matchGroup + ">" + b.Body + ")" + (b.After & after).OrEdge("$")
			laters = append(laters, b.Before.Class()+tail)
			if b.Before&posix.Edge != 0 {
				atStarts = append(atStarts, tail)
			}
		}
	}
	return "^(?:" + strings.Join(atStarts, "|") + ")", strings.Join(laters, "|")
}

func (f neighbourFinder) find(line []byte, from int) (start, end int, found bool) {
	if from == 0 {
		if start, end, found = findBody(f.atStart, line); found {
			return start, end, true
		}
	}
	_, size := utf8.DecodeLastRune(line[:from])
	from -= size
	start, end, found = findBody(f.later, line[from:])
	return from + start, from + end, found
}

func findBody(re *regexp.Regexp, text []byte) (start, end int, found bool) {
	if match := re.FindSubmatchIndex(text); match != nil {
		for group, name := range re.SubexpNames() {
			if name == matchGroup && match[2*group] >= 0 {
				return match[2*group], match[2*group+1], true
			}
		}
	}
	return 0, 0, false
}
