package word

import (
	"regexp/syntax"
	"slices"
	"testing"
)

func TestTheClassAndTheFunctionAgree(t *testing.T) {
	class, err := syntax.Parse(`[`+Chars+`]`, syntax.Perl)
	if err != nil {
		t.Fatal(err)
	}
	for r := range slices.Chunk(class.Rune, 2) {
		if low, high := r[0], r[1]; IsChar(low-1) || !IsChar(low) || !IsChar(high) || IsChar(high+1) {
			t.Errorf("the class has the range %U to %U, and IsChar does not", low, high)
		}
	}
}
