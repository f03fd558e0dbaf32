package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/blocksort/blocksort/cmd/internal/cli"
	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/sort/config"
	"github.com/blocksort/blocksort/internal/sort/input"
	"github.com/blocksort/blocksort/ocl"
	"github.com/blocksort/blocksort/sorting"
)

// sortMeasurers has, for each type of key, the function that times each algorithm and strategy.
var sortMeasurers = map[string]func(*sortBench, input.Distribution, int) ([]sortResult, error){
	"uint8": measureSorts[uint8], "uint16": measureSorts[uint16], "uint32": measureSorts[uint32], "uint64": measureSorts[uint64],
	"int8": measureSorts[int8], "int16": measureSorts[int16], "int32": measureSorts[int32], "int64": measureSorts[int64],
	"float32": measureSorts[float32], "float64": measureSorts[float64],
}

// A sortWorkload is an input to sort. The values, if any, are the keys' positions.
type sortWorkload[K sorting.Key] struct {
	keys   column[K]
	values column[uint32]
}

// A column is an array of a workload: as it is before each run, and where it is sorted.
type column[T any] struct {
	input, sorted      []T
	original, onDevice *ocl.Buffer[T]
}

// fill puts the input on the device too, if there is one.
func (c *column[T]) fill(d *ocl.Device, input []T) (err error) {
	c.input, c.sorted = input, make([]T, len(input))
	if d == nil {
		return nil
	}
	if c.original, err = ocl.Upload(d, input); err == nil {
		c.onDevice, err = ocl.NewBuffer[T](d, len(input))
	}
	return err
}

// reset makes the input anew. On the device that is a copy within it, as in a program whose data is made there.
func (c *column[T]) reset(inSlices bool) error {
	if inSlices || c.input == nil {
		onAllCores(len(c.input), func(start, end int) { copy(c.sorted[start:end], c.input[start:end]) })
		return nil
	}
	from, doneFrom, _ := (*gpu.Handle)(c.original).Borrow() // both are open
	to, doneTo, _ := (*gpu.Handle)(c.onDevice).Borrow()
	defer doneFrom()
	defer doneTo()
	q := to.Device().Queue()
	q.Copy(to, 0, from, 0, int64(len(gpu.Bytes(c.input))))
	return q.Close()
}

func (c *column[T]) download() error {
	if c.input == nil {
		return nil
	}
	return c.onDevice.Download(c.sorted)
}

func (c *column[T]) close() error { return errors.Join(c.original.Close(), c.onDevice.Close()) }

func measureSorts[K sorting.Key](b *sortBench, distribution input.Distribution, length int) (results []sortResult, err error) {
	w := new(sortWorkload[K])
	defer func() { err = errors.Join(err, w.keys.close(), w.values.close()) }()
	var d *ocl.Device
	if !b.slices {
		d = b.placed.Devices[0]
	}
	if err := w.keys.fill(d, input.Make[K](distribution, length, 0)); err != nil {
		return nil, err
	}
	if b.pairs {
		positions := make([]uint32, length)
		onAllCores(length, func(start, end int) {
			for i := start; i < end; i++ {
				positions[i] = uint32(i)
			}
		})
		if err := w.values.fill(d, positions); err != nil {
			return nil, err
		}
	}
	for _, algorithm := range b.algorithms {
		strategies := b.strategies
		if len(strategies) == 0 || algorithm == stdAlgorithm {
			strategies = []string{""}
		}
		for _, strategy := range strategies {
			r := sortResult{Algorithm: algorithm, Strategy: strategy, Slices: b.slices || algorithm == stdAlgorithm}
			if err := w.measure(b, &r); err != nil {
				return nil, fmt.Errorf("%s: %w", algorithm, err)
			}
			results = append(results, r)
		}
	}
	return results, nil
}

func (w *sortWorkload[K]) measure(b *sortBench, r *sortResult) error {
	algorithm, inSlices, clock := r.Algorithm, r.Slices, new(stopwatch)
	options := append(b.options(r.Strategy), sorting.WithAlgorithm(sortAlgorithms[algorithm]), config.Watching[sorting.Option](clock.watch))
	sort := func() error {
		switch {
		case algorithm == stdAlgorithm:
			slices.Sort(w.keys.sorted)
			return nil
		case inSlices && b.pairs:
			return sorting.SortPairs(w.keys.sorted, w.values.sorted, options...)
		case inSlices:
			return sorting.Sort(w.keys.sorted, options...)
		case b.pairs:
			return sorting.SortBufferPairs(w.keys.onDevice, w.values.onDevice, options...)
		}
		return sorting.SortBuffer(w.keys.onDevice, options...)
	}

	var seconds []float64
	for range 1 + b.runs {
		if err := errors.Join(w.keys.reset(inSlices), w.values.reset(inSlices)); err != nil {
			return err
		}
		if *clock = (stopwatch{}); inSlices {
			runtime.GC() // of the last run's copy of the data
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

// check takes one pass, where a reference sort would take far longer than the measurement. The keys must be in order
// and have the input's sum of hashes. A value must be its key's position, and rise among equal keys.
func (w *sortWorkload[K]) check() error {
	var faults, balance atomic.Uint64
	onAllCores(len(w.keys.sorted), func(start, end int) {
		var sum uint64
		for i := start; i < end; i++ {
			sum += hashOf(w.keys.sorted[i]) - hashOf(w.keys.input[i])
			if !w.rightAt(i) {
				faults.Add(1)
				return
			}
		}
		balance.Add(sum)
	})
	if faults.Load() > 0 || balance.Load() != 0 {
		return cli.WithStatus(cli.Fault, errors.New("the result is wrong"))
	}
	return nil
}

func (w *sortWorkload[K]) rightAt(i int) bool {
	keys, values, step := w.keys.sorted, w.values.sorted, -1
	if i > 0 {
		step = cmp.Compare(keys[i-1], keys[i])
	}
	if values == nil {
		return step <= 0
	}
	from := int(values[i])
	return from < len(keys) && w.keys.input[from] == keys[i] && (step < 0 || step == 0 && values[i-1] < values[i])
}

// hashOf takes in both the bits of a wide integer and the fraction of a float.
func hashOf[K sorting.Key](key K) uint64 {
	high, low := bits.Mul64(uint64(key)*31+math.Float64bits(float64(key)), 0x9e3779b97f4a7c15)
	return high ^ low
}
