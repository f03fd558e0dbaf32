package sorting

import (
	"fmt"
	"slices"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/sort/device"
	"github.com/blocksort/blocksort/ocl"
)

// SortBuffer is [Sort] for keys that are on a device, and stay there. It returns when the sort is done. Unless an
// algorithm is named, keys that leave too little memory for the radix sort get the bitonic sort.
//
// If the device fails during the sort, what the buffer holds is undefined. Any other error leaves it as it was.
func SortBuffer[K Key](b *ocl.Buffer[K], opts ...Option) error {
	return withBuffer(b, func(keys *gpu.Buffer) error {
		c, err := newCall(b.Len(), opts)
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
			c, err := newCall(keys.Len(), opts)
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

// withBuffer keeps a buffer open while use runs.
func withBuffer[T any](b *ocl.Buffer[T], use func(*gpu.Buffer) error) (err error) {
	memory, done, err := (*gpu.Handle)(b).Open()
	if err != nil {
		return fmt.Errorf("sorting: %w", err)
	}
	defer func() {
		if failure := done(err == nil); failure != nil {
			err = fmt.Errorf("sorting: %w", failure)
		}
	}()
	return use(memory)
}

// sortData sorts buffers on their own device.
func (c *call) sortData(job device.Job, data device.Data) error {
	d := data.Keys.Device()
	if c.Choice.Host || !c.Choice.Automatic() && !slices.Contains(c.Choice.Devices, d) {
		return fmt.Errorf("%w: the buffer is on %s, and the options ask for another place", ErrOption, d)
	}
	if c.Strategy != 0 {
		return c.noStrategy("a buffer")
	}
	return gpu.RunJob(func() error { return c.planAndSort(job, data) }, d)
}

func (c *call) planAndSort(job device.Job, data device.Data) error {
	d := data.Keys.Device()
	account := d.Account(c.MemoryLimit)
	plan, err := job.Plan(d)
	// The bitonic sort needs the least scratch, and for keys alone it also takes any length.
	if c.Algorithm == 0 && data.Values == nil && (err != nil || plan.Scratch.Total() > account.Room()) {
		job.Algorithm = device.Bitonic
		plan, err = job.Plan(d)
	}
	if err != nil {
		return c.explain(err)
	}
	return c.explain(plan.Sort(c.Context, account, data))
}
