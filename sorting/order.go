package sorting

import (
	"fmt"
	"math/bits"
	"runtime"
	"slices"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/place"
	"github.com/blocksort/blocksort/internal/sort/device"
)

// This file has what the calls for top-k, strings and columns share. Each finds an order, and only reads the caller's data
// meanwhile.

// newPlainCall is newCall for work that has only one algorithm and one strategy, and no segments.
func newPlainCall(work string, length int, opts []Option) (*call, error) {
	c, err := newCall(length, opts)
	switch {
	case err != nil:
		return nil, err
	case c.Segments != nil:
		return nil, fmt.Errorf("%w: segments cannot be used with %s", ErrOption, work)
	case c.Algorithm != 0:
		return nil, fmt.Errorf("%w: the algorithm %v cannot be used with %s", ErrOption, c.algorithm(), work)
	case c.Strategy != 0:
		return nil, c.noStrategy(work)
	}
	return c, nil
}

// A placer runs a job on devices or on the host, in one of the ways of a place.Call.
type placer func(placed place.Call, onDevices func([]*gpu.Device) error, onHost func() error) error

// onlyWhereNamed is the placer that never picks a GPU by itself.
func onlyWhereNamed(placed place.Call, onDevices func([]*gpu.Device) error, onHost func() error) error {
	return placed.Run(place.NoGPU, onDevices, onHost)
}

// placeOrder runs work that returns positions.
func (c *call) placeOrder(run placer, onDevices func([]*gpu.Device) ([]int, error), onHost func() ([]int, error)) (order []int, err error) {
	choice, err := c.Choice.OrEnvironment()
	if err != nil {
		return nil, c.explain(err)
	}
	err = run(place.Call{Context: c.Context, Choice: choice, OnFallback: c.OnFallback},
		func(on []*gpu.Device) (err error) {
			order, err = onDevices(on)
			return err
		},
		func() (err error) {
			order, err = onHost()
			return err
		})
	if err != nil {
		return nil, err
	}
	return order, nil
}

func (c *call) usefulThreads() int { return min(c.Threads, runtime.GOMAXPROCS(0), usefulThreads) }

// checkBufferPlace refuses options that ask for another place than a buffer's device.
func (c *call) checkBufferPlace(d *gpu.Device) error {
	if c.Choice.Host || !c.Choice.Automatic() && !slices.Contains(c.Choice.Devices, d) {
		return fmt.Errorf("%w: the buffer is on %s, and the options ask for another place", ErrOption, d)
	}
	return nil
}

// A tableShape is the key of a table's workload. The programs that sort a table depend only on its length.
type tableShape struct{ lengthBits int }

// tableWorkload has a row as its unit of work. The host takes about as long for one as for rowCost keys.
func tableWorkload(length int) *place.Workload {
	const rowCost = 4
	start := int64(coldFrom / rowCost)
	shape := tableShape{bits.Len(uint(length))}
	// It takes two tables to start the GPU in the background. That would only slow a program that sorts one.
	twoTables := int64(1) << shape.lengthBits
	found, _ := workloads.LoadOrStore(shape, &place.Workload{
		Prepare: device.TableJob{Len: length}.Build, StartCost: start, StartAt: max(start, twoTables), UseAt: int64(warmFrom),
		HostRate: rowsPerSecond,
	})
	return found.(*place.Workload)
}
