package records

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/blocksort/blocksort/cmd/internal/filesort/item"
	"github.com/blocksort/blocksort/internal/sort/key"
	"github.com/blocksort/blocksort/sorting"
)

// A Key is a number in each record.
type Key struct {
	Type       string // one of TypeNames
	Offset     int
	Descending bool
	BigEndian  bool
	NaNsLast   bool // even in ascending order
}

// A keyType is what depends on the Go type of a key.
type keyType struct {
	key.Order
	sortRows func(k Key, data []byte, rowLen int, place item.Place) error
}

var keyTypes = map[string]keyType{
	"uint8": typeOf[uint8](), "uint16": typeOf[uint16](), "uint32": typeOf[uint32](), "uint64": typeOf[uint64](),
	"int8": typeOf[int8](), "int16": typeOf[int16](), "int32": typeOf[int32](), "int64": typeOf[int64](),
	"float32": typeOf[float32](), "float64": typeOf[float64](),
}

func typeOf[K sorting.Key]() keyType { return keyType{key.OrderOf[K](false), sortRows[K]} }

// TypeNames returns the names of the types of key.
func TypeNames() []string { return slices.Sorted(maps.Keys(keyTypes)) }

// CheckType returns an error unless the name is one of TypeNames.
func CheckType(name string) error {
	if _, known := keyTypes[name]; !known {
		return fmt.Errorf("want one of %s, not %q", strings.Join(TypeNames(), ", "), name)
	}
	return nil
}

// Size returns how many bytes the key has.
func (k Key) Size() int { return keyTypes[k.Type].Size }

// ParseKey reads TYPE:OFFSET, which may be followed by :asc or :desc.
func ParseKey(text string) (Key, error) {
	typeName, rest, _ := strings.Cut(text, ":")
	offsetText, direction, hasDirection := strings.Cut(rest, ":")
	offset, err := strconv.Atoi(offsetText)
	if err != nil || offset < 0 || hasDirection && direction != "asc" && direction != "desc" {
		return Key{}, errors.New("want TYPE:OFFSET or TYPE:OFFSET:desc, such as float32:8; fields of text need --lines")
	}
	return Key{Type: typeName, Offset: offset, Descending: direction == "desc"}, CheckType(typeName)
}

// A coder gives keys their canonical codes, which are as wide as the keys and rise in the wanted order.
type coder struct {
	Key
	size     int
	sign     uint64 // the highest bit, if the key has a sign
	flip     uint64 // all bits, if the order is descending
	infinity uint64 // the bits of +Inf, or 0 for an integer
	nan      uint64 // the code of every NaN
}

func coderOf(k Key) coder {
	t := keyTypes[k.Type]
	c := coder{Key: k, size: t.Size}
	all := uint64(math.MaxUint64) >> (64 - 8*t.Size)
	if t.Signed || t.Float {
		c.sign = all ^ all>>1
	}
	if k.Descending {
		c.flip = all
	}
	if t.Float {
		c.infinity = c.sign - 1<<t.MantissaBits()
	}
	if k.Descending || k.NaNsLast {
		c.nan = all
	}
	return c
}

// code returns the code of one record.
func (c *coder) code(record []byte) uint64 {
	var key [1]uint64
	c.loadBits(key[:], record[c.Offset:], 0)
	if c.infinity == 0 {
		return key[0] ^ c.sign ^ c.flip
	}
	return c.floatCode(key[0])
}

// load sets the codes of the first records, which have a size.
func (c *coder) load(codes []uint64, records []byte, size int) {
	c.loadBits(codes, records[c.Offset:], size)
	if c.infinity != 0 {
		for i, float := range codes {
			codes[i] = c.floatCode(float)
		}
	} else if invert := c.sign ^ c.flip; invert != 0 {
		for i := range codes {
			codes[i] ^= invert
		}
	}
}

func (c *coder) floatCode(float uint64) uint64 {
	magnitude := float &^ c.sign
	code := c.sign + magnitude
	if float != magnitude {
		code = c.sign - magnitude
	}
	if magnitude > c.infinity {
		return c.nan
	}
	return code ^ c.flip
}

// loadBits reads keys that lie a stride apart.
func (c *coder) loadBits(keys []uint64, data []byte, stride int) {
	switch c.size {
	case 1:
		for i := range keys {
			keys[i] = uint64(data[i*stride])
		}
	case 2:
		for i := range keys {
			keys[i] = uint64(binary.LittleEndian.Uint16(data[i*stride:]))
		}
	case 4:
		for i := range keys {
			keys[i] = uint64(binary.LittleEndian.Uint32(data[i*stride:]))
		}
	default:
		for i := range keys {
			keys[i] = binary.LittleEndian.Uint64(data[i*stride:])
		}
	}
	if c.BigEndian {
		for i := range keys {
			keys[i] = bits.ReverseBytes64(keys[i]) >> (64 - 8*c.size)
		}
	}
}
