package lines

import (
	"cmp"
	"math"
	"strings"
)

// A number is what -n reads at the start of a key. It may have any number of digits.
type number struct {
	// digits has no zeros before the whole part or after the fraction, and a point only if there is a fraction. So two
	// whose whole parts are equally long compare as strings. Zero has no digits.
	digits   string
	wholeLen int
	negative bool
}

// parseNumber reads blanks, a minus sign, digits, a point and more digits, all of which may be missing.
func parseNumber(text string) number {
	text, negative := strings.CutPrefix(skipBlanks(text), "-")
	for text != "" && text[0] == '0' {
		text = text[1:]
	}
	wholeLen := 0
	for wholeLen < len(text) && isDigit(text[wholeLen]) {
		wholeLen++
	}
	end := wholeLen
	if end < len(text) && text[end] == '.' {
		for i := wholeLen + 1; i < len(text) && isDigit(text[i]); i++ {
			if text[i] != '0' {
				end = i + 1
			}
		}
	}
	return number{text[:end], wholeLen, negative && end > 0}
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// scale orders numbers by their sign and the length of their whole part.
func (n number) scale() int {
	if n.negative {
		return -1 - n.wholeLen
	}
	return n.wholeLen
}

func (n number) compare(other number) int {
	byDigits := strings.Compare(n.digits, other.digits)
	if n.negative {
		byDigits = -byDigits
	}
	return cmp.Or(cmp.Compare(n.scale(), other.scale()), byDigits)
}

// float returns the nearest float64, unless the number has so many digits that another might have the same.
func (n number) float() (value float64, ok bool) {
	const safeDigits = 15
	fractionLen := max(0, len(n.digits)-n.wholeLen-1)
	if n.wholeLen+fractionLen > safeDigits {
		return 0, false
	}
	var whole int64
	for i := range len(n.digits) {
		if i != n.wholeLen {
			whole = 10*whole + int64(n.digits[i]-'0')
		}
	}
	if n.negative {
		whole = -whole
	}
	return float64(whole) / math.Pow10(fractionLen), true // both are exact, so the quotient is rounded once
}
