package posix

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

const (
	maxDepth = 1000 // of groups, as in package regexp
	maxCount = 1000 // of a repeat, likewise
)

// escapes has what follows a backslash and means the same in both syntaxes. Package regexp has no \< and \>, so groups
// with names stand for them until removeWordAnchors.
var escapes = map[rune]string{
	'w': WordChar.class(), 'W': OtherChar.class(), 's': `[` + spaces + `]`, 'S': `[^` + spaces + `]`,
	'`': `^`, '\'': `$`, 'b': `\b`, 'B': `\B`, '<': `(?P<` + wordStart + `>)`, '>': `(?P<` + wordEnd + `>)`,
}

// A translator is a parser by recursive descent. Each method takes one construct from the pattern, and returns its
// translation.
type translator struct {
	syntax Syntax
	rest   string // of the pattern
	depth  int    // how many groups are open
}

// spell returns how the syntax writes one of the operators ( ) | + ? { }.
func (t *translator) spell(operator string) string {
	if t.syntax == Basic {
		return `\` + operator
	}
	return operator
}

// take consumes a prefix, if it is there.
func (t *translator) take(prefix string) (found bool) {
	t.rest, found = strings.CutPrefix(t.rest, prefix)
	return found
}

func (t *translator) takeRune() rune {
	r, size := utf8.DecodeRuneInString(t.rest)
	t.rest = t.rest[size:]
	return r
}

func (t *translator) alternatives() (string, error) {
	var all []string
	for more := true; more; more = t.take(t.spell("|")) {
		one, err := t.sequence()
		if err != nil {
			return "", err
		}
		all = append(all, one)
	}
	return strings.Join(all, "|"), nil
}

func (t *translator) atEndOfSequence() bool {
	return t.rest == "" || strings.HasPrefix(t.rest, t.spell("|")) || t.depth > 0 && strings.HasPrefix(t.rest, t.spell(")"))
}

// sequence takes atoms and their repeats. A repeat with no atom before it is ordinary text in the basic syntax, where an
// anchor does not count as an atom. In the extended one it repeats nothing.
func (t *translator) sequence() (string, error) {
	var out strings.Builder
	if t.syntax == Extended {
		if _, err := t.repeats(""); err != nil {
			return "", err
		}
	}
	for !t.atEndOfSequence() {
		atom, err := t.atom(out.Len() == 0)
		if err == nil && (t.syntax == Extended || !isAnchor(atom)) {
			atom, err = t.repeats(atom)
		}
		if err != nil {
			return "", err
		}
		out.WriteString(atom)
	}
	return out.String(), nil
}

func isAnchor(atom string) bool {
	switch atom {
	case `^`, `$`, `\b`, `\B`, escapes['<'], escapes['>']:
		return true
	}
	return false
}

func (t *translator) atom(isFirst bool) (string, error) {
	switch {
	case t.take(t.spell("(")):
		return t.group()
	case t.syntax == Basic && t.take(`\)`):
		return "", errors.New(`it has an unmatched \)`)
	case t.take(`\`):
		return t.escape()
	case t.take("["):
		return t.bracket()
	case t.take("."):
		return `(?s:.)`, nil // under -z a line can hold a newline
	}
	r := t.takeRune()
	if r == '^' && (t.syntax == Extended || isFirst) || r == '$' && (t.syntax == Extended || t.atEndOfSequence()) {
		return string(r), nil
	}
	return regexp.QuoteMeta(string(r)), nil
}

func (t *translator) group() (string, error) {
	if t.depth++; t.depth > maxDepth {
		return "", fmt.Errorf("it has more than %d groups within each other", maxDepth)
	}
	inside, err := t.alternatives()
	if err == nil && !t.take(t.spell(")")) {
		err = fmt.Errorf("it has an unmatched %s", t.spell("("))
	}
	t.depth--
	return `(?:` + inside + `)`, err
}

func (t *translator) escape() (string, error) {
	if t.rest == "" {
		return "", errors.New("it ends with a backslash")
	}
	r := t.takeRune()
	if '1' <= r && r <= '9' {
		return "", fmt.Errorf(`back-references such as \%c are not supported`, r)
	}
	return cmp.Or(escapes[r], regexp.QuoteMeta(string(r))), nil
}

// repeats takes any number of repeats of an atom. They nest, where package regexp would refuse a** and take a*? as lazy.
func (t *translator) repeats(atom string) (string, error) {
	var closers strings.Builder
	for count := 0; ; count++ {
		repeat, err := t.repeat()
		if repeat == "" {
			return strings.Repeat(`(?:`, count) + atom + closers.String(), err
		}
		closers.WriteString(`)` + repeat)
	}
}

// repeat returns "" if none comes next.
func (t *translator) repeat() (string, error) {
	switch {
	case t.take("*"):
		return "*", nil
	case t.take(t.spell("+")):
		return "+", nil
	case t.take(t.spell("?")):
		return "?", nil
	case strings.HasPrefix(t.rest, t.spell("{")):
		return t.interval()
	}
	return "", nil
}

var intervals = map[Syntax]*regexp.Regexp{
	Basic:    regexp.MustCompile(`^\\\{(\d*)(,?)(\d*)\\\}`),
	Extended: regexp.MustCompile(`^\{(\d*)(,?)(\d*)\}`),
}

// interval takes a repeat such as {2,5}. In the extended syntax, a brace that starts none is ordinary text.
func (t *translator) interval() (string, error) {
	fields := intervals[t.syntax].FindStringSubmatch(t.rest)
	if fields == nil || fields[1]+fields[2] == "" {
		if t.syntax == Extended {
			return "", nil
		}
		return "", errors.New(`\{ must start a repeat such as \{2,5\}`)
	}
	t.take(fields[0])
	least, _ := strconv.Atoi(fields[1]) // 0 if it is missing, and the largest int if it is too large
	most, _ := strconv.Atoi(fields[3])
	switch {
	case max(least, most) > maxCount:
		return "", errTooBig
	case fields[3] == "":
		return fmt.Sprintf("{%d%s}", least, fields[2]), nil
	case least > most:
		return "", fmt.Errorf("the repeat %s has its larger count first", fields[0])
	}
	return fmt.Sprintf("{%d,%d}", least, most), nil
}
