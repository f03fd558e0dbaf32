// Package key maps keys of every type to codes: unsigned integers of the same width that sort the same way. So a sort
// need only handle four widths. kernels/sorting/key.cl is the same map on the device.
package key

import (
	"unsafe"

	"golang.org/x/exp/constraints"
)

// A Key is anything that can be sorted by its bits.
type Key interface {
	constraints.Integer | constraints.Float
}

// A Code is an unsigned integer that holds a key's code, or the key's own bits.
type Code interface {
	uint8 | uint16 | uint32 | uint64
}

// An Order is a type of key and a direction.
type Order struct {
	Size       int // in bytes
	Signed     bool
	Float      bool
	Descending bool
}

// OrderOf returns the Order of K.
func OrderOf[K Key](descending bool) Order {
	var zero, one K = 0, 1
	float := one/2 != 0
	return Order{Size: int(unsafe.Sizeof(zero)), Signed: !float && zero-one < 0, Float: float, Descending: descending}
}

// Bits returns the memory of keys as integers of the same width.
func Bits[C Code, K Key](keys []K) []C {
	return unsafe.Slice((*C)(unsafe.Pointer(unsafe.SliceData(keys))), len(keys))
}

// Flip returns the bits that Encode inverts in its last step: the sign bit of a signed integer, and then all bits if the
// order is descending.
func (o Order) Flip() uint64 {
	var flip uint64
	if o.Signed {
		flip = 1 << (8*o.Size - 1)
	}
	if o.Descending {
		flip ^= ^uint64(0) >> (64 - 8*o.Size)
	}
	return flip
}

// MantissaBits is the width of a float's mantissa.
func (o Order) MantissaBits() int {
	if o.Size == 4 {
		return 23
	}
	return 52
}

// A Map turns keys into codes and back. An integer's code is its bits with those of [Order.Flip] inverted.
//
// A float takes two steps before that. First its sign bit is inverted if it is positive, and all its bits if it is
// negative. That orders the numbers, with the negative NaNs before them and the positive NaNs after. Then the count of
// positive NaNs is added, which wraps those round to the front. The ascending order is thus: all NaNs, the negative
// numbers, -0, +0, the positive numbers.
type Map[C Code] struct {
	flip C
	sign C // a float's sign bit; 0 for integers
	nans C // how many NaNs there are of each sign; 0 for integers
}

// MapOf returns the map of an order whose keys are as wide as C.
func MapOf[C Code](o Order) Map[C] {
	m := Map[C]{flip: C(o.Flip())}
	if o.Float {
		m.sign = 1 << (8*o.Size - 1)
		m.nans = 1<<o.MantissaBits() - 1
	}
	return m
}

// Identity reports whether keys are their own codes.
func (m Map[C]) Identity() bool { return m == Map[C]{} }

// Encode returns a key's code.
func (m Map[C]) Encode(key C) C {
	invert := m.sign
	if key&m.sign != 0 {
		invert = ^C(0)
	}
	return ((key ^ invert) + m.nans) ^ m.flip
}

// Decode undoes Encode.
func (m Map[C]) Decode(code C) C {
	code = (code ^ m.flip) - m.nans
	invert := m.sign
	if ^code&m.sign != 0 {
		invert = ^C(0)
	}
	return code ^ invert
}

// Canonical returns the same code for all keys that are equal: one for all NaNs, and one for both zeros. A stable sort
// must order keys by it.
func (m Map[C]) Canonical(code C) C {
	switch {
	case m.IsNaN(code):
		return m.flip
	case m.IsZero(code):
		return m.Encode(0)
	}
	return code
}

// IsNaN reports whether the code is a NaN's.
func (m Map[C]) IsNaN(code C) bool { return code^m.flip < 2*m.nans }

// IsZero reports whether the code is that of a float's -0 or +0.
func (m Map[C]) IsZero(code C) bool { return m.sign != 0 && m.positiveZero()-(code^m.flip) < 2 }

// positiveZero is the code of +0 in ascending order. That of -0 is one less.
func (m Map[C]) positiveZero() C { return m.sign + m.nans }

// Classes is how many classes of floats there are: NaNs, negative numbers, zeros and positive numbers.
const Classes = 4

// ClassStarts are the least codes of the second, third and fourth class, in the order in which they are sorted.
type ClassStarts[C Code] struct{ second, third, fourth C }

// ClassStarts returns where the classes start. The map must be that of a float.
func (m Map[C]) ClassStarts() ClassStarts[C] {
	negatives, zeros, positives := 2*m.nans, m.positiveZero()-1, m.positiveZero()+1
	if m.flip == 0 {
		return ClassStarts[C]{negatives, zeros, positives}
	}
	// A descending order inverts all bits. The last code before x then becomes ^(x-1), which is -x.
	return ClassStarts[C]{-positives, -zeros, -negatives}
}

// Class returns the class of a code. The classes are numbered from 0, in the order in which they are sorted.
func (s ClassStarts[C]) Class(code C) int {
	// In this form the compiler inlines the function and uses no branches. It would not inline a helper here.
	var second, third, fourth int
	if code >= s.second {
		second = 1
	}
	if code >= s.third {
		third = 1
	}
	if code >= s.fourth {
		fourth = 1
	}
	return second + third + fourth
}
