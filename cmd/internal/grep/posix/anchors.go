package posix

import (
	"errors"
	"regexp/syntax"
	"slices"
)

// Package regexp has no \< and \>, and its \b knows only ASCII's letters. So a pattern's word anchors are removed, and
// what each demands is put on the characters beside it: `\<.x` becomes `[[:word:]]x` with no word character before it.
// Where it is not certain which part of the pattern matches the character beside an anchor, as in `a*\>`, the pattern is
// split into one branch for each case.

// The names of the empty groups that stand for \< and \>.
const (
	wordStart = "start"
	wordEnd   = "end"
)

// maxEffort bounds the items of all the sequences that are made for one pattern, since splitting can multiply them.
const maxEffort = 1 << 17

var errAnchors = errors.New(`its word anchors (\<, \>, \b, \B) are too many, or stand in or beside a repeated group; try -w`)

// A side is a direction from a place in a sequence.
type side int

const (
	left side = iota
	right
)

// cases returns the pairs of neighbours, by side, between which a word anchor matches. It returns nil for anything else.
func cases(re *syntax.Regexp) [][2]Neighbour {
	start, end := [2]Neighbour{NoWordChar, WordChar}, [2]Neighbour{WordChar, NoWordChar}
	switch {
	case re.Name == wordStart:
		return [][2]Neighbour{start}
	case re.Name == wordEnd:
		return [][2]Neighbour{end}
	case re.Op == syntax.OpWordBoundary:
		return [][2]Neighbour{start, end}
	case re.Op == syntax.OpNoWordBoundary:
		return [][2]Neighbour{{WordChar, WordChar}, {NoWordChar, NoWordChar}}
	}
	return nil
}

func hasWordAnchor(re *syntax.Regexp) bool {
	return cases(re) != nil || slices.ContainsFunc(re.Sub, hasWordAnchor)
}

// A sequence is a Branch in the making: its items match one after another.
type sequence struct {
	items      []*syntax.Regexp
	neighbours [2]Neighbour // by side
}

// replace returns a copy with other items in the place of one.
func (s sequence) replace(i int, items ...*syntax.Regexp) sequence {
	s.items = slices.Concat(s.items[:i], items, s.items[i+1:])
	return s
}

// An anchorRemover counts the effort that is spent on one pattern. Once that is too much, it drops every sequence.
type anchorRemover struct{ effort int }

func (a *anchorRemover) exhaustedBy(s sequence) bool {
	a.effort += 1 + len(s.items)
	return a.effort > maxEffort
}

func removeWordAnchors(re *syntax.Regexp) (branches []Branch, err error) {
	var a anchorRemover
	for todo := []sequence{{[]*syntax.Regexp{re}, [2]Neighbour{Anything, Anything}}}; len(todo) > 0; todo = todo[1:] {
		s := todo[0]
		if i := slices.IndexFunc(s.items, hasWordAnchor); i >= 0 && !a.exhaustedBy(s) {
			todo = append(todo, a.rewrite(s, i)...)
		} else if i < 0 {
			body := &syntax.Regexp{Op: syntax.OpConcat, Sub: s.items}
			branches = append(branches, Branch{Before: s.neighbours[left], Body: body.String(), After: s.neighbours[right]})
		}
		if a.effort > maxEffort {
			return nil, errAnchors
		}
	}
	return branches, nil
}

// rewrite returns sequences that together match as s does, in which item i is removed if it is a word anchor, and opened
// if it holds one.
func (a *anchorRemover) rewrite(s sequence, i int) (all []sequence) {
	pairs := cases(s.items[i])
	if pairs == nil {
		for _, items := range open(s.items[i], right) {
			all = append(all, s.replace(i, items...))
		}
		return all
	}
	for _, pair := range pairs {
		for _, rest := range a.demand(s.replace(i), i, right, pair[right]) {
			all = append(all, a.demand(rest, i, left, pair[left])...)
		}
	}
	return all
}

