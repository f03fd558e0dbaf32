package device

import (
	"errors"
	"math"
	"math/bits"
	"slices"
	"testing"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
	"github.com/blocksort/blocksort/internal/sort/input"
	"github.com/blocksort/blocksort/internal/sort/key"
)

// plainSpaceSplitters is the reference for space_splitters.
func plainSpaceSplitters(sample []uint64, leaves int) (splitters []uint64, closePairs uint32) {
	const mostForOneCode = 64
	widthOf := func(count int) uint64 {
		width, _ := bits.Mul64(sample[len(sample)-1]-sample[0], math.MaxUint64/uint64(leaves)*uint64(count))
		return width
	}
	splitters = make([]uint64, leaves)
	for leaf := 1; leaf < leaves; leaf++ {
		splitters[leaf] = sample[0] + widthOf(leaf)
	}
	for i, code := range sample {
		for _, later := range sample[i+1 : min(i+1+mostForOneCode, len(sample))] {
			if later-code <= widthOf(1) {
				closePairs++
			}
		}
	}
	return splitters, closePairs
}

func TestSpaceSplittersAgainstGo(t *testing.T) {
	const leaves, n = 75, 75 * evenSamplePerLeaf
	d := gputest.Device(t)
	s := newSampleSorter(Job{Order: key.OrderOf[uint64](false), Tuning: testTuning(d)}.on(d))
	buffers, err := d.Account(0).Alloc(t.Context(), 8*n, 8*leaves, wordSize)
	if err != nil {
		t.Fatal(err)
	}
	defer buffers.Release()
	for name, change := range map[string]func(i int, k uint64) uint64{
		"all codes":               func(i int, k uint64) uint64 { return []uint64{0, math.MaxUint64, k}[min(i, 2)] },
		"fewer codes than leaves": func(_ int, k uint64) uint64 { return math.MaxUint64 - k%10 },
		"one code":                func(int, uint64) uint64 { return 7 },
		"skewed":                  func(_ int, k uint64) uint64 { return k >> (k % 16) },
	} {
		sample, got := slices.Sorted(slices.Values(mapped(input.Make[uint64](input.Uniform, n, 1), change))), make([]uint64, leaves)
		q := d.Queue()
		q.Write(buffers[0], 0, gpu.Bytes(sample))
		zeroWords(q, buffers[2], 1)
		q.Run(s.programOf(q, s.recipe(sampleLists)), "space_splitters", itemGrid(n), buffers[0], n, leaves, buffers[1], buffers[2])
		gotPairs := readWords(q, buffers[2], 1)[0]
		if err := errors.Join(q.Close(), buffers[1].Download(t.Context(), gpu.Bytes(got), 0)); err != nil {
			t.Fatal(err)
		}
		if want, wantPairs := plainSpaceSplitters(sample, leaves); !slices.Equal(got, want) || gotPairs != wantPairs {
			t.Errorf("%s: got %d close pairs and %x, want %d and %x", name, gotPairs, got, wantPairs, want)
		}
	}
}

func TestOnlyEvenKeysGetEvenSplitters(t *testing.T) {
	if gputest.Simulated() {
		t.Skip("too long, and other tests run each kernel")
	}
	d := gputest.Device(t)
	tuning := *testTuning(d)
	tuning.MSD8.DigitBits, tuning.Sample.KeysOf8 = 0, tuning.Sample.ValuesUpTo4 // so that one input misleads both
	even := sampleSorter{tuning: tuning.Sample.KeysOf8}.forEvenKeys().tuning
	keysOf := func(f func(i int, k uint64) uint64) []uint64 {
		return mapped(input.Make[uint64](input.Uniform, 200*even.LeafLen, 3), f)
	}
	clumps := func(_ int, k uint64) uint64 { return k &^ (7 << 57) } // sixteen, which are evenly spread
	decoys := input.Make[uint64](input.Uniform, 1<<12, 4)
	for _, c := range []struct {
		name          string
		keys          []uint64
		spaced, drawn int // how often each way to choose splitters runs
	}{
		{"even", keysOf(func(_ int, k uint64) uint64 { return k }), 1, 0},
		{"even in a part of the range", keysOf(func(_ int, k uint64) uint64 { return 1<<63 + k%(7<<40) }), 1, 0},
		{"skewed", keysOf(func(_ int, k uint64) uint64 { return k >> (k % 8) }), 0, 1},
		{"with clumps that the survey misses", keysOf(clumps), 1, 1},
		{"with clumps that the sample misses too", misleading(even, keysOf(clumps), func(i int) uint64 { return decoys[i] }), 1, 0},
	} {
		for i, valueSize := range []int{0, wordSize} {
			job := Job{ValueSize: valueSize, Order: key.Order{Descending: i == 1}, Tuning: &tuning}
			got := launches(d, func() { check(t, d, job, c.keys, c.name) })
			if got["space_splitters"] != c.spaced || got["pick_splitters"] != c.drawn {
				t.Errorf("%s, with values of %d bytes: these ran: %v", c.name, valueSize, got)
			}
		}
	}
}
