// Package posix translates the regular expressions of GNU grep, basic and extended, into the syntax of package regexp.
//
// The result matches what grep's would in a UTF-8 locale: a character is a code point, a range runs by code points, and
// classes such as \w and [:alpha:] are Unicode's.
package posix

import (
	"errors"
	"regexp/syntax"
	"strings"
	"unicode/utf8"

	"github.com/blocksort/blocksort/internal/search/word"
)

// A Syntax is one of grep's two.
type Syntax bool

// The syntaxes.
const (
	Basic    Syntax = false
	Extended Syntax = true
)

// IsLiteral reports whether a pattern has no character with a special meaning, and so matches only itself.
func (s Syntax) IsLiteral(pattern string) bool {
	return !strings.ContainsAny(pattern, `\.[*^$`) && (s == Basic || !strings.ContainsAny(pattern, `+?{|()`))
}

var errTooBig = errors.New("it is too big: repeats, with those around them, may count to 1000 at most")

// Translate returns branches of which one matches wherever the pattern does. Only a pattern with one of the word anchors
// \<, \>, \b and \B has other than one branch, or any condition on its neighbours.
func (s Syntax) Translate(pattern string) ([]Branch, error) {
	if !utf8.ValidString(pattern) {
		return nil, errors.New("it is not valid UTF-8, which only a fixed string may be")
	}
	t := translator{syntax: s, rest: pattern}
	translated, err := t.alternatives()
	if err != nil {
		return nil, err
	}
	tree, err := syntax.Parse(translated, syntax.Perl)
	switch {
	case err != nil: // the syntax is right, so it is over one of the limits of package regexp
		return nil, errTooBig
	case !hasWordAnchor(tree):
		return []Branch{{Before: Anything, Body: translated, After: Anything}}, nil
	}
	return removeWordAnchors(tree)
}

// A Neighbour is a set of the things that can be next to a place in a line.
type Neighbour uint8

// The neighbours.
const (
	Edge     Neighbour = 1 << iota // the line's start or end
	WordChar                       // a letter, a digit or an underscore
	OtherChar

	NoWordChar = Edge | OtherChar
	Anything   = Edge | WordChar | OtherChar
)

// KindOf returns WordChar or OtherChar.
func KindOf(r rune) Neighbour {
	if word.IsChar(r) {
		return WordChar
	}
	return OtherChar
}

// class returns an expression that matches one character of the set.
func (n Neighbour) class() string {
	switch n &^ Edge {
	case WordChar:
		return `[` + word.Chars + `]`
	case OtherChar:
		return `[^` + word.Chars + `]`
	case WordChar | OtherChar:
		return `(?s:.)`
	}
	return `[^\x00-\x{10FFFF}]`
}

// orEdge is like class, but also matches an anchor, ^ or $, if the set has the edge.
func (n Neighbour) orEdge(anchor string) string {
	switch {
	case n == Edge:
		return anchor
	case n&Edge == 0:
		return n.class()
	}
	return `(?:` + anchor + `|` + n.class() + `)`
}

// A Branch matches where its Body does, if the characters before and after that match are of the right kind.
type Branch struct {
	Before Neighbour
	Body   string // in the syntax of package regexp
	After  Neighbour
}

// HasConditions reports whether the neighbours matter.
func (b Branch) HasConditions() bool { return b.Before&b.After != Anything }

// String returns an expression that matches the same lines as the Branch. Its matches include the neighbours that matter.
func (b Branch) String() string {
	expression := `(?:` + b.Body + `)`
	if b.Before != Anything {
		expression = b.Before.orEdge(`^`) + expression
	}
	if b.After != Anything {
		expression += b.After.orEdge(`$`)
	}
	return expression
}
