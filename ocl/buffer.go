package ocl

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"

	"github.com/blocksort/blocksort/internal/gpu"
)

// A Buffer is an array of T in a device's memory. It counts against the device's budget until Close, or until the
// garbage collector finds it unreachable.
type Buffer[T any] gpu.Handle

// NewBuffer makes a buffer of length elements, whose values are undefined. It refuses a T that holds pointers.
func NewBuffer[T any](d *Device, length int) (*Buffer[T], error) {
	size := int64(gpu.SizeOf[T]())
	switch t := reflect.TypeFor[T](); {
	case d == nil:
		return nil, errNoDevice
	case gpu.HasPointers(t):
		return nil, fmt.Errorf("ocl: %v holds pointers, which mean nothing on a device", t)
	case length < 0 || int64(length) > math.MaxInt64/max(size, 1):
		return nil, fmt.Errorf("ocl: a buffer cannot have %d elements", length)
	}
	d.inner().ForgetCeiling()
	memory, err := d.inner().AllocForCaller(context.Background(), int64(length)*size)
	if err != nil {
		return nil, err
	}
	return (*Buffer[T])(gpu.NewHandle(memory, length)), nil
}

var errNoDevice = errors.New("ocl: the device is nil")

// Upload makes a buffer that holds a copy of data. It refuses a T that holds pointers.
func Upload[T any](d *Device, data []T) (*Buffer[T], error) {
	b, err := NewBuffer[T](d, len(data))
	if err != nil {
		return nil, err
	}
	if err := b.Upload(data); err != nil {
		return nil, errors.Join(err, b.Close())
	}
	return b, nil
}

// Len returns the number of elements.
func (b *Buffer[T]) Len() int { return b.handle().Len() }

// Device returns the device that holds the buffer.
func (b *Buffer[T]) Device() *Device { return (*Device)(b.handle().Device()) }

// View returns the elements from first up to end, as b[first:end] does for a slice. It shares b's memory, and can be
// used wherever a buffer can. It needs no Close, and ends when the buffer that owns the memory is closed.
//
// A kernel or a sort can work in place only on a view whose start is aligned as the device wants. A multiple of 4,096
// bytes from the whole buffer's start is enough for common devices. On any other view it works on a temporary copy, which
// counts against the budget.
func (b *Buffer[T]) View(first, end int) (*Buffer[T], error) {
	if b != nil && (first < 0 || first > end || end > b.Len()) {
		return nil, fmt.Errorf("ocl: a buffer of %d elements has no view from %d to %d", b.Len(), first, end)
	}
	view, err := b.handle().View(first, end-first, gpu.SizeOf[T]())
	if err != nil {
		return nil, fmt.Errorf("ocl: %w", err)
	}
	return (*Buffer[T])(view), nil
}

// Upload overwrites the buffer with src, which must have the buffer's length.
func (b *Buffer[T]) Upload(src []T) error {
	return b.transfer(src, func(memory *gpu.Buffer, offset int64) error {
		return memory.Upload(context.Background(), offset, gpu.Bytes(src))
	})
}

// Download copies the buffer into dst, which must have the buffer's length.
func (b *Buffer[T]) Download(dst []T) error {
	return b.transfer(dst, func(memory *gpu.Buffer, offset int64) error {
		return memory.Download(context.Background(), gpu.Bytes(dst), offset)
	})
}

func (b *Buffer[T]) transfer(host []T, move func(memory *gpu.Buffer, offset int64) error) error {
	return b.borrow(func(memory *gpu.Buffer, offset int64) error {
		if len(host) != b.Len() {
			return fmt.Errorf("ocl: the slice has %d elements, and the buffer %d", len(host), b.Len())
		}
		return move(memory, offset)
	})
}

// CopyFrom overwrites the buffer with src, without leaving the device. The two must be on the same device, have the same
// length, and not overlap.
func (b *Buffer[T]) CopyFrom(src *Buffer[T]) error {
	return b.borrow(func(to *gpu.Buffer, toOffset int64) error {
		return src.borrow(func(from *gpu.Buffer, fromOffset int64) error {
			switch {
			case src.Len() != b.Len():
				return fmt.Errorf("ocl: the source has %d elements, and the buffer %d", src.Len(), b.Len())
			case src.Device() != b.Device():
				return fmt.Errorf("ocl: the buffer is on %s, and the source on another device, %s", b.Device(), src.Device())
			case src.handle().Overlaps(b.handle()):
				return errors.New("ocl: the source overlaps the buffer")
			}
			return to.CopyFrom(toOffset, from, fromOffset, int64(b.Len())*int64(gpu.SizeOf[T]()))
		})
	})
}

// borrow keeps the buffer open while use runs, and tells it where the elements are.
func (b *Buffer[T]) borrow(use func(memory *gpu.Buffer, offset int64) error) error {
	memory, offset, done, err := b.handle().Borrow()
	if err != nil {
		return fmt.Errorf("ocl: %w", err)
	}
	defer done()
	return use(memory, offset)
}

// Close waits for the calls that are using the buffer, and frees it. A second Close does nothing. Closing a view ends only
// that view.
func (b *Buffer[T]) Close() error {
	b.handle().Close()
	return nil
}

// anyBuffer is a *Buffer of any element type.
type anyBuffer interface{ handle() *gpu.Handle }

func (b *Buffer[T]) handle() *gpu.Handle { return (*gpu.Handle)(b) }
