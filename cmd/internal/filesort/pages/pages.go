// Package pages allocates the large arrays of a sort.
//
// On Linux they are outside Go's heap. So they can have huge pages, which make random access much faster, they grow
// without a copy, the garbage collector does not scan them, and they go back to the system as soon as they are freed.
package pages

import (
	"fmt"

	"github.com/blocksort/blocksort/cmd/internal/cli"
	"github.com/blocksort/blocksort/internal/gpu"
)

// leastMapped is the size from which memory is worth a mapping of its own.
const leastMapped = 4 << 20

// A Buffer is bytes that are aligned for any number. The zero Buffer is empty.
type Buffer struct {
	data   []byte // its capacity is all that is allocated
	mapped bool
}

// Bytes returns the bytes. They are valid until the next call that changes the Buffer.
func (b *Buffer) Bytes() []byte { return b.data }

// Len returns how many bytes there are.
func (b *Buffer) Len() int { return len(b.data) }

// Extend adds n bytes of any value to the end, and returns those.
func (b *Buffer) Extend(n int) ([]byte, error) {
	const growthDivisor = 4
	size := len(b.data) + n
	if size > cap(b.data) {
		if err := b.reallocate(max(size, cap(b.data)+cap(b.data)/growthDivisor)); err != nil {
			return nil, fmt.Errorf("cannot allocate %s of memory: %w", cli.Bytes(int64(size)), err)
		}
	}
	b.data = b.data[:size]
	return b.data[size-n:], nil
}

// Write adds p to the end.
func (b *Buffer) Write(p []byte) (int, error) {
	room, err := b.Extend(len(p))
	return copy(room, p), err
}

// Truncate keeps the first n bytes.
func (b *Buffer) Truncate(n int) { b.data = b.data[:n] }

// Drop removes the first n bytes, and moves the others to the front.
func (b *Buffer) Drop(n int) { b.Truncate(copy(b.data, b.data[n:])) }

// Trim gives the memory behind the last byte back to the system, where that is possible.
func (b *Buffer) Trim() {
	if b.mapped {
		discardSpare(b.data)
	}
}

// Free empties the Buffer, and gives all its memory back.
func (b *Buffer) Free() {
	if b.mapped {
		unmap(b.data)
	}
	*b = Buffer{}
}

func (b *Buffer) reallocate(capacity int) error {
	if !canMap || capacity < leastMapped {
		words := make([]uint64, gpu.DivideUp(capacity, gpu.SizeOf[uint64]()))
		b.data = append(gpu.Bytes(words)[:0], b.data...)
		return nil
	}
	data, err := moveToMapping(b.data, b.mapped, capacity)
	if err == nil {
		b.data, b.mapped = data, true
	}
	return err
}

// Arrays are slices that are freed together. The zero value has none.
type Arrays struct{ buffers []Buffer }

// Make returns n zero elements, which are valid until a.Free. Pointers in them keep nothing alive.
func Make[T any](a *Arrays, n int) []T {
	var b Buffer
	size := n * gpu.SizeOf[T]()
	if !canMap || size < leastMapped || b.reallocate(size) != nil {
		return make([]T, n)
	}
	a.buffers = append(a.buffers, b)
	return gpu.Elements[T](b.data[:size])
}

// Free frees all the slices.
func (a *Arrays) Free() {
	for i := range a.buffers {
		a.buffers[i].Free()
	}
	a.buffers = nil
}
