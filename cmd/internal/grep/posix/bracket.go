package posix

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/blocksort/blocksort/internal/search/word"
)

// As in the GNU C library, the spaces at which a line must not break do not count as spaces.
const (
	blanks = `\t \x{1680}\x{2000}-\x{2006}\x{2008}-\x{200A}\x{205F}\x{3000}`
	spaces = blanks + `\n\v\f\r\x{2028}\x{2029}`
	graphs = `\pL\pM\pN\pP\pS\p{Cf}\p{Co}\x{A0}\x{2007}\x{202F}`
)

// classes has the members of each class, as the GNU C library defines them. Digits other than ASCII's count as letters there,
// and a digraph such as U+01C5 is both upper and lower case.
var classes = sync.OnceValue(func() map[string]string {
	return map[string]string{
		"digit": `0-9`, "xdigit": `0-9A-Fa-f`, "alnum": word.Alphanumerics, "alpha": without(word.Alphanumerics, `0-9`),
		"upper": `\p{Lu}\p{Lt}` + word.Members(unicode.Other_Uppercase),
		"lower": `\p{Ll}\x{1C5}\x{1C8}\x{1CB}\x{1F2}` + word.Members(unicode.Other_Lowercase),
		"blank": blanks, "space": spaces, "cntrl": `\p{Cc}\x{2028}\x{2029}`,
		"graph": graphs, "print": graphs + `\p{Zs}`, "punct": without(graphs, word.Alphanumerics),
	}
})

// without returns the members of one class that are not in another.
func without(members, others string) string { return complement(complement(members) + others) }

func complement(members string) string {
	class, _ := syntax.Parse(`[^`+members+`]`, syntax.Perl)
	var ranges strings.Builder
	for r := range slices.Chunk(class.Rune, 2) {
		ranges.WriteString(charRange(r[0], r[1]))
	}
	return ranges.String()
}

func charRange(low, high rune) string { return fmt.Sprintf(`\x{%X}-\x{%X}`, low, high) }

var errOpenBracket = errors.New("it has an unmatched [")

// bareClass matches the rest of a common mistake, which grep refuses too.
var bareClass = regexp.MustCompile(`^:[a-z]+:\]`)

// bracket takes what follows a "[". A backslash is an ordinary character there, and so is a "]" that comes first.
func (t *translator) bracket() (string, error) {
	var out strings.Builder
	out.WriteString("[")
	if t.take("^") {
		out.WriteString("^")
	}
	if name := bareClass.FindString(t.rest); name != "" {
		return "", fmt.Errorf("a class is written [[%s], not [%[1]s", name)
	}
	for first := true; first || !t.take("]"); first = false {
		if !first && t.atRangeDash() {
			return "", errors.New("a range in brackets must start with one character")
		}
		member, err := t.member()
		if err != nil {
			return "", err
		}
		out.WriteString(member)
	}
	return out.String() + "]", nil
}

// atRangeDash reports whether a "-" comes next that is not the last thing in the brackets.
func (t *translator) atRangeDash() bool {
	return strings.HasPrefix(t.rest, "-") && !strings.HasPrefix(t.rest, "-]")
}

// member takes a class, a range or a character.
func (t *translator) member() (string, error) {
	if t.take("[:") {
		name, err := t.takeUpTo(":]")
		if err == nil && classes()[name] == "" {
			err = fmt.Errorf("there is no class [:%s:]", name)
		}
		return classes()[name], err
	}
	low, err := t.character()
	high := low
	if err == nil && t.atRangeDash() {
		t.take("-")
		high, err = t.character()
	}
	if err == nil && low > high {
		err = fmt.Errorf("the range %c-%c runs backwards", low, high)
	}
	return charRange(low, high), err
}

// character takes one, which may be written [.c.] or [=c=].
func (t *translator) character() (rune, error) {
	switch {
	case t.rest == "":
		return 0, errOpenBracket
	case t.take("[:"):
		return 0, errors.New("a range in brackets must end with one character")
	case t.take("[."):
		return t.characterUpTo(".]")
	case t.take("[="):
		return t.characterUpTo("=]")
	}
	return t.takeRune(), nil
}

func (t *translator) characterUpTo(closer string) (rune, error) {
	text, err := t.takeUpTo(closer)
	if err == nil && utf8.RuneCountInString(text) != 1 {
		err = fmt.Errorf("[%c%s%s is not supported: it must hold one character", closer[0], text, closer)
	}
	r, _ := utf8.DecodeRuneInString(text)
	return r, err
}

func (t *translator) takeUpTo(closer string) (string, error) {
	text, rest, found := strings.Cut(t.rest, closer)
	if !found {
		return "", errOpenBracket
	}
	t.rest = rest
	return text, nil
}
