package selftest

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/sort/config"
	"github.com/blocksort/blocksort/internal/sort/device"
	"github.com/blocksort/blocksort/internal/sort/input"
	"github.com/blocksort/blocksort/ocl"
	"github.com/blocksort/blocksort/sorting"
	"github.com/blocksort/blocksort/verify"
)

// sortLength makes many full tiles and a partial one, with any algorithm.
const sortLength = 70_001

var errNotStableOrder = errors.New("the order is not that of slices.SortStableFunc")

// sorts gives a result for each way to sort, and then one for each kernel. Only whole sorts are checked, so a kernel
// passes or fails with the cases that launched it.
func sorts(ctx context.Context, d *gpu.Device, seed uint64) []Result {
	var ways, kernels []Result
	opts := []sorting.Option{sorting.WithDevices((*ocl.Device)(d)), sorting.WithContext(ctx)}
	cases := slices.Concat(
		algorithmCases(seed), specialCases(d, seed), sampleCases(d, seed), bufferCases(d, seed), orderCases(seed), checkCases(seed))
	for _, c := range cases {
		stop := d.Profile()
		err := c.run(slices.Concat(opts, c.opts)...)
		resultFor(&ways, "sorting", c.way).note(c.name, err)
		for _, kernel := range launchedKernels(stop()) {
			resultFor(&kernels, "sort kernels", kernel).note(c.way+", "+c.name, err)
		}
	}
	return append(ways, kernels...)
}

// A sortCase is one checked sort. Cases of the same way to sort share a line of the self-test.
type sortCase struct {
	way, name string
	run       func(...sorting.Option) error
	opts      []sorting.Option
}

// keysCase sorts keys alone and as pairs.
func keysCase[K sorting.Key](way, name string, keys []K, opts ...sorting.Option) sortCase {
	return sortCase{way, name, func(opts ...sorting.Option) error { return verify.Sort(keys, opts...) }, opts}
}

// algorithmCases gives each algorithm each distribution.
func algorithmCases(seed uint64) (cases []sortCase) {
	for i, distribution := range input.Distributions {
		keys := input.Make[int32](distribution, sortLength, seed)
		for _, algorithm := range []sorting.Algorithm{sorting.Radix, sorting.Bitonic, sorting.Quick, sorting.Bucket} {
			opts := []sorting.Option{sorting.WithAlgorithm(algorithm)}
			if i%2 == 1 {
				opts = append(opts, sorting.Descending())
			}
			cases = append(cases, keysCase(algorithm.String(), distribution.Name, keys, opts...))
		}
	}
	return cases
}

// specialCases launch the kernels that run only for long input, floats, segments or structs.
func specialCases(d *gpu.Device, seed uint64) []sortCase {
	const longInput = "radix, long input"
	long := input.Make[int32](input.Uniform, device.SurveyedFrom(d)+1, seed)
	wide := input.Make[uint64](input.Uniform, device.SurveyedFrom(d)/2+1, seed)

	radix := sorting.WithAlgorithm(sorting.Radix)
	return []sortCase{
		keysCase(longInput, "uniform", long, radix),
		keysCase(longInput, "reversed", slices.Sorted(slices.Values(long)), radix, sorting.Descending()),
		keysCase(longInput, "with a byte that never varies", masked(long, ^0xff00), radix),
		keysCase(longInput, "of 24 bits", masked(long, 1<<24-1), radix), // stored as halves, like those of 40 bits
		keysCase(longInput, "uniform, of 8 bytes", wide, radix),
		keysCase(longInput, "of 40 bits", masked(wide, 1<<40-1), radix),
		keysCase("floats", "NaNs and zeros", awkwardFloats(sortLength, seed)),
		keysCase("segments", "uneven, by radix", long[:sortLength], radix, sorting.WithSegments([]int{0, 1, 1, 40, sortLength / 2, sortLength})),
		{way: "structs", name: "by one field", run: func(opts ...sorting.Option) error { return sortStructs(seed, opts) }},
	}
}

func masked[K int32 | uint64](keys []K, mask K) []K {
	keys = slices.Clone(keys)
	for i := range keys {
		keys[i] &= mask
	}
	return keys
}

// awkwardFloats returns uniform floats among which are NaNs, infinities and zeros of both signs.
func awkwardFloats(n int, seed uint64) []float64 {
	floats := input.Make[float64](input.Uniform, n, seed)
	special := []float64{math.NaN(), 0, math.Inf(-1), math.Copysign(0, -1), -math.NaN(), math.Inf(1)}
	for i := 0; i < n; i += 7 {
		floats[i] = special[i%len(special)]
	}
	return floats
}

// sampleCases launch the kernels of the sample sort and of segments, which run only if no algorithm is named. Nearly all sort
// one type of key, since each type needs programs of its own.
func sampleCases(d *gpu.Device, seed uint64) []sortCase {
	floats := awkwardFloats(device.SampledFrom(d), seed)
	for i := 1; i < len(floats); i += 2 { // clumps that are far narrower than a leaf
		floats[i] = math.Round(floats[i]*1000) + floats[i-1]*1e-9
	}

	// These are evenly spread. Neighbours are equal, so that the MSD radix sort leaves them to the sample sort.
	even, bits := make([]float64, len(floats)), input.Make[uint64](input.Uniform, len(floats), seed)
	for i := range even {
		even[i] = 1 + float64(bits[i/16]>>12)/(1<<52)
	}

	// The longest segment has a sample that is sorted in several pieces.
	const longest = 1 << 19
	var ranges []sorting.Range
	end := 0
	for length := longest; length > 0; length = length * 2 / 5 {
		ranges = append(ranges, sorting.Range{Start: end + 1, End: end + 1 + length})
		end += 1 + length
	}
	cases := []sortCase{
		keysCase("sample sort", "clumped floats", floats),
		keysCase("sample sort", "evenly spread floats", even),
		keysCase("segments", "of all lengths, with gaps", floats[:end], sorting.WithSegmentRanges(ranges), sorting.Descending()),
		keysCase("segments", "of one width", floats[:sortLength], sorting.WithSegmentWidth(16)),
	}
	if d.Traits().PTX { // there keys of 4 bytes are split in a way of their own
		cases = append(cases, keysCase("segments", "of 4-byte keys", input.Make[int32](input.Uniform, end, seed), sorting.WithSegmentRanges(ranges)))
	}
	return cases
}

// checkCases launch the kernels that check a sort under an untrusted driver.
func checkCases(seed uint64) []sortCase {
	const way = "checks"
	keys, checking := input.Make[int32](input.Uniform, sortLength, seed), []sorting.Option{config.Checking[sorting.Option]()}
	return []sortCase{
		keysCase(way, "of numbers", keys, checking...),
		{way, "of structs", func(opts ...sorting.Option) error { return sortStructs(seed, opts) }, checking},
		{way, "of top-k", func(opts ...sorting.Option) error { return verify.TopK(keys, 10, opts...) }, checking},
	}
}

func sortStructs(seed uint64, opts []sorting.Option) error {
	type item struct{ key, position int32 }
	const byKey = "typedef struct { int key, position; } Item; bool less(Item a, Item b) { return a.key < b.key; }"
	items := make([]item, sortLength)
	for i, key := range input.Make[int8](input.Uniform, sortLength, seed) {
		items[i] = item{int32(key), int32(i)}
	}
	want := slices.SortedStableFunc(slices.Values(items), func(a, b item) int { return cmp.Compare(a.key, b.key) })
	if err := sorting.SortStructs(items, byKey, opts...); err != nil {
		return err
	}
	if !slices.Equal(items, want) {
		return errNotStableOrder
	}
	return nil
}
