package cli

import (
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/blocksort/blocksort/bzip2"
)

// sizeSyntax matches a number, its fraction if it has one, and a unit. A comma may only group thousands, so that 1,5MB
// is not read as 15MB.
var sizeSyntax = regexp.MustCompile(`^((?:\d*|[1-9]\d{0,2}(?:,\d{3})+)(\.\d+)?) *([a-zA-Z]*)$`)

// ParseBytes reads a size such as 4096 or 1.5MB, rounded down to a whole byte. It uses exact fractions, because in
// floating point 8.2MB would come to 8,199,999 bytes.
func ParseBytes(text string) (n int64, ok bool) {
	fields := sizeSyntax.FindStringSubmatch(text)
	if fields == nil {
		return 0, false
	}
	number, fraction, suffix := fields[1], fields[2], fields[3]
	size, ok := new(big.Rat).SetString(strings.ReplaceAll(number, ",", ""))
	unit, err := humanize.ParseBigBytes("1" + suffix)
	if !ok || err != nil {
		return 0, false
	}
	if fraction != "" && unit.Cmp(big.NewInt(1)) == 0 { // such as 1.000, which may be meant as a thousand
		return 0, false
	}
	whole := new(big.Int).Mul(size.Num(), unit)
	whole.Quo(whole, size.Denom())
	return whole.Int64(), whole.IsInt64()
}

// A Size is a flag's value in bytes, written like 128MiB or 8GB. It is zero until the flag is given.
type Size int64

// Set implements pflag.Value.
func (s *Size) Set(text string) error {
	n, ok := ParseBytes(text)
	if !ok || n == 0 {
		return errors.New("want a size above zero, such as 128MiB or 8GB")
	}
	*s = Size(n)
	return nil
}

// String implements pflag.Value.
func (s *Size) String() string { return fmt.Sprint(int64(*s)) }

// Type implements pflag.Value.
func (*Size) Type() string { return "SIZE" }

// A Part is a flag's value that is written K/N.
type Part bzip2.Part

// Set implements pflag.Value.
func (p *Part) Set(text string) error {
	k, n, _ := strings.Cut(text, "/")
	number, numberErr := strconv.Atoi(k)
	count, countErr := strconv.Atoi(n)
	if numberErr != nil || countErr != nil || number < 1 || number > count {
		return errors.New("want K/N with K from 1 to N, such as 3/8")
	}
	p.Number, p.Count = number, count
	return nil
}

// String implements pflag.Value.
func (p *Part) String() string {
	if p.Count == 0 {
		return ""
	}
	return fmt.Sprintf("%d/%d", p.Number, p.Count)
}

// Type implements pflag.Value.
func (*Part) Type() string { return "K/N" }

// Assign returns the action of a flag that gives a setting one value. Of several such flags the last wins.
func Assign[T any](setting *T, value T) func(string) error {
	return func(text string) error {
		given, err := strconv.ParseBool(text) // "true", unless the user wrote --flag=false
		if given {
			*setting = value
		}
		return err
	}
}

// TidyUsage removes the placeholders that pflag prints in its help after flags that take no value.
func TidyUsage(usage string) string {
	return strings.NewReplacer("[=true|false]", "             ", " count  ", "        ").Replace(usage)
}
