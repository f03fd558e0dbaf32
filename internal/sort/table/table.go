// Package table reduces columns of every type to fields, whose codes the host and the devices can sort.
//
// A field of numbers has one code of 8 bytes for each row. A column of wider keys is several such fields. A field of strings
// has a code for each depth, which is a number of bytes to skip.
package table

import (
	"encoding/binary"
	"time"

	"github.com/blocksort/blocksort/internal/sort/key"
)

// A Table is rows that are sorted by their first field, ties by the second, and so on. Rows that tie in all keep their order.
type Table struct {
	Len    int
	Fields []Field
}

// A Field reads its codes from the caller's column, which it never changes.
type Field struct {
	// Load sets each code to that of the row with the same index, for an ascending order. Numbers ignore the depth.
	Load       func(codes []uint64, rows []int, depth int)
	Texts      *Texts // nil for numbers
	Descending bool
}

// Flip returns the bits to invert in a code, so that the codes rise in the field's order.
func (f *Field) Flip() uint64 {
	if f.Descending {
		return ^uint64(0)
	}
	return 0
}

// Numbers returns the field of a column of numbers. Its codes are canonical.
func Numbers[K key.Key](keys []K) Field {
	switch order := key.OrderOf[K](false); order.Size {
	case 1:
		return numberField(order, key.Bits[uint8](keys))
	case 2:
		return numberField(order, key.Bits[uint16](keys))
	case 4:
		return numberField(order, key.Bits[uint32](keys))
	default:
		return numberField(order, key.Bits[uint64](keys))
	}
}

func numberField[C key.Code](order key.Order, keys []C) Field {
	m, flip := key.MapOf[C](order), C(order.Flip())
	return Field{Load: func(codes []uint64, rows []int, _ int) {
		// The first loop has no branch, so that its cache misses overlap.
		for i, row := range rows {
			codes[i] = uint64(keys[row] ^ flip)
		}
		if order.Float {
			for i, bits := range codes[:len(rows)] {
				codes[i] = uint64(m.Canonical(m.Encode(C(bits))))
			}
		}
	}}
}

// Bytes16 returns the fields of a column that is sorted by its bytes.
func Bytes16[K ~[16]byte](keys []K) []Field {
	half := func(start int) Field {
		return Field{Load: func(codes []uint64, rows []int, _ int) {
			for i, row := range rows {
				codes[i] = binary.BigEndian.Uint64(keys[row][start:])
			}
		}}
	}
	return []Field{half(0), half(8)}
}

// Times returns the fields of a column of times: their seconds and their nanoseconds by the wall clock. The seconds count
// from the zero Time, as a Time's own do. Unix seconds would overflow for the earliest times.
func Times(times []time.Time) []Field {
	const signBit = 1 << 63
	zero := time.Time{}.Unix()
	seconds := func(codes []uint64, rows []int, _ int) {
		for i, row := range rows {
			codes[i] = uint64(times[row].Unix()-zero) ^ signBit
		}
	}
	nanoseconds := func(codes []uint64, rows []int, _ int) {
		for i, row := range rows {
			codes[i] = uint64(times[row].Nanosecond())
		}
	}
	return []Field{{Load: seconds}, {Load: nanoseconds}}
}
