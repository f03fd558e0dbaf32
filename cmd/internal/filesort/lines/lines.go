// Package lines orders lines of text as GNU sort does in the C locale.
package lines

import (
	"bytes"
	"slices"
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

// equal reports whether two lines have the same keys.
func (o *order) equal(a, b string) bool {
	for i := range o.keys {
		if k := &o.keys[i]; k.compare(k.valueIn(a, o.separator), k.valueIn(b, o.separator)) != 0 {
			return false
		}
	}
	return true
}

// lineKeys has one line's value for each key of an order.
type lineKeys struct {
	*order
	values []value
}

func (o *order) KeysOf(line []byte) item.Keys {
	values := make([]value, len(o.keys))
	for i := range o.keys {
		values[i] = o.keys[i].valueIn(withoutTerminator(line), o.separator)
	}
	return &lineKeys{o, values}
}

func (l *lineKeys) Compare(other item.Keys) int {
	for i, theirs := range other.(*lineKeys).values {
		if result := l.keys[i].compare(l.values[i], theirs); result != 0 {
			return result
		}
	}
	return 0
}

func (l *lineKeys) CompareItem(other []byte) int {
	for i := range l.keys {
		k := &l.keys[i]
		if result := k.compare(l.values[i], k.valueIn(withoutTerminator(other), l.separator)); result != 0 {
			return result
		}
	}
	return 0
}

func (o *order) KeepBefore(data []byte, bound item.Keys) (kept int) {
	for rest := data; len(rest) > 0; {
		line := rest[:bytes.IndexByte(rest, o.terminator)+1]
		rest = rest[len(line):]
		if bound.CompareItem(line) > 0 {
			kept += copy(data[kept:], line)
		}
	}
	return kept
}

// withoutTerminator returns a line's text, with no copy.
func withoutTerminator(line []byte) string { return unsafe.String(&line[0], len(line)-1) }

// withTerminator undoes withoutTerminator. It relies on an empty text keeping its pointer, which the tests check.
func withTerminator(text string) []byte { return unsafe.Slice(unsafe.StringData(text), len(text)+1) }
