package device

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
	"github.com/blocksort/blocksort/internal/sort/input"
	"github.com/blocksort/blocksort/internal/sort/key"
)

// samplingTuning returns a tuning under which Auto gives the sample sort all input that is surveyed and not in order,
// and always draws the full sample.
func samplingTuning(d *gpu.Device) *Tuning {
	tuning := *testTuning(d)
	tuning.MSD4.DigitBits, tuning.MSD8.DigitBits = 0, 0
	for _, row := range tuning.Sample.rows() {
		row.FromPasses, row.EvenLeafLen = math.MinInt32, 0
	}
	return &tuning
}

// sampledPositions returns where draw_sample looks in one root of n keys.
func sampledPositions(t sampleTuning, n int) []int {
	positions := make([]int, t.treeFor(n).leaves()*t.SamplePerLeaf)
	for i := range positions {
		chunk := i / t.SampleRun
		hash := uint32(chunk)
		hash = (hash ^ hash>>16) * 0x85ebca6b
		hash = (hash ^ hash>>13) * 0xc2b2ae35
		fraction := (uint64(chunk)<<32 | uint64(hash^hash>>16)) / uint64(len(positions)/t.SampleRun)
		positions[i] = int(fraction*uint64(n/t.SampleRun)>>32)*t.SampleRun + i%t.SampleRun
	}
	return positions
}

// misleading overwrites the keys that the sample will draw, so that it says nothing about the others.
func misleading[K key.Key](t sampleTuning, keys []K, decoy func(i int) K) []K {
	for i, at := range sampledPositions(t, len(keys)) {
		keys[at] = decoy(i)
	}
	return keys
}

// The result alone would not show which way it was reached, so these cases also say which kernels must run.
func TestSamplePaths(t *testing.T) {
	d := gputest.Device(t)
	tuning := samplingTuning(d)
	tuning.Sample.KeysOf8 = tuning.Sample.ValuesUpTo4 // so that one input misleads both
	row := tuning.Sample.KeysOf8
	oneLevel, twoLevels := 8*row.LeafLen-5, row.MostWays*row.MostLeafLen+1
	keysOf := func(n int, f func(i int, k uint64) uint64) []uint64 {
		return mapped(input.Make[uint64](input.Uniform, n, 5), f)
	}
	narrow := func(_ int, k uint64) uint64 { return k >> 20 }
	type counts = map[string]int

	for turn, c := range []struct {
		name string
		keys []uint64
		want counts
	}{
		{"one level", keysOf(oneLevel, narrow), counts{"split_tiles": 1}},
		{"two levels", keysOf(twoLevels, narrow), counts{"split_tiles": 2}},
		{"three common keys", keysOf(oneLevel*2, func(_ int, k uint64) uint64 { return []uint64{0, 1 << 40, math.MaxUint64}[k%3] }),
			counts{"merge_pieces": 0}},
		{"crowded bins of all lengths", keysOf(oneLevel, func(_ int, k uint64) uint64 { return k>>58*(k>>52&63)<<36 | k&0xff }), nil},
		{"keys so close that each has its own bin", keysOf(oneLevel, func(_ int, k uint64) uint64 { return k % uint64(7*row.LeafLen) }), nil},
		{"wide keys that differ only in their low bits", keysOf(oneLevel, func(_ int, k uint64) uint64 { return k & (0xff<<56 | 7) }), nil},
		{"all keys in the last leaf", misleading(row, keysOf(oneLevel, narrow), func(i int) uint64 { return uint64(i) }),
			counts{"merge_pieces": 4}},
		{"all keys in the first leaf", misleading(row, keysOf(twoLevels, narrow), func(int) uint64 { return math.MaxUint64 }),
			counts{"split_tiles": 2}},
	} {
		t.Run(c.name, func(t *testing.T) {
			valueSizes := []int{0, wordSize}
			if gputest.Simulated() { // the cases take turns, to save time
				valueSizes = valueSizes[(turn+1)%2:][:1]
			}
			for _, valueSize := range valueSizes {
				got := launches(d, func() { check(t, d, Job{ValueSize: valueSize, Tuning: tuning}, c.keys, c.name) })
				for kernel, want := range c.want {
					if got[kernel] != want {
						t.Errorf("values of %d bytes: %s ran %d times, want %d; all: %v", valueSize, kernel, got[kernel], want, got)
					}
				}
				if got["finish_leaves"] != 1 {
					t.Errorf("values of %d bytes: the sample sort did not run: %v", valueSize, got)
				}
			}
		})
	}
}

