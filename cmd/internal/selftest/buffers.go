package selftest

import (
	"cmp"
	"errors"
	"slices"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/sort/input"
	"github.com/blocksort/blocksort/ocl"
	"github.com/blocksort/blocksort/sorting"
)

// bufferCases check segments whose offsets stay on the device, which package verify would download. The keys have the type
// of those of sampleCases, and so need no new programs.
func bufferCases(d *gpu.Device, seed uint64) []sortCase {
	keys, offsets := input.Make[float64](input.Uniform, sortLength, seed), []uint32{0, 1, 1, 9, 40, 500, 3000, sortLength}
	run := func(opts ...sorting.Option) error {
		return sortSegmentsInBuffers((*ocl.Device)(d), keys, offsets, opts)
	}
	return []sortCase{{way: "segments", name: "with offsets in a buffer", run: run}}
}

// sortSegmentsInBuffers sorts keys with their positions, and checks both.
func sortSegmentsInBuffers(d *ocl.Device, keys []float64, offsets []uint32, opts []sorting.Option) error {
	order := make([]uint32, len(keys))
	for i := range order {
		order[i] = uint32(i)
	}
	keyBuffer, keysErr := ocl.Upload(d, keys)
	orderBuffer, orderErr := ocl.Upload(d, order)
	offsetBuffer, offsetsErr := ocl.Upload(d, offsets)
	defer func() { _, _, _ = keyBuffer.Close(), orderBuffer.Close(), offsetBuffer.Close() }() // which do nothing for a nil buffer
	if err := cmp.Or(keysErr, orderErr, offsetsErr); err != nil {
		return err
	}

	opts = append(slices.Clip(opts), sorting.WithSegmentsBuffer(offsetBuffer))
	if err := sorting.SortBufferPairs(keyBuffer, orderBuffer, opts...); err != nil {
		return err
	}
	gotKeys, gotOrder := make([]float64, len(keys)), make([]uint32, len(keys))
	if err := errors.Join(keyBuffer.Download(gotKeys), orderBuffer.Download(gotOrder)); err != nil {
		return err
	}

	for i, end := range offsets[1:] {
		slices.SortStableFunc(order[offsets[i]:end], func(a, b uint32) int { return cmp.Compare(keys[a], keys[b]) })
	}
	for i, from := range order {
		if gotOrder[i] != from || gotKeys[i] != keys[from] {
			return errNotStableOrder
		}
	}
	return nil
}
