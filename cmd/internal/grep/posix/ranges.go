package posix

import (
	"regexp/syntax"
	"sync"
	"unicode"
)

// A set of characters is a sorted list of ranges, each as its lowest and its highest member, as in syntax.Regexp.Rune.

// charsOf returns the characters of a class or a dot, and nil for anything else.
func charsOf(re *syntax.Regexp) []rune {
	switch re.Op {
	case syntax.OpCharClass:
		return re.Rune
	case syntax.OpAnyChar:
		return []rune{0, unicode.MaxRune}
	case syntax.OpAnyCharNotNL:
		return []rune{0, '\n' - 1, '\n' + 1, unicode.MaxRune}
	}
	return nil
}

var charsByKind = sync.OnceValue(func() map[Neighbour][]rune {
	chars := map[Neighbour][]rune{}
	for _, kind := range []Neighbour{WordChar, OtherChar} {
		class, _ := syntax.Parse(kind.class(), syntax.Perl)
		chars[kind] = class.Rune
	}
	return chars
})

// only returns those of some characters that are of one kind: WordChar, or OtherChar with or without Edge.
func only(kind Neighbour, chars []rune) (common []rune) {
	for others := charsByKind()[kind&^Edge]; len(chars) > 0 && len(others) > 0; {
		if low, high := max(chars[0], others[0]), min(chars[1], others[1]); low <= high {
			common = append(common, low, high)
		}
		if chars[1] < others[1] {
			chars = chars[2:]
		} else {
			others = others[2:]
		}
	}
	return common
}

// kindsOf returns which kinds of character a set has.
func kindsOf(chars []rune) (kinds Neighbour) {
	for kind := range charsByKind() {
		if len(only(kind, chars)) > 0 {
			kinds |= kind
		}
	}
	return kinds
}
