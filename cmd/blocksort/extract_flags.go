package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/blocksort/blocksort/cmd/internal/cli"
)

// A byteCount is like a cli.Size, but may be zero.
type byteCount int64

func (b *byteCount) Set(text string) error {
	n, ok := cli.ParseBytes(text)
	if !ok {
		return errors.New("want a number of bytes, such as 0, 4096, 1.5MB or 10GiB")
	}
	*b = byteCount(n)
	return nil
}

func (b *byteCount) String() string { return fmt.Sprint(int64(*b)) }

func (*byteCount) Type() string { return "SIZE" }

// A delimiterFlag is text with backslash escapes, since a shell cannot pass a NUL and makes a newline awkward.
type delimiterFlag string

func (d *delimiterFlag) Set(text string) error {
	var delimiter []byte
	for text != "" {
		next, rest, err := cutByte(text)
		if err != nil {
			return errors.New(`a backslash must start one of \n, \r, \t, \0, \xHH and \\`)
		}
		delimiter, text = append(delimiter, next), rest
	}
	if len(delimiter) == 0 {
		return errors.New("want some text, such as '</page>'")
	}
	*d = delimiterFlag(delimiter)
	return nil
}

// cutByte splits off the first byte of text, which may be written as one of Go's escapes, or as \0.
func cutByte(text string) (first byte, rest string, err error) {
	if text[0] != '\\' {
		return text[0], text[1:], nil
	}
	value, multibyte, rest, err := strconv.UnquoteChar(text, 0)
	switch {
	case err != nil && strings.HasPrefix(text, `\0`):
		return 0, text[len(`\0`):], nil
	case multibyte:
		err = strconv.ErrSyntax
	}
	return byte(value), rest, err
}

func (d *delimiterFlag) String() string { return string(*d) }

func (*delimiterFlag) Type() string { return "TEXT" }
