package automaton

import (
	"cmp"
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/blocksort/blocksort/internal/search/word"
)

// Patterns says which lines are selected. Package bzip2's Query documents the fields.
type Patterns struct {
	List       []string
	Fixed      bool
	IgnoreCase bool
	WholeWords bool
	WholeLines bool
	Invert     bool
	Terminator byte // of a line
}

// byBytes reports whether each byte of the text is a character. Otherwise the text is UTF-8.
func (p *Patterns) byBytes() bool {
	invalid := func(s string) bool { return !utf8.ValidString(s) }
	return p.Fixed && (!p.IgnoreCase && !p.WholeWords || slices.ContainsFunc(p.List, invalid))
}

// parse returns one expression that matches wherever any of the patterns does.
func (p *Patterns) parse(byBytes bool) (*syntax.Regexp, error) {
	branches := make([]branch, len(p.List))
	for i, pattern := range p.List {
		if p.Fixed {
			branches[i] = fixedBranch(pattern, p.IgnoreCase, byBytes)
			continue
		}
		flags := syntax.Perl
		if p.IgnoreCase {
			flags |= syntax.FoldCase
		}
		parsed, err := syntax.Parse(pattern, flags)
		if err != nil {
			return nil, err
		}
		branches[i] = parsedBranch(parsed.Simplify())
	}
	slices.SortFunc(branches, func(a, b branch) int { return slices.CompareFunc(a.prefix, b.prefix, compareLetters) })
	union := trie(branches, 0)

	start, end := &syntax.Regexp{Op: syntax.OpBeginText}, &syntax.Regexp{Op: syntax.OpEndText}
	switch {
	case p.WholeLines:
		return concat(start, union, end), nil
	case p.WholeWords:
		class := `[^` + word.Chars + `]`
		if byBytes {
			class = `\W`
		}
		separator, err := syntax.Parse(class, syntax.Perl)
		return concat(alternate(start, separator), union, alternate(end, separator)), err
	}
	return union, nil
}

// A letter is one character of a literal.
type letter struct {
	char    rune
	anyCase bool
}

func compareLetters(a, b letter) int {
	if a.char != b.char || a.anyCase == b.anyCase {
		return cmp.Compare(a.char, b.char)
	} else if a.anyCase {
		return 1
	}
	return -1
}

// A branch is one pattern, cut into the literal that it starts with and the rest.
type branch struct {
	prefix []letter
	rest   []*syntax.Regexp // to be concatenated
}

func fixedBranch(text string, ignoreCase, byBytes bool) branch {
	var b branch
	if byBytes {
		for _, char := range []byte(text) {
			b.add(rune(char), ignoreCase && char < utf8.RuneSelf)
		}
		return b
	}
	for _, char := range text {
		b.add(char, ignoreCase)
	}
	return b
}

func parsedBranch(re *syntax.Regexp) branch {
	b := branch{rest: []*syntax.Regexp{re}}
	if re.Op == syntax.OpConcat {
		b.rest = re.Sub
	}
	for ; len(b.rest) > 0 && b.rest[0].Op == syntax.OpLiteral; b.rest = b.rest[1:] {
		for _, char := range b.rest[0].Rune {
			b.add(char, b.rest[0].Flags&syntax.FoldCase != 0)
		}
	}
	return b
}

func (b *branch) add(char rune, anyCase bool) {
	anyCase = anyCase && unicode.SimpleFold(char) != char
	if anyCase {
		char = slices.Min(casesOf(char))
	}
	b.prefix = append(b.prefix, letter{char, anyCase})
}

// casesOf returns a character in all its cases.
func casesOf(char rune) []rune {
	cases := []rune{char}
	for other := unicode.SimpleFold(char); other != char; other = unicode.SimpleFold(other) {
		cases = append(cases, other)
	}
	return cases
}

// trie joins sorted branches, without the first `shared` letters, which they all have in common. Letters that several
// branches start with appear once, so a match of one of ten thousand words has only a few ways to go on at any byte.
func trie(branches []branch, shared int) *syntax.Regexp {
	var choices []*syntax.Regexp
	for len(branches) > 0 {
		first := branches[0].prefix
		if len(first) == shared {
			choices = append(choices, concat(branches[0].rest...))
			branches = branches[1:]
			continue
		}
		count := 1
		for count < len(branches) && branches[count].prefix[shared] == first[shared] {
			count++
		}
		// In sorted order, what the first and the last have in common, all have.
		end, last := shared, branches[count-1].prefix
		for end < min(len(first), len(last)) && first[end] == last[end] {
			end++
		}
		choices = append(choices, concat(append(literals(first[shared:end]), trie(branches[:count], end))...))
		branches = branches[count:]
	}
	return alternate(choices...)
}

// literals returns the expressions that, concatenated, match some letters.
func literals(letters []letter) (parts []*syntax.Regexp) {
	for i, l := range letters {
		if i == 0 || l.anyCase != letters[i-1].anyCase {
			parts = append(parts, &syntax.Regexp{Op: syntax.OpLiteral})
		}
		part := parts[len(parts)-1]
		part.Rune = append(part.Rune, l.char)
		if l.anyCase {
			part.Flags = syntax.FoldCase
		}
	}
	return parts
}

func concat(parts ...*syntax.Regexp) *syntax.Regexp {
	return &syntax.Regexp{Op: syntax.OpConcat, Sub: parts}
}

func alternate(choices ...*syntax.Regexp) *syntax.Regexp {
	if len(choices) == 1 {
		return choices[0]
	}
	return &syntax.Regexp{Op: syntax.OpAlternate, Sub: choices}
}

// requiredLiteral returns the longest string that it can find in every match of an expression, or nothing.
func requiredLiteral(re *syntax.Regexp, byBytes bool) (longest []byte) {
	switch re.Op {
	case syntax.OpLiteral:
		// U+FFFD also matches any byte that is not UTF-8.
		if re.Flags&syntax.FoldCase != 0 || slices.Contains(re.Rune, utf8.RuneError) {
			return nil
		}
		if !byBytes {
			return []byte(string(re.Rune))
		}
		for _, char := range re.Rune {
			longest = append(longest, byte(char))
		}
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		for _, part := range re.Sub {
			if literal := requiredLiteral(part, byBytes); len(literal) > len(longest) {
				longest = literal
			}
		}
	}
	return longest
}
