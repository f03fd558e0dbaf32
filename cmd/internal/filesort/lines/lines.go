// Package lines orders lines of text as GNU sort does in the C locale.
package lines

import (
	"bytes"
	"slices"
	"strings"
	"unsafe"

	"github.com/blocksort/blocksort/cmd/internal/filesort/item"
)

// Options are GNU sort's flags.
type Options struct {
	Keys           []Key  // -k
	Separator      string // -t: one byte, or empty
	SkipBlanks     bool   // -b
	Numeric        bool   // -n
	Reverse        bool   // -r
	Stable         bool   // -s
	Unique         bool   // -u
	ZeroTerminated bool   // -z
}

// Terminator returns the byte that ends a line.
func (o *Options) Terminator() byte {
	if o.ZeroTerminated {
		return 0
	}
	return '\n'
}

// An order compares lines by each of its keys in turn.
type order struct {
	keys       []Key
	separator  string
	terminator byte
	unique     bool
}

// NewOrder returns the order that GNU sort has with these flags.
func NewOrder(flags Options) item.Order {
	o := &order{keys: slices.Clone(flags.Keys), separator: flags.Separator, terminator: flags.Terminator(), unique: flags.Unique}
	if len(o.keys) == 0 {
		o.keys = []Key{wholeLine}
	}
	for i := range o.keys {
		if k := &o.keys[i]; !k.hasOptions() {
			k.numeric, k.reverse = flags.Numeric, flags.Reverse
			k.start.skipBlanks, k.end.skipBlanks = flags.SkipBlanks, flags.SkipBlanks
		}
	}
	if !flags.Stable && !flags.Unique && !slices.ContainsFunc(o.keys, isWholeLine) {
		lastResort := wholeLine
		lastResort.reverse = flags.Reverse
		o.keys = append(o.keys, lastResort)
	}
	return o
}

// isWholeLine reports whether a key compares all of a line's bytes, in either direction.
func isWholeLine(k Key) bool {
	k.reverse = false
	return k == wholeLine
}

func (o *order) Framing() item.Framing { return item.Framing{Terminator: o.terminator} }

func (o *order) Unique() bool { return o.unique }

func (o *order) Compare(a, b []byte) int {
	return o.compare(withoutTerminator(a), withoutTerminator(b))
}

func (o *order) compare(a, b string) int {
	for i := range o.keys {
		k := &o.keys[i]
		var result int
		if partA, partB := k.of(a, o.separator), k.of(b, o.separator); k.numeric {
			result = parseNumber(partA).compare(parseNumber(partB))
		} else {
			result = strings.Compare(partA, partB)
		}
		if k.reverse {
			result = -result
		}
		if result != 0 {
			return result
		}
	}
	return 0
}

func (o *order) KeepBefore(data, bound []byte) (kept int) {
	for rest := data; len(rest) > 0; {
		line := rest[:bytes.IndexByte(rest, o.terminator)+1]
		rest = rest[len(line):]
		if o.Compare(line, bound) < 0 {
			kept += copy(data[kept:], line)
		}
	}
	return kept
}

// withoutTerminator returns a line's text, with no copy.
func withoutTerminator(line []byte) string { return unsafe.String(&line[0], len(line)-1) }

// withTerminator undoes withoutTerminator. It relies on an empty text keeping its pointer, which the tests check.
func withTerminator(text string) []byte { return unsafe.Slice(unsafe.StringData(text), len(text)+1) }
