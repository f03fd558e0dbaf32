package quick

import (
	"context"
	_ "embed"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/sort/input"
	"github.com/blocksort/blocksort/internal/sort/key"
	"github.com/blocksort/blocksort/internal/workers"
)

// inEachForm runs a test for both widths of key, in each form that the processor has.
func inEachForm(t *testing.T, for32, for64 func(*testing.T)) {
	for name := range Forms {
		t.Run(name+"/int32", for32)
		t.Run(name+"/int64", for64)
	}
}

// randomKeys draws from the whole range, or from a few values that include its ends.
func randomKeys[K Integer](r *rand.Rand, n int) []K {
	keys, few := make([]K, n), []K{leastOf[K](), ^leastOf[K](), 0, -1, ^leastOf[K]() - 1, leastOf[K]() + 1}
	r.Shuffle(len(few), func(i, j int) { few[i], few[j] = few[j], few[i] })
	few, percentFew := few[:1+r.IntN(len(few))], []int{0, 30, 98, 100}[r.IntN(4)]
	for i := range keys {
		keys[i] = K(r.Uint64())
		if r.IntN(100) < percentFew {
			keys[i] = few[r.IntN(len(few))]
		}
	}
	return keys
}

// guarded returns what a loop makes of a copy of the keys. It fails the test if the loop changes the memory around them.
func guarded[K Integer](t *testing.T, keys []K, loop func([]K)) []K {
	guard := slices.Repeat([]K{0x5a5a5a5a}, 256+len(keys)%16)
	memory := slices.Concat(guard, keys, guard)
	result := memory[len(guard):][:len(keys)]
	loop(result)
	if !slices.Equal(memory[:len(guard)], guard) || !slices.Equal(memory[len(guard)+len(keys):], guard) {
		t.Fatalf("%d keys: the memory around them changed", len(keys))
	}
	return result
}

func sorted[K Integer](keys []K) []K { return slices.Sorted(slices.Values(keys)) }

func TestSortFewAtEachLength(t *testing.T) { inEachForm(t, testSortFew[int32], testSortFew[int64]) }

func testSortFew[K Integer](t *testing.T) {
	l, r := loopsOf[K](), rand.New(rand.NewPCG(1, 1))
	for n := l.lanes; n <= l.fewLen; n++ {
		for range 20 {
			keys := randomKeys[K](r, n)
			if got := guarded(t, keys, l.sortFew); !slices.Equal(got, sorted(keys)) {
				t.Fatalf("%v became %v", keys, got)
			}
		}
	}
}

func TestPartitionAtEachLength(t *testing.T) {
	inEachForm(t, testPartition[int32], testPartition[int64])
}

func testPartition[K Integer](t *testing.T) {
	l, r := loopsOf[K](), rand.New(rand.NewPCG(1, 2))
	for n := l.fewLen; n <= 5*l.fewLen; n++ {
		keys := randomKeys[K](r, n)
		for _, pivot := range []K{keys[0], K(r.Uint64()), leastOf[K](), ^leastOf[K]()} {
			want := slices.Clone(keys)
			wantLows, lows := partitionGo(want, pivot), 0
			got := guarded(t, keys, func(keys []K) { lows = l.partition(keys, pivot) })
			if lows != wantLows || !slices.Equal(slices.Concat(sorted(got[:lows]), sorted(got[lows:])), sorted(want)) {
				t.Fatalf("%v became %v, with %d keys below %d", keys, got, lows, pivot)
			}
		}
	}
}

func TestCodesAreThoseOfPackageKey(t *testing.T) {
	inEachForm(t, testCoding[int32, uint32], testCoding[int64, uint64])
}

func testCoding[K Integer, C key.Code](t *testing.T) {
	w, r := workers.NewTeam(t.Context(), 1), rand.New(rand.NewPCG(1, 3))
	for n := range 600 {
		order := key.Order{Size: gpu.SizeOf[K](), Signed: n%3 == 1, Float: n%3 == 2, Descending: n%2 == 1}
		keys, coding := randomKeys[K](r, n/6), CodingOf[K](order)
		codes := guarded(t, keys, func(keys []K) { coding.Encode(w, keys) })
		for i, code := range codes {
			if want := K(key.MapOf[C](order).Encode(C(keys[i]))) ^ leastOf[K](); code != want {
				t.Fatalf("%+v: the code of %#x is %#x, want %#x", order, keys[i], code, want)
			}
		}
		if got := guarded(t, codes, func(codes []K) { coding.Decode(w, codes) }); !slices.Equal(got, keys) {
			t.Fatalf("%+v: %v came back as %v", order, keys, got)
		}
	}
}

func TestSort(t *testing.T) { inEachForm(t, testSort[int32], testSort[int64]) }

