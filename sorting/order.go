package sorting

import (
	"fmt"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/place"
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