func TestAutoChoosesByTheSurvey(t *testing.T) {
	if gputest.Simulated() {
		t.Skip("the host makes the choice, and other tests run each kernel")
	}
	d := gputest.Device(t)
	n := 4*testTuning(d).MSD8.meanBucketLen() - 9
	keysOf := func(f func(i int, k uint64) uint64) []uint64 {
		return mapped(input.Make[uint64](input.Uniform, n, 3), f)
	}
	even := keysOf(func(_ int, k uint64) uint64 { return k })
	skewed := keysOf(func(_ int, k uint64) uint64 { return k >> (k % 32) })
	for _, c := range []struct {
		name       string
		job        Job
		keys       []uint64
		want, skip string // kernels
	}{
		{"even keys", Job{}, even, "finish_buckets", "finish_leaves"},
		{"even pairs", Job{ValueSize: wordSize}, even, "finish_leaves", "count_buckets"},
		{"skewed keys", Job{}, skewed, "finish_leaves", "count_buckets"},
		{"evenly spread keys that repeat", Job{}, keysOf(func(_ int, k uint64) uint64 { return k % 64 * 0x9e3779b97f4a7c15 }),
			"finish_leaves", "count_buckets"},
		{"keys that the MSD sort fails on", Job{}, append(keysOf(func(_ int, k uint64) uint64 { return k >> 8 }), 1<<63),
			"finish_leaves", ""},
		{"two bytes that vary", Job{ValueSize: wordSize}, keysOf(func(_ int, k uint64) uint64 { return k >> 48 }), "sweep", "finish_leaves"},
		{"Radix by name", Job{Algorithm: Radix}, skewed, "sweep", "finish_leaves"},
		{"no survey", Job{NoSurvey: true}, skewed, "sweep", "finish_leaves"},
	} {
		if got := launches(d, func() { check(t, d, c.job, c.keys, c.name) }); got[c.want] == 0 || got[c.skip] > 0 {
			t.Errorf("%s: want %s and not %s, and these ran: %v", c.name, c.want, c.skip, got)
		}
	}
}

// awkwardKeys draws keys from a few clusters of random sizes and widths, which may be single keys. Their bits are what is
// drawn, so floats include NaNs.
func awkwardKeys[K key.Key](random *rand.Rand, n int) []K {
	type cluster struct{ base, mask uint64 }
	clusters := make([]cluster, 1+random.IntN(1<<random.IntN(8)))
	for i := range clusters {
		clusters[i] = cluster{random.Uint64() << random.IntN(65), math.MaxUint64 >> random.IntN(80)}
	}
	keys := make([]K, n)
	for i := range keys {
		c := clusters[random.IntN(1+random.IntN(len(clusters)))]
		copy(gpu.Bytes(keys[i:i+1]), gpu.Bytes([]uint64{c.base ^ random.Uint64()&c.mask}))
	}
	if random.IntN(3) == 0 { // then neighbours go to the same child, and most strips are empty
		slices.Sort(keys[:random.IntN(n+1)])
	}
	return withExtremes(keys)
}

// propertyRounds returns how many random cases a property test tries for each kind of job.
func propertyRounds() int {
	switch {
	case gputest.Simulated():
		return 1
	case gputest.Runtime() == "gpu":
		return 6
	case gputest.Full():
		return 200
	}
	return 20
}

// eachSampledKind runs a test for kinds of job that between them have every width and form of key, word and value.
func eachSampledKind(t *testing.T, float64s, int32s, uint64s, float32s, int8s func(*testing.T, Job)) {
	for _, c := range []struct {
		name      string
		test      func(*testing.T, Job)
		valueSize int
		always    bool
	}{
		{"float64", float64s, wordSize, true}, {"int32", int32s, 0, true}, {"uint64", uint64s, 0, false}, {"uint64", uint64s, 8, false},
		{"float64", float64s, 0, false}, {"float32", float32s, 3, false}, {"int8", int8s, 0, false}, {"int8", int8s, 6, false},
	} {
		if c.always || gputest.Full() && !gputest.Simulated() {
			t.Run(fmt.Sprintf("%s with %d bytes", c.name, c.valueSize), func(t *testing.T) {
				c.test(t, Job{ValueSize: c.valueSize})
			})
		}
	}
}

