package bench

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"runtime"
	"slices"
	"sort"
	"sync/atomic"

	"github.com/blocksort/blocksort/internal/sort/config"
	"github.com/blocksort/blocksort/internal/sort/input"
	"github.com/blocksort/blocksort/ocl"
	"github.com/blocksort/blocksort/sorting"
)

// A sortWorkload is an input to sort. When pairs are sorted, each value is its key's position in the input.
type sortWorkload[K sorting.Key] struct {
	keys    column[K]
	values  column[uint32]
	offsets []int // of the segments, none of which is empty
	order   []int // what Argsort returned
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

// measureSorts makes one input, and times each of the benchmark's ways to sort it.
func measureSorts[K sorting.Key](b *Sort, name string, length int) (results []SortResult, err error) {
	runtime.GC() // so that this workload can reuse the memory of the one before
	w := new(sortWorkload[K])
	defer func() { err = errors.Join(err, w.keys.close(), w.values.close()) }()
	keys, err := makeKeys[K](b, name, length)
	if err != nil {
		return nil, err
	}
	if err := w.keys.fill(b.Device, keys); err != nil {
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
	results = b.cases()
	for i := range results {
		if err := w.measure(b, &results[i]); err != nil {
			return nil, fmt.Errorf("%s: %w", results[i].Algorithm, err)
		}
	}
	return results, nil
}

// measure times the way to sort that r names, and fills in what it finds.
func (w *sortWorkload[K]) measure(b *Sort, r *SortResult) error {
	segments, closeSegments, err := w.cutIntoSegments(b.Device, r.Segments)
	if err != nil {
		return err
	}
	defer closeSegments()
	clock := new(stopwatch)
	options := append(slices.Clone(b.Options[r.Strategy]),
		sorting.WithAlgorithm(algorithms[r.Algorithm]), segments, config.Watching[sorting.Option](clock.watch))

	var seconds []float64
	for range 1 + b.Runs {
		if err := errors.Join(w.keys.reset(r.Slices), w.values.reset(r.Slices)); err != nil {
			return err
		}
		*clock, w.order = stopwatch{}, nil
		if r.Slices {
			runtime.GC() // frees the last run's scratch memory before the clock starts
		}
		took, err := timeRuns(1, func() error { return w.sort(b, r, options) })
		if err != nil {
			return err
		}
		seconds = append(seconds, took...)
	}
	r.WarmUp, r.Seconds = seconds[0], seconds[1:]
	if r.Slices {
		clock.describe(r)
		w.applyOrder()
	} else if err := errors.Join(w.keys.download(), w.values.download()); err != nil {
		return err
	}
	r.Distinct, err = w.check()
	return err
}

// cutIntoSegments sets the workload's offsets by a word of Sort.Segments, and returns the option for them. If the keys are
// on a device, so are the offsets, until release is called.
func (w *sortWorkload[K]) cutIntoSegments(d *ocl.Device, word string) (option sorting.Option, release func(), err error) {
	width, ok := SegmentWidth(word)
	if !ok {
		w.offsets = []int{0, len(w.keys.input)}
		return sorting.Option{}, func() {}, nil
	}
	w.offsets = input.Offsets(width, len(w.keys.input))
	if d == nil {
		return sorting.WithSegments(w.offsets), func() {}, nil
	}
	words := make([]uint32, len(w.offsets))
	for i, offset := range w.offsets {
		words[i] = uint32(offset)
	}
	buffer, err := ocl.Upload(d, words)
	return sorting.WithSegmentsBuffer(buffer), func() { _ = buffer.Close() }, err
}

// sort makes the call that is timed.
func (w *sortWorkload[K]) sort(b *Sort, r *SortResult, options []sorting.Option) (err error) {
	switch {
	case r.Algorithm == StdAlgorithm:
		for i, end := range w.offsets[1:] {
			slices.Sort(w.keys.sorted[w.offsets[i]:end])
		}
		return nil
	case b.Argsort:
		w.order, err = sorting.Argsort(w.keys.input, options...)
		return err
	case r.Slices && b.Pairs:
		return sorting.SortPairs(w.keys.sorted, w.values.sorted, options...)
	case r.Slices:
		return sorting.Sort(w.keys.sorted, options...)
	case b.Pairs:
		return sorting.SortBufferPairs(w.keys.sortedOnDevice, w.values.sortedOnDevice, options...)
	}
	return sorting.SortBuffer(w.keys.sortedOnDevice, options...)
}

// applyOrder turns the result of Argsort, if there is one, into that of sorting the pairs.
func (w *sortWorkload[K]) applyOrder() {
	onAllCores(len(w.order), func(start, end int) {
		for i := start; i < end; i++ {
			w.keys.sorted[i], w.values.sorted[i] = w.keys.input[w.order[i]], uint32(w.order[i])
		}
	})
}

// check verifies the result in one pass, since a reference sort would take far longer than the measurement. Every entry
// must be in its place, and the sum of the hashes of the keys with their segments must be the same as in the input. It
// returns the share of distinct keys.
func (w *sortWorkload[K]) check() (distinct float64, err error) {
	keys := w.keys.sorted
	var faults, hashDifference, allRepeats atomic.Uint64
	onAllCores(len(keys), func(start, end int) {
		var sum, repeats uint64
		segment := sort.SearchInts(w.offsets, start+1) - 1
		for i := start; i < end; i++ {
			if i == w.offsets[segment+1] {
				segment++
			}
			order := -1
			if i > w.offsets[segment] {
				order = cmp.Compare(keys[i-1], keys[i])
			}
			if order > 0 || !w.valueRightAt(i, order == 0, w.offsets[segment:]) {
				faults.Add(1)
				return
			}
			if order == 0 {
				repeats++
			}
			sum += (hashOf(keys[i]) - hashOf(w.keys.input[i])) * uint64(2*segment+1)
		}
		hashDifference.Add(sum)
		allRepeats.Add(repeats)
	})
	if faults.Load() > 0 || hashDifference.Load() != 0 {
		return 0, faultf("the result is wrong")
	}
	return 1 - float64(allRepeats.Load())/float64(len(keys)), nil
}

// valueRightAt reports whether value i, if there is one, is a position of its key in the input. That must lie between the
// first two offsets, and if the key ties with the one before, come after that one's.
func (w *sortWorkload[K]) valueRightAt(i int, ties bool, offsets []int) bool {
	values := w.values.sorted
	if values == nil {
		return true
	}
	from := int(values[i])
	return from >= offsets[0] && from < offsets[1] && w.keys.input[from] == w.keys.sorted[i] && (!ties || values[i-1] < values[i])
}

// hashOf converts the key both to an integer and to a float. The first keeps the low bits of a 64-bit integer, and the
// second the fraction of a float.
func hashOf[K sorting.Key](key K) uint64 {
	high, low := bits.Mul64(uint64(key)*31+math.Float64bits(float64(key)), 0x9e3779b97f4a7c15)
	return high ^ low
}
