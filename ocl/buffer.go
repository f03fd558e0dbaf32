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

// Upload overwrites the buffer with src, which must have the buffer's length.
func (b *Buffer[T]) Upload(src []T) error {
	return b.transfer(src, func(memory *gpu.Buffer) error { return memory.Upload(context.Background(), 0, gpu.Bytes(src)) })
}

// Download copies the buffer into dst, which must have the buffer's length.
func (b *Buffer[T]) Download(dst []T) error {
	return b.transfer(dst, func(memory *gpu.Buffer) error { return memory.Download(context.Background(), gpu.Bytes(dst), 0) })
}

func (b *Buffer[T]) transfer(host []T, move func(*gpu.Buffer) error) error {
	memory, done, err := b.handle().Borrow()
	if err != nil {
		return fmt.Errorf("ocl: %w", err)
	}
	defer done()
	if len(host) != b.Len() {
		return fmt.Errorf("ocl: the slice has %d elements, and the buffer %d", len(host), b.Len())
	}
	return move(memory)
}

// Close waits for the calls that are using the buffer, and frees it. A second Close does nothing.
func (b *Buffer[T]) Close() error {
	b.handle().Close()
	return nil
}

// anyBuffer is a *Buffer of any element type.
type anyBuffer interface{ handle() *gpu.Handle }

func (b *Buffer[T]) handle() *gpu.Handle { return (*gpu.Handle)(b) }