func TestSampleSortAgainstSortStableFunc(t *testing.T) {
	eachSampledKind(t, sampleProperty[float64], sampleProperty[int32], sampleProperty[uint64], sampleProperty[float32], sampleProperty[int8])
}

// A tuning that never uses guides, as the H100's for keys of 4 bytes, builds another form of finish_leaves.
func TestSampleSortWithoutGuides(t *testing.T) {
	tuning := samplingTuning(gputest.Device(t))
	tuning.Sample.KeysUpTo4.GuidedFrom = tuning.Sample.KeysUpTo4.Guides + 1
	sampleProperty[int32](t, Job{Tuning: tuning})
}

func sampleProperty[K key.Key](t *testing.T, job Job) {
	d := gputest.Device(t)
	job.Tuning = cmp.Or(job.Tuning, samplingTuning(d))
	row := job.Tuning.sampleFor(gpu.SizeOf[K](), job.ValueSize)
	// The longest input has three levels, unless that would take too long.
	longest := min(2*row.MostWays*row.MostWays*row.MostLeafLen, 2_000_000)
	if gputest.Simulated() {
		longest = 2000
	}
	for round := range propertyRounds() {
		random := rand.New(rand.NewPCG(16, uint64(round)))
		keys := awkwardKeys[K](random, job.Tuning.SurveyFrom+random.IntN(longest>>random.IntN(4)))
		if round%2 == 1 {
			decoys := awkwardKeys[K](random, 100)
			misleading(row, keys, func(i int) K { return decoys[i%len(decoys)] })
		}
		job.Order.Descending = random.IntN(2) == 1
		check(t, d, job, keys, fmt.Sprint("round ", round))
	}
}

// In a stable sort all NaNs are equal, and so are both zeros, although their codes differ. A splitter must not part them.
func TestSplittersKeepEqualFloatsTogether(t *testing.T) {
	d := gputest.Device(t)
	job := Job{ValueSize: wordSize, Tuning: samplingTuning(d)}
	row := job.Tuning.sampleFor(8, job.ValueSize)
	const sign, infinity = 1 << 63, 0x7ff << 52
	nans := []uint64{infinity + 1, sign - 1, sign | infinity + 1, math.MaxUint64}
	numbers := []uint64{0, sign, 1, sign | 1, infinity, sign | infinity}
	random := rand.New(rand.NewPCG(16, 0))
	// The sample is made to hold only one key, so the splitters are its code and the next.
	all := slices.Concat(numbers, nans)
	commons := all[:len(numbers)+1]
	if gputest.Simulated() {
		commons = all[:1] // the others run the same code
	}
	for _, common := range commons {
		keys := make([]float64, max(job.Tuning.SurveyFrom, 5*row.LeafLen))
		for i := range keys {
			keys[i] = math.Float64frombits(all[random.IntN(len(all))])
		}
		misleading(row, keys, func(int) float64 { return math.Float64frombits(common) })
		for _, job.Order.Descending = range []bool{false, true} {
			check(t, d, job, keys, fmt.Sprintf("keys around %#x", common))
		}
	}
}

func TestAThirdLevelMustSaveAnotherPass(t *testing.T) {
	for _, c := range []struct{ size, length, want int }{{4, 1 << 28, 3}, {4, 1 << 29, 4}, {8, 1 << 28, 4}, {8, 1 << 29, 5}} {
		if got := h100.sampleFor(c.size, 0).leastPasses(c.length); got != c.want {
			t.Errorf("%d keys of %d bytes get the sample sort if %d bytes vary, want %d", c.length, c.size, got, c.want)
		}
	}
}

func TestTreesGrowWithTheLength(t *testing.T) {
	for _, row := range slices.Concat(h100.Sample.rows(), portable.Sample.rows(), shrunken.Sample.rows()) {
		leavesBefore := 0
		for n := int64(1); n <= MaxLen; n += n/50 + 1 {
			shape := row.treeFor(int(n))
			leaves := shape.leaves()
			if leaves < leavesBefore || shape.ways > row.MostWays || int64(leaves)*int64(row.MostLeafLen) < n {
				t.Fatalf("%d keys get the tree %+v, and fewer got %d leaves", n, shape, leavesBefore)
			}
			leavesBefore = leaves
		}
	}
}
