package word

import (
	"regexp"
	"testing"
	"unicode"
)

func TestTheClassAndTheFunctionAgree(t *testing.T) {
	class := regexp.MustCompile(`[` + Chars + `]`)
	for r := range rune(unicode.MaxRune + 1) {
		if inClass := class.MatchString(string(r)); inClass != IsChar(r) {
			t.Fatalf("%U: the class says %v, and IsChar does not", r, inClass)
		}
	}
}
