// Package word says which characters make up words. They are those of the GNU C library in a UTF-8 locale: letters, digits
// and the underscore, where the letters include marks that spell a sound, such as the vowel signs of Hindi and Thai.
package word

import (
	"fmt"
	"strings"
	"unicode"
)

// Alphanumerics and Chars go between the brackets of a class, in the syntax of package regexp.
var (
	Alphanumerics = `\pL\p{Nl}\p{Nd}` + Members(unicode.Other_Alphabetic)
	Chars         = Alphanumerics + `_`
)

// IsChar reports whether a character is one of Chars.
func IsChar(r rune) bool {
	return r == '_' || unicode.IsLetter(r) || unicode.In(r, unicode.Nd, unicode.Nl, unicode.Other_Alphabetic)
}

// Members spells out a table for use between the brackets of a class. Package regexp has no names for Unicode's properties.
func Members(table *unicode.RangeTable) string {
	var members strings.Builder
	add := func(low, high, stride uint32) {
		if stride == 1 {
			fmt.Fprintf(&members, `\x{%X}-\x{%X}`, low, high)
			return
		}
		for r := low; r <= high; r += stride {
			fmt.Fprintf(&members, `\x{%X}`, r)
		}
	}
	for _, r := range table.R16 {
		add(uint32(r.Lo), uint32(r.Hi), uint32(r.Stride))
	}
	for _, r := range table.R32 {
		add(r.Lo, r.Hi, r.Stride)
	}
	return members.String()
}
