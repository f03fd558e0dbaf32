package sorting

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/sort/device"
	"github.com/blocksort/blocksort/internal/sort/key"
	"github.com/blocksort/blocksort/internal/sort/multi"
	"github.com/blocksort/blocksort/ocl"
)

// SortStructs sorts items stably on a device, by a comparison in OpenCL C 1.2. T holds no pointers, and has at most
// 256 bytes. The source defines a type Item with the layout of T, and the function
//
//	bool less(Item a, Item b)
//
// If less is not a strict weak order, the result may be in any order, but still has every item. Under a driver whose
// results the library checks, it may be an error instead. If the source does not compile, or Item's size is not T's,
// the error matches *[ocl.BuildError] through [errors.As]. Each source is compiled once for each device, and kept.
//
// The algorithm is [Quick], or [Bitonic] if that is named. Where one number can be the key, [SortBy] is faster.
func SortStructs[T any](items []T, source string, opts ...Option) error {
	c, job, err := structJob[T](len(items), source, opts)
	if err != nil {
		return err
	}
	choice, err := c.Choice.OrEnvironment()
	if err != nil {
		return c.explain(err)
	}
	devices, err := devicesFor(choice, "a comparison in OpenCL C")
	if err != nil {
		return err
	}
	if err := compile(job, devices[0]); err != nil {
		return err
	}
	return gpu.RunJob(func() error { return c.sortSlices(devices, job, multi.Slices{Keys: gpu.Bytes(items)}) }, devices...)
}

// SortBufferStructs is [SortStructs] for items that are on a device, with the errors of [SortBuffer]. Unless an
// algorithm is named, items that leave too little memory for the quicksort get the bitonic sort.
func SortBufferStructs[T any](b *ocl.Buffer[T], source string, opts ...Option) error {
	return withBuffer(b, func(items *gpu.Buffer) error {
		c, job, err := structJob[T](b.Len(), source, opts)
		if err != nil {
			return err
		}
		if err := compile(job, items.Device()); err != nil {
			return err
		}
		return c.sortData(job, device.Data{Keys: items})
	})
}

// structJob checks the type, the source and the options of a sort of structs, and returns its job.
func structJob[T any](length int, source string, opts []Option) (*call, device.Job, error) {
	c, err := newCall(length, opts)
	switch t := reflect.TypeFor[T](); {
	case err != nil:
	case gpu.HasPointers(t):
		err = fmt.Errorf("%w: %v holds pointers, which mean nothing on a device; use SortBy", ErrArgument, t)
	case t.Size() == 0 || t.Size() > device.MaxStructSize:
		err = fmt.Errorf("%w: %v has %d bytes, and a comparison takes 1 to %d; use SortBy", ErrArgument, t, t.Size(), device.MaxStructSize)
	case strings.TrimSpace(source) == "":
		err = fmt.Errorf("%w: the comparison's source is empty", ErrArgument)
	case c.algorithm() == Radix || c.algorithm() == Bucket:
		err = fmt.Errorf("%w: the algorithm %v needs numbers, and cannot use a comparison", ErrOption, c.algorithm())
	}
	if err != nil {
		return nil, device.Job{}, err
	}
	return c, device.Job{
		Algorithm: cmp.Or(c.Algorithm, device.Quick),
		Len:       length,
		Order:     key.Order{Size: gpu.SizeOf[T](), Descending: c.Descending},
		Less:      source,
		Segments:  c.Segments,
		Checks:    c.Checks,
	}, nil
}

// compile builds the comparison before the sort, so that a mistake in it is reported even if there is nothing to sort.
// Such an error does not match ocl.ErrDevice, since the device is not at fault.
func compile(job device.Job, d *gpu.Device) error {
	err := job.BuildComparison(d)
	if refusal, ok := errors.AsType[*gpu.BuildError](err); ok {
		err = (*ocl.BuildError)(refusal)
	}
	if err != nil {
		return fmt.Errorf("sorting: the comparison: %w", err)
	}
	return nil
}
