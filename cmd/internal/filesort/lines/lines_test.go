package lines

import (
	"cmp"
	"math/big"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

var numberSyntax = regexp.MustCompile(`^[ \t\n]*(-?)(\d*)(?:\.(\d*))?`)

func exactValue(text string) *big.Rat {
	parts := numberSyntax.FindStringSubmatch(text)
	value, _ := new(big.Rat).SetString(parts[1] + "0" + parts[2] + "." + parts[3] + "0")
	return value
}

func checkNumbers(t interface{ Fatalf(string, ...any) }, a, b string) {
	want := exactValue(a).Cmp(exactValue(b))
	if got := parseNumber(a).compare(parseNumber(b)); got != want {
		t.Fatalf("%q and %q compare as %d, want %d", a, b, got, want)
	}
	floatA, okA := parseNumber(a).float()
	floatB, okB := parseNumber(b).float()
	if okA && okB && cmp.Compare(floatA, floatB) != want {
		t.Fatalf("%q and %q are the floats %v and %v", a, b, floatA, floatB)
	}
}

func TestNumbersCompareExactly(t *testing.T) {
	checkNumbers(t, "9007199254740992", "9007199254740993")
	rapid.Check(t, func(t *rapid.T) {
		start, end := rapid.StringMatching(` ?-?[019]{0,16}\.?[09]{0,8}`).Draw(t, "start"), rapid.StringMatching(`[-.019e]{0,3}`)
		checkNumbers(t, start+end.Draw(t, "a"), start+end.Draw(t, "b"))
	})
}

func FuzzNumbers(f *testing.F) {
	f.Add("-0.50", " -.5x")
	f.Fuzz(func(t *testing.T, a, b string) {
		if len(a)+len(b) < 1000 {
			checkNumbers(t, a, b)
		}
	})
}

// A key that is accepted must give a part of any line.
func FuzzKey(f *testing.F) {
	f.Add("2.3b,99999999999999999999.1nr", "a  b,c", true)
	f.Fuzz(func(t *testing.T, text, line string, commas bool) {
		if k, err := ParseKey(text); err == nil {
			if part := k.of(line, map[bool]string{true: ","}[commas]); !strings.Contains(line, part) {
				t.Errorf("got %q", part)
			}
		}
	})
}
