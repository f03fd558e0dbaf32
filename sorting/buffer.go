package sorting

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/sort/config"
	"github.com/blocksort/blocksort/internal/sort/device"
	"github.com/blocksort/blocksort/internal/sort/segment"
	"github.com/blocksort/blocksort/ocl"
)

// SortBuffer is [Sort] for keys that are on a device, and stay there. It returns when the sort is done. Unless an
// algorithm is named, keys that leave too little memory for the radix sort get the bitonic sort.
//
// If the device fails during the sort, what the buffer holds is undefined. Any other error leaves it as it was.
func SortBuffer[K Key](b *ocl.Buffer[K], opts ...Option) error {
	return withBuffer(b, func(keys *gpu.Buffer) error {
		c, err := newBufferCall(opts, (*gpu.Handle)(b))
		if err != nil {
			return err
		}
		return c.sortData(keyJob[K](c), device.Data{Keys: keys})
	})
}

// SortBufferPairs is [SortPairs] for two buffers on the same device, with the errors of [SortBuffer].
func SortBufferPairs[K Key, V any](keys *ocl.Buffer[K], values *ocl.Buffer[V], opts ...Option) error {
	return withBuffer(keys, func(k *gpu.Buffer) error {
		return withBuffer(values, func(v *gpu.Buffer) error {
			switch {
			case keys.Len() != values.Len():
				return unequalLengths(keys.Len(), values.Len())
			case k.Device() != v.Device():
				return fmt.Errorf("%w: the keys are on %s, and the values on another device, %s", ErrArgument, k.Device(), v.Device())
			case (*gpu.Handle)(keys).Overlaps((*gpu.Handle)(values)):
				return fmt.Errorf("%w: the keys and the values are the same buffer, or views that overlap", ErrArgument)
			}
			c, err := newBufferCall(opts, (*gpu.Handle)(keys), (*gpu.Handle)(values))
			if err != nil {
				return err
			}
			job := keyJob[K](c)
			job.ValueSize = gpu.SizeOf[V]()
			job.EmptyValues = job.ValueSize == 0
			return c.sortData(job, device.Data{Keys: k, Values: v})
		})
	})
}

// openBuffer is gpu.Handle.Open with this package's errors.
func openBuffer[T any](b *ocl.Buffer[T]) (memory *gpu.Buffer, done func(succeeded bool) error, err error) {
	memory, done, err = (*gpu.Handle)(b).Open()
	if errors.As(err, new(gpu.NoBufferError)) {
		err = fmt.Errorf("%w: %w", ErrArgument, err)
	} else if err != nil {
		err = fmt.Errorf("sorting: %w", err)
	}
	return memory, done, err
}

// withBuffer keeps a buffer open while use runs.
func withBuffer[T any](b *ocl.Buffer[T], use func(*gpu.Buffer) error) (err error) {
	memory, done, err := openBuffer(b)
	if err != nil {
		return err
	}
	defer func() {
		if failure := done(err == nil); failure != nil {
			err = fmt.Errorf("sorting: %w", failure)
		}
	}()
	return use(memory)
}

// newBufferCall is newCall for a sort of these buffers. It leaves the segments' offsets on the device if the sort can check and
// use them there. It cannot if there is nothing to sort, or if the offsets are part of the data, which the sort overwrites.
func newBufferCall(opts []Option, data ...*gpu.Handle) (*call, error) {
	c, err := config.NewForBuffers(data[0].Len(), opts)
	if err != nil || c.OffsetsBuffer == nil {
		return (*call)(c), err
	}
	offsets := c.OffsetsBuffer
	lengthsSuit := min(c.Length, offsets.Len()) >= 2 && offsets.Len() <= device.MaxLen
	if !lengthsSuit || c.Algorithm != device.Auto || offsets.Device() != data[0].Device() || slices.ContainsFunc(data, offsets.Overlaps) {
		err = c.DownloadOffsets()
	}
	return (*call)(c), err
}

// sortData sorts buffers on their own device.
func (c *call) sortData(job device.Job, data device.Data) error {
	d := data.Keys.Device()
	if err := c.checkBufferPlace(d); err != nil {
		return err
	}
	if c.Strategy != 0 {
		return c.noStrategy("a buffer")
	}
	sort := c.sortWithinBudget
	if c.OffsetsBuffer != nil {
		sort = c.sortByOffsetsBuffer
	}
	return gpu.RunJob(func() error { return sort(job, data) }, d)
}

// checkBufferPlace refuses options that ask for another place than a buffer's device.
func (c *call) checkBufferPlace(d *gpu.Device) error {
	if c.Choice.Host || !c.Choice.Automatic() && !slices.Contains(c.Choice.Devices, d) {
		return fmt.Errorf("%w: the buffer is on %s, and the options ask for another place", ErrOption, d)
	}
	return nil
}

// sortByOffsetsBuffer sorts segments whose offsets are on the data's device.
func (c *call) sortByOffsetsBuffer(job device.Job, data device.Data) error {
	offsets, done, err := c.OffsetsBuffer.Open()
	if err != nil {
		return config.OffsetsError(err)
	}
	defer func() { _ = done(false) }() // nothing is written back, so this cannot fail

	job.Segments, data.Bounds = &segment.List{Count: c.OffsetsBuffer.Len() - 1}, offsets
	err = c.sortWithinBudget(job, data)
	if errors.Is(err, device.ErrBadSegments) {
		// The host says what is wrong with them. If nothing is, the device is at fault.
		return cmp.Or((*config.Config)(c).DownloadOffsets(), err)
	}
	return err
}

// sortWithinBudget sorts with the algorithm that was named, or else with the fastest that has room.
func (c *call) sortWithinBudget(job device.Job, data device.Data) error {
	d := data.Keys.Device()
	account := d.Account(c.MemoryLimit)
	var leaner []device.Job
	if c.Algorithm == device.Auto {
		leaner = append(leaner, job.Lean())
	}
	// The bitonic sort needs the least scratch, and for keys alone it also takes any length. It does not check offsets.
	if c.Algorithm == device.Auto && data.Values == nil && data.Bounds == nil {
		bitonic := job
		bitonic.Algorithm = device.Bitonic
		leaner = append(leaner, bitonic)
	}

	plan, err := job.Plan(d)
	for _, other := range leaner {
		if err == nil && plan.Scratch.Total() <= account.Room() {
			break
		}
		if next, nextErr := other.Plan(d); err != nil || nextErr == nil && next.Scratch.Total() < plan.Scratch.Total() {
			job, plan, err = other, next, nextErr
		}
	}
	if err == nil {
		err = job.PassKnownAnswer(d)
	}
	if err != nil {
		return c.explain(err)
	}
	return c.explain(plan.Sort(c.Context, account, data))
}
