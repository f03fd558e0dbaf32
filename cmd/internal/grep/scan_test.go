package grep

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/blocksort/blocksort/cmd/internal/grep/posix"
)

func scanFor(t rapid.TB, pattern string) *scan {
	f, err := newRegexpFinder([]posix.Branch{{Before: posix.Anything, Body: pattern, After: posix.Anything}}, false)
	if err != nil {
		t.Fatal(err)
	}
	return newScan(f)
}

// The neighbours of matches are held against GNU grep, in the tests of cmd/blocksort.
func TestScansFindWhatRegexpFinds(t *testing.T) {
	atom := rapid.SampledFrom([]string{
		"a", "b", "é", " ", ".", "|", "|", "^", "$", `\b`, `\B`, "(?i:A)", "a*", "b?", ".*", "[ab]+", "(ab|a)*", "(..)*z", "(.*z)?", ".*?", "a+?", "b??",
	})
	lines := rapid.SliceOfN(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "a", "b", "z", " ", "é", "\xff", "\xe4\xb8"}), 0, 20), 20, 20)
	rapid.Check(t, func(t *rapid.T) {
		pattern := strings.Join(rapid.SliceOfN(atom, 1, 6).Draw(t, "pattern"), "")
		s, re := scanFor(t, pattern), regexp.MustCompile(pattern)
		if !s.lazy {
			re.Longest()
		}
		for _, chars := range lines.Draw(t, "lines") {
			line := []byte(strings.Join(chars, ""))
			var got, want []match
			s.run(line, func(start, end int) { got = append(got, match{start, end}) })
			for _, m := range re.FindAllIndex(line, -1) {
				want = append(want, match{m[0], m[1]})
			}
			if want = slices.DeleteFunc(want, match.isEmpty); !slices.Equal(got, want) {
				t.Fatalf("in %q: got %v, want %v", line, got, want)
			}
		}
	})
}

// Before each match, a thread of these patterns starts that fails only at the end of the line.
func TestAllMatchesOfALineTakeLinearTime(t *testing.T) {
	for _, pattern := range []string{`a|a.*z`, `a|b.*z`, `a(...)*z|a`, `a.*?z|a`} {
		visitsFor := func(matches int) uint64 {
			s, found := scanFor(t, pattern), 0
			s.run(bytes.Repeat([]byte("ba"), matches), func(int, int) { found++ })
			if found != matches {
				t.Errorf("%s: found %d matches, want %d", pattern, found, matches)
			}
			return s.visit
		}
		if short, long := visitsFor(300), visitsFor(3000); long > 11*short {
			t.Errorf("%s: a line took %d visits, and one of ten times its length %d", pattern, short, long)
		}
	}
}
