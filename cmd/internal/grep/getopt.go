package grep

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/spf13/pflag"
)

// Package pflag holds the flags and their help, but does not read a command line quite as GNU grep does. It drops the "="
// of -e=x, and knows neither -5 nor abbreviations such as --inv.

// synonyms are further long names of flags.
var synonyms = map[string]string{"colour": "color", "silent": "quiet", "fixed-regexp": "fixed-strings"}

// getopt sets the flags among some words, and returns the others.
func getopt(set *pflag.FlagSet, words []string) (operands []string, err error) {
	p := flagParser{set, words}
	for len(p.words) > 0 && err == nil {
		word := p.takeWord()
		switch {
		case word == "--":
			return append(operands, p.words...), nil
		case strings.HasPrefix(word, "--"):
			err = p.long(word[len("--"):])
		case strings.HasPrefix(word, "-") && word != "-":
			err = p.bundle(word[len("-"):])
		default:
			operands = append(operands, word)
		}
	}
	return operands, err
}

type flagParser struct {
	set   *pflag.FlagSet
	words []string // that have not been read
}

func (p *flagParser) takeWord() (word string) {
	word, p.words = p.words[0], p.words[1:]
	return word
}

func (p *flagParser) long(text string) error {
	name, value, hasValue := strings.Cut(text, "=")
	flag, err := p.lookUp(name)
	switch {
	case err != nil:
		return err
	case hasValue && flag.NoOptDefVal == "true":
		return fmt.Errorf("--%s takes no value", flag.Name)
	case hasValue:
		return p.set.Set(flag.Name, value)
	case flag.NoOptDefVal != "":
		return p.set.Set(flag.Name, flag.NoOptDefVal)
	}
	return p.setToNextWord(flag)
}

// lookUp returns the flag that has a long name, or else the only one whose name starts so.
func (p *flagParser) lookUp(name string) (*pflag.Flag, error) {
	if flag := p.set.Lookup(cmp.Or(synonyms[name], name)); flag != nil {
		return flag, nil
	}
	var names []string
	p.set.VisitAll(func(flag *pflag.Flag) {
		if strings.HasPrefix(flag.Name, name) {
			names = append(names, flag.Name)
		}
	})
	switch len(names) {
	case 0:
		return nil, fmt.Errorf("unknown flag: --%s", name)
	case 1:
		return p.set.Lookup(names[0]), nil
	}
	return nil, fmt.Errorf("--%s could be any of --%s", name, strings.Join(names, ", --"))
}

// bundle reads short flags such as "inA3". Digits that are no flag's value are lines of context.
func (p *flagParser) bundle(letters string) (err error) {
	for letters != "" && err == nil {
		if rest := strings.TrimLeft(letters, "0123456789"); rest != letters {
			err = p.set.Set("context", strings.TrimSuffix(letters, rest))
			letters = rest
			continue
		}
		flag := p.set.ShorthandLookup(letters[:1])
		switch {
		case flag == nil:
			letter, _ := utf8.DecodeRuneInString(letters)
			return fmt.Errorf("unknown flag: -%c", letter)
		case flag.NoOptDefVal != "":
			err = p.set.Set(flag.Name, flag.NoOptDefVal)
			letters = letters[1:]
		case len(letters) > 1:
			return p.set.Set(flag.Name, letters[1:])
		default:
			return p.setToNextWord(flag)
		}
	}
	return err
}

func (p *flagParser) setToNextWord(flag *pflag.Flag) error {
	if len(p.words) == 0 {
		return fmt.Errorf("--%s needs a value", flag.Name)
	}
	return p.set.Set(flag.Name, p.takeWord())
}
