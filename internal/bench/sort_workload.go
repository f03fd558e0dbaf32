package bench

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/blocksort/blocksort/internal/sort/config"
	"github.com/blocksort/blocksort/internal/sort/input"
	"github.com/blocksort/blocksort/ocl"
	"github.com/blocksort/blocksort/sorting"
)

// A sortWorkload is an input to sort. When pairs are sorted, each value is its key's position in the input.
type sortWorkload[K sorting.Key] struct {
	keys   column[K]
	values column[uint32]
}

// A column is the keys or the values of a workload. It keeps the input, so that each run can start from a fresh copy.
// The zero column stands for no values.
type column[T any] struct {
	input, sorted                 []T
	inputOnDevice, sortedOnDevice *ocl.Buffer[T] // nil when slices are sorted
}

// fill sets the column's input, and uploads it unless d is nil.
func (c *column[T]) fill(d *ocl.Device, input []T) (err error) {
	c.input, c.sorted = input, make([]T, len(input))
	if d == nil {
		return nil
	}
	if c.inputOnDevice, err = ocl.Upload(d, input); err != nil {
		return err
	}
	c.sortedOnDevice, err = ocl.NewBuffer[T](d, len(input))
	return err
}

// reset copies the input to where it will be sorted. On a device the copy stays within the device, so the sort starts
// as it would in a program that makes its data there.
func (c *column[T]) reset(inSlices bool) error {
	if inSlices || c.input == nil {
		onAllCores(len(c.input), func(start, end int) { copy(c.sorted[start:end], c.input[start:end]) })
		return nil
	}
	return c.sortedOnDevice.CopyFrom(c.inputOnDevice)
}

func (c *column[T]) download() error {
	if c.input == nil {
		return nil
	}
	return c.sortedOnDevice.Download(c.sorted)
}

func (c *column[T]) close() error {
	return errors.Join(c.inputOnDevice.Close(), c.sortedOnDevice.Close())
}

// measureSorts makes one input, and times each of the benchmark's algorithms and strategies on it.
func measureSorts[K sorting.Key](b *Sort, distribution input.Distribution, length int) (results []SortResult, err error) {
	runtime.GC() // so that this workload can reuse the memory of the one before
	w := new(sortWorkload[K])
	defer func() { err = errors.Join(err, w.keys.close(), w.values.close()) }()
	if err := w.keys.fill(b.Device, input.Make[K](distribution, length, 0)); err != nil {
		return nil, err
	}
	if b.Pairs {
		positions := make([]uint32, length)
		onAllCores(length, func(start, end int) {
			for i := start; i < end; i++ {
				positions[i] = uint32(i)
			}
		})
		if err := w.values.fill(b.Device, positions); err != nil {
			return nil, err
		}
	}
	for _, algorithm := range b.Algorithms {
		strategies := b.Strategies
		if len(strategies) == 0 || algorithm == StdAlgorithm {
			strategies = []string{""}
		}
		for _, strategy := range strategies {
			r := SortResult{Algorithm: algorithm, Strategy: strategy, Slices: b.Device == nil || algorithm == StdAlgorithm}
			if err := w.measure(b, &r); err != nil {
				return nil, fmt.Errorf("%s: %w", algorithm, err)
			}
			results = append(results, r)
		}
	}
	return results, nil
}

// measure times the algorithm and the strategy that r names, and fills in r's times.
func (w *sortWorkload[K]) measure(b *Sort, r *SortResult) error {
	algorithm, inSlices := r.Algorithm, r.Slices
	clock := new(stopwatch)
	options := append(slices.Clone(b.Options[r.Strategy]),
		sorting.WithAlgorithm(algorithms[algorithm]), config.Watching[sorting.Option](clock.watch))
	sort := func() error {
		switch {
		case algorithm == StdAlgorithm:
			slices.Sort(w.keys.sorted)
			return nil
		case inSlices && b.Pairs:
			return sorting.SortPairs(w.keys.sorted, w.values.sorted, options...)
		case inSlices:
			return sorting.Sort(w.keys.sorted, options...)
		case b.Pairs:
			return sorting.SortBufferPairs(w.keys.sortedOnDevice, w.values.sortedOnDevice, options...)
		}
		return sorting.SortBuffer(w.keys.sortedOnDevice, options...)
	}

	var seconds []float64
	for range 1 + b.Runs {
		if err := errors.Join(w.keys.reset(inSlices), w.values.reset(inSlices)); err != nil {
			return err
		}
		*clock = stopwatch{}
		if inSlices {
			runtime.GC() // frees the last run's scratch memory before the clock starts
		}
		took, err := timeRuns(1, sort)
		if err != nil {
			return err
		}
		seconds = append(seconds, took...)
	}
	r.WarmUp, r.Seconds = seconds[0], seconds[1:]
	if inSlices {
		clock.describe(r)
	} else if err := errors.Join(w.keys.download(), w.values.download()); err != nil {
		return err
	}
	return w.check()
}

// check verifies the result in one pass, since a reference sort would take far longer than the measurement. Every entry
// must be in its place, and the sum of the keys' hashes must be the same as in the input.
func (w *sortWorkload[K]) check() error {
	var faults, hashDifference atomic.Uint64
	onAllCores(len(w.keys.sorted), func(start, end int) {
		var sum uint64
		for i := start; i < end; i++ {
			sum += hashOf(w.keys.sorted[i]) - hashOf(w.keys.input[i])
			if !w.rightAt(i) {
				faults.Add(1)
				return
			}
		}
		hashDifference.Add(sum)
	})
	if faults.Load() > 0 || hashDifference.Load() != 0 {
		return faultf("the result is wrong")
	}
	return nil
}

// rightAt reports whether entry i belongs after entry i-1. Its value must be the position of its key in the input, and
// among equal keys those positions must rise.
func (w *sortWorkload[K]) rightAt(i int) bool {
	keys, values := w.keys.sorted, w.values.sorted
	order := -1
	if i > 0 {
		order = cmp.Compare(keys[i-1], keys[i])
	}
	if values == nil {
		return order <= 0
	}
	from := int(values[i])
	return from < len(keys) && w.keys.input[from] == keys[i] && (order < 0 || order == 0 && values[i-1] < values[i])
}

// hashOf converts the key both to an integer and to a float. The first keeps the low bits of a 64-bit integer, and the
// second the fraction of a float.
func hashOf[K sorting.Key](key K) uint64 {
	high, low := bits.Mul64(uint64(key)*31+math.Float64bits(float64(key)), 0x9e3779b97f4a7c15)
	return high ^ low
}
