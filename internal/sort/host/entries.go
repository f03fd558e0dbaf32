package host

import (
	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/sort/key"
)

// Entries is the memory of keys and of their values, neither of which hold pointers.
type Entries struct{ Keys, Values []byte }

// A Layout gives the types of the keys and values in Entries, and the direction in which they are sorted.
type Layout struct {
	Order     key.Order
	ValueSize int // in bytes; 0 for keys alone
}

// Make allocates n entries.
func (l Layout) Make(n int) Entries {
	return Entries{make([]byte, n*l.Order.Size), make([]byte, n*l.ValueSize)}
}

// Slice returns the entries from start up to end. If Keys or Values is nil, it is nil in the result too.
func (l Layout) Slice(e Entries, start, end int) Entries {
	if e.Keys != nil {
		e.Keys = e.Keys[start*l.Order.Size : end*l.Order.Size]
	}
	if e.Values != nil {
		e.Values = e.Values[start*l.ValueSize : end*l.ValueSize]
	}
	return e
}

// FirstCode returns the code by which a device sorts the first of the keys.
func (l Layout) FirstCode(keys []byte) uint64 {
	switch l.Order.Size {
	case 1:
		return uint64(coderOf[uint8](l).code(gpu.Elements[uint8](keys)[0]))
	case 2:
		return uint64(coderOf[uint16](l).code(gpu.Elements[uint16](keys)[0]))
	case 4:
		return uint64(coderOf[uint32](l).code(gpu.Elements[uint32](keys)[0]))
	}
	return coderOf[uint64](l).code(gpu.Elements[uint64](keys)[0])
}

// A coder gives the codes by which a device sorts keys, and so the order of the runs that it makes. The device's sort of
// pairs is stable, so for floats with values those are the canonical codes.
type coder[C key.Code] struct {
	key.Map[C]
	canonical bool
}

func coderOf[C key.Code](l Layout) coder[C] {
	return coder[C]{key.MapOf[C](l.Order), l.Order.Float && l.ValueSize > 0}
}

func (c coder[C]) code(bits C) C {
	if c.canonical {
		return c.Canonical(c.Encode(bits))
	}
	return c.Encode(bits)
}

// gather sets element i of dst to element positions[i] of src. Elements have `size` bytes, and need not be aligned.
func gather(dst, src []byte, size int, positions []uint32) {
	switch size {
	case 4:
		gatherAs[[4]byte](dst, src, positions)
	case 8:
		gatherAs[[8]byte](dst, src, positions)
	default:
		for i, from := range positions {
			copy(dst[i*size:][:size], src[int(from)*size:])
		}
	}
}

func gatherAs[T any](dst, src []byte, positions []uint32) {
	to, from := gpu.Elements[T](dst), gpu.Elements[T](src)
	for i, position := range positions {
		to[i] = from[position]
	}
}

// SortEntries is SortPairs for the memory of keys of the type K, and of values of the type V.
func SortEntries[K key.Key, V any](j Job, e Entries) error {
	return SortPairs(j, gpu.Elements[K](e.Keys), gpu.Elements[V](e.Values))
}