// demand returns sequences that together match as s does, but only with a neighbour on one side of the place before item
// `place`. The items on the other side stay as they are.
func (a *anchorRemover) demand(s sequence, place int, toward side, want Neighbour) (all []sequence) {
	i, beyond := place, place+1
	if toward == left {
		i, beyond = place-1, place-1
	}
	switch {
	case a.exhaustedBy(s):
		return nil
	case i < 0 || i == len(s.items):
		if s.neighbours[toward] &= want; s.neighbours[toward] == 0 {
			return nil
		}
		return []sequence{s}
	case isEmpty(s.items[i]):
		return a.demand(s, beyond, toward, want)
	}
	possible := firstNeighbours(s.items[i], toward)
	switch {
	case possible&^want == 0 && possible&Edge == 0:
		return []sequence{s}
	case possible&want == 0 && possible&Edge == 0:
		return nil
	case charsOf(s.items[i]) != nil:
		class := &syntax.Regexp{Op: syntax.OpCharClass, Rune: only(want, charsOf(s.items[i]))}
		return []sequence{s.replace(i, class)}
	}
	for _, items := range open(s.items[i], toward) {
		samePlace := place
		if toward == left {
			samePlace += len(items) - 1
		}
		all = append(all, a.demand(s.replace(i, items...), samePlace, toward, want)...)
	}
	return all
}

// open returns lists of simpler items, which together match as an alternation, a concatenation or a repeat does. A repeat
// gives up the turn that comes first on the way toward a side.
func open(re *syntax.Regexp, toward side) (lists [][]*syntax.Regexp) {
	switch re.Op {
	case syntax.OpConcat:
		return [][]*syntax.Regexp{re.Sub}
	case syntax.OpAlternate:
		return slices.Collect(slices.Chunk(re.Sub, 1))
	}
	least, most := counts(re)
	if least == 0 {
		lists = append(lists, nil)
	}
	if most == 0 {
		return lists
	}
	turns := []*syntax.Regexp{re.Sub[0], {Op: syntax.OpRepeat, Sub: re.Sub, Min: max(least-1, 0), Max: max(most-1, unbounded)}}
	if toward == left {
		slices.Reverse(turns)
	}
	return append(lists, turns)
}

const unbounded = -1 // as in syntax.Regexp.Max

// counts returns how often a repeat repeats.
func counts(re *syntax.Regexp) (least, most int) {
	switch re.Op {
	case syntax.OpStar:
		return 0, unbounded
	case syntax.OpPlus:
		return 1, unbounded
	case syntax.OpQuest:
		return 0, 1
	}
	return re.Min, re.Max
}

// isEmpty reports whether an item is an anchor, or nothing at all.
func isEmpty(re *syntax.Regexp) bool {
	return cases(re) != nil || re.Op == syntax.OpBeginText || re.Op == syntax.OpEndText || re.Op == syntax.OpEmptyMatch
}

// firstNeighbours returns what the first character of a match can be, on the way toward a side. It has Edge if there may
// be none, since the match is empty.
func firstNeighbours(re *syntax.Regexp, toward side) (possible Neighbour) {
	parts, chars := re.Sub, charsOf(re)
	switch {
	case isEmpty(re):
		return Edge
	case re.Op == syntax.OpLiteral:
		r := inOrder(re.Rune, toward)[0]
		return kindsOf([]rune{r, r})
	case len(parts) == 0:
		return kindsOf(chars)
	case re.Op == syntax.OpAlternate:
		for _, part := range parts {
			possible |= firstNeighbours(part, toward)
		}
		return possible
	case re.Op == syntax.OpConcat:
		possible = Edge
		for parts = inOrder(parts, toward); len(parts) > 0 && possible&Edge != 0; parts = parts[1:] {
			possible = possible&^Edge | firstNeighbours(parts[0], toward)
		}
		return possible
	}
	least, most := counts(re)
	if least == 0 {
		possible = Edge
	}
	if most != 0 {
		possible |= firstNeighbours(parts[0], toward)
	}
	return possible
}

// inOrder returns the elements in the order in which they are met on the way toward a side.
func inOrder[T any](elements []T, toward side) []T {
	if toward == left {
		elements = slices.Clone(elements)
		slices.Reverse(elements)
	}
	return elements
}