func testSort[K Integer](t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		r := rand.New(rand.NewPCG(rapid.Uint64().Draw(rt, "seed"), 0))
		keys := randomKeys[K](r, rapid.IntRange(0, 3*sampledLen).Draw(rt, "length"))
		if !slices.Equal(guarded(t, keys, Sort), sorted(keys)) {
			rt.Fatal("wrong order")
		}
	})
}

func TestSortInParallel(t *testing.T) {
	inEachForm(t, testSortInParallel[int32], testSortInParallel[int64])
}

func testSortInParallel[K Integer](t *testing.T) {
	defer func(before int) { longestChunk = before }(longestChunk)
	const n = 2*workers.MinElements + 5
	inputs, r := [][]K{}, rand.New(rand.NewPCG(1, 4))
	for _, d := range input.Distributions {
		inputs = append(inputs, input.Make[K](d, n, 1), randomKeys[K](r, n))
	}
	for i, keys := range inputs {
		longestChunk = []int{math.MaxInt32, 5000, 30000}[i%3]
		w := workers.NewTeam(t.Context(), 1+i%5)
		if !slices.Equal(guarded(t, keys, func(keys []K) { SortInParallel(w, keys) }), sorted(keys)) {
			t.Errorf("input %d: wrong order", i)
		}
	}
}

// counting returns loops that count the keys that they partition.
func counting(l loops[int64], count *int) *loops[int64] {
	partition := l.partition
	l.partition = func(keys []int64, pivot int64) int {
		*count += len(keys)
		return partition(keys, pivot)
	}
	return &l
}

// The adversary sorts each range, and then moves its least keys to where the next pivot comes from.
func TestBadPivotsCostALimitedNumberOfPasses(t *testing.T) {
	const n = sampledLen - 1
	keys, adversary, partitioned := input.Make[int64](input.Uniform, n, 1), plainLoops[int64](), 0
	adversary.partition = func(keys []int64, pivot int64) int {
		slices.Sort(keys)
		lows, _ := slices.BinarySearch(keys, pivot)
		for highs, i := keys[lows:], 0; i < 9 && len(highs) > 9*9; i++ {
			highs[i], highs[len(highs)/9*i] = highs[len(highs)/9*i], highs[i]
		}
		return lows
	}
	want, allowed := sorted(keys), wholeRange(keys).splits*n
	slices.Sort(keys)
	adversary.partition(keys, math.MinInt64)
	counting(adversary, &partitioned).sort(wholeRange(keys))
	if partitioned > allowed || partitioned < allowed*9/10 || !slices.Equal(keys, want) {
		t.Errorf("wrong order, or %d keys were partitioned; want nearly %d", partitioned, allowed)
	}
}

func TestEqualKeysCostFewPasses(t *testing.T) {
	const n = 1 << 14
	for values, passes := range map[int]int{1: 0, 2: 1, 16: 5} {
		keys, r, partitioned := make([]int64, n), rand.New(rand.NewPCG(1, 5)), 0
		for i := range keys {
			keys[i] = 1000 * r.Int64N(int64(values))
		}
		counting(*loopsOf[int64](), &partitioned).sort(wholeRange(keys))
		if partitioned > passes*n || !slices.IsSorted(keys) {
			t.Errorf("%d values: wrong order, or %d keys were partitioned", values, partitioned)
		}
	}
}

func TestCancellationKeepsTheKeys(t *testing.T) {
	keys := input.Make[int64](input.Uniform, 8*workers.MinElements, 1)
	want, l, partitioned := sorted(keys), loopsOf[int64](), 0
	defer func(before loops[int64]) { *l = before }(*l)
	ctx, cancel := context.WithCancel(t.Context())
	counted := counting(*l, &partitioned)
	l.partition = func(keys []int64, pivot int64) int {
		cancel()
		return counted.partition(keys, pivot)
	}
	SortInParallel(workers.NewTeam(ctx, 1), keys)
	if partitioned != len(keys) || !slices.Equal(sorted(keys), want) {
		t.Errorf("lost keys, or %d of %d were partitioned", partitioned, len(keys))
	}
}

var (
	//go:embed avx2_int32_amd64.s
	avx2For32 string
	//go:embed avx2_int64_amd64.s
	avx2For64 string
)

// avo may allocate the registers from 16 up, which only AVX-512 has. A processor that has it would not notice.
func TestAVX2UsesSixteenRegisters(t *testing.T) {
	if found := regexp.MustCompile(`\b([XY](1[6-9]|[23]\d)|[ZK]\d+)\b`).FindString(avx2For32 + avx2For64); found != "" {
		t.Errorf("the register %s is used", found)
	}
}
