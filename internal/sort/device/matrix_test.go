package device

import (
	"fmt"
	"slices"
	"testing"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
	"github.com/blocksort/blocksort/internal/sort/input"
	"github.com/blocksort/blocksort/internal/sort/key"
)

// edges returns the lengths around each size at which a job's kernels take another path.
func edges(s sorter) []int {
	e, msd, sweep := newEntrySorter(s).tuning, s.Tuning.msdFor(s.Order.Size), newSweepSorter(s).tuning
	lengths := []int{0, 1, 2, 3, 33, e.bitonicTileLen()<<min(e.GlobalDegree, 3) + 5, 3*sweep.tileLen() + 77}
	sizes := []int{e.bitonicTileLen(), 2 * e.bitonicTileLen(), e.Quick.tileLen(), sweep.tileLen(), s.Tuning.SurveyFrom >> (s.Order.Size / 8)}
	if !s.stable() {
		sizes = append(sizes, msd.Partition.tileLen(), 2*msd.meanBucketLen())
	}
	for _, size := range sizes {
		lengths = append(lengths, size-1, size, size+1)
	}
	slices.Sort(lengths)
	return slices.Compact(lengths)
}

// TestMatrix crosses algorithms, types, distributions, directions and lengths, for keys alone and for pairs. Short
// of the full matrix, every two of algorithm, type and distribution still meet, and the rest take turns.
func TestMatrix(t *testing.T) {
	if gputest.Simulated() || testing.Short() {
		t.Skip("TestEachKernel has the small cases")
	}
	d := gputest.Device(t)
	for i, test := range []func(*testing.T, *gpu.Device, int){
		matrix[uint8], matrix[int8], matrix[uint16], matrix[int16], matrix[uint32], matrix[int32],
		matrix[uint64], matrix[int64], matrix[float32], matrix[float64],
	} {
		test(t, d, i)
	}
}

func matrix[K key.Key](t *testing.T, d *gpu.Device, turn int) {
	for i, distribution := range input.Distributions {
		t.Run(fmt.Sprintf("%T/%s", K(0), distribution.Name), func(t *testing.T) {
			t.Parallel()
			for variant := range 4 {
				job := Job{Order: key.OrderOf[K](variant%2 == 1), ValueSize: variant / 2 * wordSize, Tuning: testTuning(d)}
				for j, n := range edges(sorter{job, d}) {
					with := []Algorithm{Auto, Radix, Bitonic, Quick, Bucket}
					if !gputest.Full() {
						if (turn+i+j)%4 != variant {
							continue
						}
						with = with[(i+j/4)%len(with):][:1]
					}
					keys := input.Make[K](distribution, n, uint64(variant))
					if (i+j)%3 == 0 {
						withExtremes(keys)
					}
					check(t, d, job, keys, distribution.Name, with...)
				}
			}
		})
	}
}

// TestEachKernel is small enough for Oclgrind, and has each kernel work on full and partial tiles.
func TestEachKernel(t *testing.T) {
	d := gputest.Device(t)
	skewed := input.Distributions[len(input.Distributions)-1]
	descending := key.Order{Descending: true}
	for algorithm, name := range algorithms {
		t.Run(name, func(t *testing.T) {
			job := Job{Algorithm: algorithm, Tuning: &shrunken}
			check(t, d, job, withExtremes(input.Make[int32](skewed, 1100, 1)), skewed.Name)
			job.ValueSize, job.Order = wordSize, descending
			check(t, d, job, withExtremes(input.Make[float64](input.Uniform, 530, 1)), "uniform")
		})
	}
}

// TestOwnTuning runs the tuning that users get, with nothing lowered.
func TestOwnTuning(t *testing.T) {
	if gputest.Simulated() || testing.Short() {
		t.Skip("the tiles are too large")
	}
	d := gputest.Device(t)
	tuning := tuningOf(d.Traits())
	lengths := []int{tuning.SurveyFrom + 4321}
	if gputest.Full() {
		lengths = append(lengths, 4095, 4096, 4097, 700_001)
	}
	for _, n := range lengths {
		t.Run(fmt.Sprint(n), func(t *testing.T) {
			t.Parallel()
			check(t, d, Job{Tuning: tuning}, input.Make[uint32](input.Uniform, n, 1), "uniform", Radix, Bitonic, Quick, Bucket)
		})
		t.Run(fmt.Sprint(n, " pairs"), func(t *testing.T) {
			t.Parallel()
			check(t, d, Job{Tuning: tuning, ValueSize: wordSize}, input.Make[uint32](input.Uniform, n, 1), "uniform", Radix)
		})
	}
}
