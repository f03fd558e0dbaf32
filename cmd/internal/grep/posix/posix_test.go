package posix

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func matches(t rapid.TB, branches []Branch, line string) bool {
	t.Helper()
	return slices.ContainsFunc(branches, func(b Branch) bool {
		re, err := regexp.Compile(b.String())
		if err != nil {
			t.Fatal(err)
		}
		return re.MatchString(line)
	})
}

func TestMeanings(t *testing.T) {
	for _, c := range []struct {
		syntax           Syntax
		pattern, yes, no string
	}{
		{Basic, `a+b?(c|d){1}`, "a+b?(c|d){1}", "abc"},
		{Basic, `^a\+b\?\(c\|d\)\{2\}$`, "aacd", "aac"},
		{Basic, `*a`, "*a", "a"}, {Basic, `^*a`, "*a", "a"}, {Basic, `\(*a\)`, "*a", "a"}, {Basic, `x\|\+a`, "+a", "a"},
		{Basic, `a^b$c`, "a^b$c", "abc"}, {Basic, `\(^a$\)\|^b$`, "a", "ab"},
		{Basic, `^a\{,2\}$`, "", "aaa"}, {Basic, `^a\{02,\}$`, "aaa", "a"}, {Basic, `\d\.`, "d.", "1."},
		{Extended, `^a+?$`, "", "b"}, {Extended, `^a{2}{3}$`, "aaaaaa", "aaa"}, {Extended, `*a`, "a", "*"},
		{Extended, `{"a":{}}`, `{"a":{}}`, `"a":`}, {Extended, `a{1`, "a{1", "a"}, {Extended, `a)`, "a)", "a"},
		{Extended, `^(|a)$`, "", "b"}, {Extended, `a.b`, "a\nb", "ab"},
		{Basic, `[]a]`, "]", "b"}, {Basic, `[^]a]`, "b", "]"}, {Basic, `[\w]`, `\`, "a"}, {Basic, `[a-]`, "-", "b"},
		{Basic, `[--/]`, ".", "a"}, {Basic, `[[.-.][=a=]]`, "a", "="}, {Basic, `[[a]`, "[", "]"},
		{Basic, `[[:upper:]]`, "É", "é"}, {Basic, `[[:space:]]`, "\v", "\u00a0"}, {Basic, `[[:punct:]]`, "$", "é"}, {Basic, `\w`, "ж", "-"},
		{Basic, `\<über\>`, "so über", "darüber"}, {Basic, `caf\>`, "caf.", "café"}, {Basic, `\<.x`, " ax", "a x"},
	} {
		branches, err := c.syntax.Translate(c.pattern)
		if err != nil || !matches(t, branches, c.yes) || matches(t, branches, c.no) {
			t.Errorf("%s gave %v, %v; it must match %q and not %q", c.pattern, branches, err, c.yes, c.no)
		}
	}
}

func TestMessages(t *testing.T) {
	for pattern, words := range map[string]string{
		`\(a\)\1`: `back-references such as \1`, `a\`: "ends with a backslash", `\(a`: `unmatched \(`, `a\)`: `unmatched \)`,
		`[a`: "unmatched [", `[]`: "unmatched [", `[[:alpha:`: "unmatched [", `[[:word:]]`: "no class [:word:]",
		`[:digit:]`: "[[:digit:]]", `[z-a]`: "backwards", `[a-c-e]`: "must start", `[a-[:digit:]]`: "must end", `[[.space.]]`: "one character",
		`a\{x\}`: "must start a repeat", `a\{3,2\}`: "larger count first", `a\{1001\}`: "1000", `\(a\{100\}\)\{100\}`: "1000",
		`a\{99999999999999999999\}`: "1000", "\xff.": "UTF-8", strings.Repeat(`\(`, 2000): "within each other",
		`\(\<a \)*`: "word anchors", strings.Repeat(`.*\b`, 100): "word anchors",
	} {
		if _, err := Basic.Translate(pattern); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("%.30s gave %v, want %q", pattern, err, words)
		}
	}
}

// ends is the reference for word anchors. It returns the places in a line at which a match can end, if it starts at one of
// some others.
func ends(re *syntax.Regexp, line []rune, starts []int) (all []int) {
	isWord := func(i int) bool {
		return i >= 0 && i < len(line) && KindOf(line[i]) == WordChar
	}
	switch {
	case re.Name != "" || len(re.Sub) == 0:
		for _, i := range starts {
			anchors := map[string]bool{
				`\A`: i == 0, `(?-m:$)`: i == len(line), `\b`: isWord(i-1) != isWord(i), `\B`: isWord(i-1) == isWord(i),
				escapes['<']: !isWord(i-1) && isWord(i), escapes['>']: isWord(i-1) && !isWord(i),
			}
			if holds, isAnchor := anchors[re.String()]; holds {
				all = append(all, i)
			} else if !isAnchor {
				if match := regexp.MustCompile(`^(?:` + re.String() + `)`).FindStringIndex(string(line[i:])); match != nil {
					all = append(all, i+utf8.RuneCountInString(string(line[i:])[:match[1]]))
				}
			}
		}
	case re.Op == syntax.OpConcat:
		all = starts
		for _, sub := range re.Sub {
			all = ends(sub, line, all)
		}
	case re.Op == syntax.OpAlternate:
		for _, sub := range re.Sub {
			all = append(all, ends(sub, line, starts)...)
		}
	default:
		least, most := counts(re)
		for turns := 0; turns <= least+len(line) && (turns <= most || most == unbounded); turns++ {
			if turns >= least {
				all = append(all, starts...)
			}
			starts = ends(re.Sub[0], line, starts)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(all)))
}

// checkTranslation holds the branches of any pattern that is accepted against the pattern with its word anchors.
func checkTranslation(t rapid.TB, s Syntax, pattern, line string) {
	t.Helper()
	if !utf8.ValidString(pattern) {
		return
	}
	translated, syntaxErr := (&translator{syntax: s, rest: pattern}).alternatives()
	tree, parseErr := syntax.Parse(translated, syntax.Perl)
	if bad, ok := parseErr.(*syntax.Error); ok && syntaxErr == nil && bad.Code != syntax.ErrInvalidRepeatSize {
		t.Fatalf("%q became %q: %v", pattern, translated, bad)
	}
	branches, err := s.Translate(pattern)
	if err != nil {
		return
	}
	chars, everywhere := []rune(line), []int{0}
	for i := range chars {
		everywhere = append(everywhere, i+1)
	}
	want := len(ends(tree, chars, everywhere)) > 0
	if s.IsLiteral(pattern) && want != strings.Contains(string(chars), pattern) || matches(t, branches, line) != want {
		t.Fatalf("%q on %q: want %v of %.200v", pattern, line, want, branches)
	}
}

func TestWordAnchorsKeepTheirMeaning(t *testing.T) {
	anchor := rapid.SampledFrom([]string{`\<`, `\>`, `\b`, `\B`, `^`, `$`})
	atom := rapid.SampledFrom([]string{"a", "é", "-", ".", "[a-]", "a*", ".?", "-+", "[a-]{2}", "(a|-)*", "(a-|-)+", `(\<a|-)?`, `(a\>|)`, "|"})
	rapid.Check(t, func(t *rapid.T) {
		pattern := strings.Join(rapid.SliceOfN(rapid.OneOf(anchor, atom), 1, 5).Draw(t, "pattern"), "")
		if _, err := Extended.Translate(pattern); err != nil {
			t.Fatal(err)
		}
		for _, line := range rapid.SliceOfN(rapid.StringOfN(rapid.RuneFrom([]rune("aé-")), 0, 5, -1), 4, 4).Draw(t, "lines") {
			checkTranslation(t, Extended, pattern, line)
		}
	})
}

func FuzzTranslate(f *testing.F) {
	f.Add(false, `^\(a*\|[]b-d[:digit:]]\)\{1,2\}\>`, "ab1 c")
	f.Add(true, `\<(a|\w+)?\b{,2}.\B[^[.a.]]$`, "é a-b")
	f.Fuzz(func(t *testing.T, extended bool, pattern, line string) {
		if len(pattern) <= 60 && len(line) <= 8 { // the reference is slow
			checkTranslation(t, Syntax(extended), pattern, line)
		}
	})
}
