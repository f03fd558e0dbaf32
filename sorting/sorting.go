// Package sorting sorts numbers, strings, the rows of tables, and anything else by a number, on a GPU or on all cores of the
// host.
//
// The result is the same wherever a sort runs, and with every algorithm. The order is that of [cmp.Compare]: NaNs come
// first, and -0 equals +0. Every key keeps its exact bits. All functions but [Sort] and [SortBuffer] are stable;
// with those two, the order among NaNs and among zeros may differ from one place or algorithm to another.
//
// With no option the library picks the host or the best GPU by the length of the data, and finishes on the host if
// that GPU fails. The variable BLOCKSORT_DEVICE overrides this, and an option overrides both. Slices may be larger than
// a device's memory, and [WithDevices] shares them out among several devices.
//
// After an error the caller's slices still hold all their elements, paired as before, though perhaps in another
// order. The one exception is [ErrDataLost].
//
// Everything here is safe for concurrent use, on different data.
package sorting

import (
	"errors"
	"fmt"
	"reflect"

	"golang.org/x/exp/constraints"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/sort/config"
	"github.com/blocksort/blocksort/internal/sort/device"
	"github.com/blocksort/blocksort/internal/sort/host"
	"github.com/blocksort/blocksort/internal/sort/multi"
)

// A Key is any integer or floating-point type.
type Key interface {
	constraints.Integer | constraints.Float
}

// ErrOption matches, through [errors.Is], the error for an option that has a bad value, or does not go with the call or
// its other options.
var ErrOption = config.ErrOption

// ErrArgument matches, through [errors.Is], the error for any bad argument but an option, such as a negative k, a closed
// buffer, or slices of unequal lengths.
var ErrArgument = errors.New("sorting: bad argument")

// ErrDataLost matches, through [errors.Is], the error of a device that was lost while its result was being written
// over the caller's slices. They then lack some of their elements.
var ErrDataLost = multi.ErrDataLost

// Sort sorts keys. NaNs, and the two zeros, may end in any order among themselves.
func Sort[K Key](keys []K, opts ...Option) error {
	c, err := newCall(len(keys), opts)
	if err != nil {
		return err
	}
	job := keyJob[K](c)
	return placeSort(c, job, keys, placedSort{
		onDevices: func(on []*gpu.Device) error { return c.sortSlices(on, job, multi.Slices{Keys: gpu.Bytes(keys)}) },
		onHost:    func() error { return sortOnHost(c, keys) },
	})
}

// SortPairs sorts keys, and puts values in the same order. The two must have the same length, and must not overlap.
// V may be any type: values that hold pointers never leave the host.
func SortPairs[K Key, V any](keys []K, values []V, opts ...Option) error {
	if len(keys) != len(values) {
		return unequalLengths(len(keys), len(values))
	}
	if overlap(gpu.Bytes(keys), gpu.Bytes(values)) {
		return fmt.Errorf("%w: the keys and the values share memory", ErrArgument)
	}
	c, err := newCall(len(keys), opts)
	if err != nil {
		return err
	}
	return sortPairs(c, keys, values, true)
}

// SortBy sorts items by a key. It calls key once for each item, in order, on the caller's goroutine. No item
// moves before the last of those calls, so if key panics, items are as they were.
func SortBy[T any, K Key](items []T, key func(T) K, opts ...Option) error {
	if key == nil {
		return fmt.Errorf("%w: the key function is nil", ErrArgument)
	}
	c, err := newCall(len(items), opts)
	if err != nil {
		return err
	}
	const keysBetweenChecks = 1 << 10
	keys := make([]K, len(items))
	for i, item := range items {
		if i%keysBetweenChecks == 0 && c.Context.Err() != nil {
			return c.Context.Err()
		}
		keys[i] = key(item)
	}
	return sortPairs(c, keys, items, false)
}

// Argsort returns the positions of keys in sorted order, and leaves keys as they are.
func Argsort[K Key](keys []K, opts ...Option) ([]int, error) {
	c, err := newCall(len(keys), opts)
	if err != nil {
		return nil, err
	}
	var order []int
	job := numbered(keyJob[K](c))
	err = placeSort(c, job, keys, placedSort{
		onDevices: func(on []*gpu.Device) error {
			return c.withPlan(on, job, func(plan multi.Plan) (err error) {
				order, err = plan.Argsort(c.Context, gpu.Bytes(keys))
				return err
			})
		},
		onHost: func() (err error) {
			order, err = argsortOnHost(c, keys)
			return err
		},
		chunkOnHost: host.SortEntries[K, uint32],
	})
	if err != nil {
		return nil, err
	}
	return order, nil
}

// sortPairs sorts values by their keys. Unless keysWanted is set, it may leave the keys in any order. A device gets the
// values themselves only if they are small and hold no pointers. Otherwise it sorts positions, and the host moves the
// values.
func sortPairs[K Key, V any](c *call, keys []K, values []V, keysWanted bool) error {
	job := keyJob[K](c)
	job.ValueSize = gpu.SizeOf[V]()
	ways := placedSort{
		onDevices: func(on []*gpu.Device) error {
			return c.sortSlices(on, job, multi.Slices{Keys: gpu.Bytes(keys), Values: gpu.Bytes(values), OnlyValues: !keysWanted})
		},
		onHost:      func() error { return sortPairsOnHost(c, keys, values) },
		chunkOnHost: host.SortEntries[K, V],
	}
	if job.ValueSize == 0 || job.Order.Size+job.ValueSize > device.MaxPairSize || gpu.HasPointers(reflect.TypeFor[V]()) {
		job = numbered(job)
		ways.chunkOnHost = host.SortEntries[K, uint32]
		ways.onDevices = func(on []*gpu.Device) error {
			positions, err := positionsOn(on, c, keys, keysWanted)
			if err == nil {
				host.Permute(c.workers(), values, positions)
			}
			return err
		}
	}
	return placeSort(c, job, keys, ways)
}

// positionsOn has devices find the positions of keys in sorted order. It overwrites keys with the sorted keys only if
// keysWanted is set.
func positionsOn[K Key](on []*gpu.Device, c *call, keys []K, keysWanted bool) ([]uint32, error) {
	positions := make([]uint32, len(keys))
	data := multi.Slices{Keys: gpu.Bytes(keys), Values: gpu.Bytes(positions), OnlyValues: !keysWanted}
	return positions, c.sortSlices(on, numbered(keyJob[K](c)), data)
}

func unequalLengths(keys, values int) error {
	return fmt.Errorf("%w: there are %d keys and %d values", ErrArgument, keys, values)
}

// overlap reports whether two slices share memory.
func overlap(a, b []byte) bool {
	startA, startB := reflect.ValueOf(a).Pointer(), reflect.ValueOf(b).Pointer()
	return max(startA, startB) < min(startA+uintptr(len(a)), startB+uintptr(len(b)))
}
