package device

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
	"github.com/blocksort/blocksort/internal/sort/input"
	"github.com/blocksort/blocksort/internal/sort/key"
)

func mapped[K key.Key](keys []K, f func(i int, key K) K) []K {
	for i := range keys {
		keys[i] = f(i, keys[i])
	}
	return keys
}

// The stable sort would hide any fault of the paths before it, so these cases also say which kernels must run.
func TestRadixPaths(t *testing.T) {
	d := gputest.Device(t)
	tuning := testTuning(d)
	msd := tuning.MSD4
	onePass, twoPasses := 4*msd.meanBucketLen()-9, msd.meanBucketLen()<<msd.DigitBits+9
	uniform := func(n int) []uint32 { return input.Make[uint32](input.Uniform, n, 3) }
	sorted := func() []uint32 { return slices.Sorted(slices.Values(uniform(onePass))) }
	type counts = map[string]int

	for _, c := range []struct {
		name      string
		keys      []uint32
		valueSize int
		want      counts
	}{
		{"one partition", uniform(onePass), 0, counts{"partition": 1, "sweep": 0}},
		{"two partitions", uniform(twoPasses), 0, counts{"partition": 2, "sweep": 0}},
		{"constant top bits", mapped(uniform(onePass), func(_ int, k uint32) uint32 { return k>>8 | 0xab<<24 }), 0,
			counts{"partition": 1, "sweep": 0}},
		{"a top bit that the sample misses", mapped(uniform(onePass), func(i int, k uint32) uint32 {
			if i == onePass-1 {
				return 1 << 31
			}
			return k >> 8
		}), 0, counts{"count_buckets": 1, "sweep": 4}},
		{"a bucket one key too large", mapped(uniform(onePass), func(i int, k uint32) uint32 {
			if inFirst := msd.bucketCapacity() + 1; i*inFirst/onePass < (i+1)*inFirst/onePass {
				return k >> 2
			}
			return k>>2 | (1+k%3)<<30
		}), 0, counts{"count_buckets": 1, "sweep": 4}},
		{"crowded bins", mapped(uniform(onePass), func(_ int, k uint32) uint32 { return k & 0xc00000ff }), 0,
			counts{"finish_buckets": 1, "sweep": 2}},
		{"crowded bins of equal keys", mapped(uniform(onePass), func(_ int, k uint32) uint32 { return k & 0xf0000000 }), 0,
			counts{"finish_buckets": 1, "sweep": 0}},
		{"a hot key", mapped(uniform(onePass), func(i int, k uint32) uint32 { return k * uint32(i%5/4) }), 0,
			counts{"count_buckets": 0, "sweep": 4}},
		{"digits that never vary", mapped(uniform(onePass), func(_ int, k uint32) uint32 { return k & 0xff00 }), wordSize,
			counts{"sweep": 1}},
		{"sorted pairs", sorted(), wordSize, counts{"find_descent": 1, "sweep": 0}},
		{"sorted but for the last", append(sorted(), 0), wordSize, counts{"find_descent": 1, "sweep": 4}},
		{"reversed", mapped(sorted(), func(_ int, k uint32) uint32 { return ^k }), 0, counts{"reverse_keys": 1, "partition": 0}},
		{"reversed pairs", mapped(sorted(), func(_ int, k uint32) uint32 { return ^k >> 24 }), wordSize, counts{"reverse_keys": 0}},
	} {
		t.Run(c.name, func(t *testing.T) {
			got := launches(d, func() { check(t, d, Job{Algorithm: Radix, ValueSize: c.valueSize}, c.keys, c.name) })
			for kernel, want := range c.want {
				if got[kernel] != want {
					t.Errorf("%s ran %d times, want %d; all: %v", kernel, got[kernel], want, got)
				}
			}
		})
	}
}

// With all the bits in use the counters are at their narrowest and wrap, and children start at every alignment.
func TestMSDAtFullDepth(t *testing.T) {
	if gputest.Simulated() {
		t.Skip("too long")
	}
	d := gputest.Device(t)
	sorts := func(t *testing.T, size int, sort func(job Job, n int)) {
		msd := shrunken.msdFor(size)
		for short := range 8 {
			n := msd.meanBucketLen()<<(2*msd.DigitBits) - 311*short
			job := Job{Algorithm: Radix, Order: key.Order{Descending: short%2 == 1}, Tuning: &shrunken}
			if got := launches(d, func() { sort(job, n) }); got["partition"] != 2 || got["sweep"] != 0 {
				t.Errorf("%d keys of %d bytes took another path: %v", n, size, got)
			}
		}
	}
	sorts(t, 4, func(job Job, n int) { check(t, d, job, input.Make[int32](input.Uniform, n, uint64(n)), "uniform") })
	sorts(t, 8, func(job Job, n int) { check(t, d, job, input.Make[int64](input.Uniform, n, uint64(n)), "uniform") })
}

// Codes that differ only in their low halves within a bucket are stored as those halves.
func TestMSDWithHalves(t *testing.T) {
	d := gputest.Device(t)
	t.Run("int32", func(t *testing.T) { halvesProperty[int32, uint32](t, d) })
	t.Run("uint64", func(t *testing.T) { halvesProperty[uint64, uint64](t, d) })
	if gputest.Full() {
		t.Run("float32", func(t *testing.T) { halvesProperty[float32, uint32](t, d) })
	}
}

func halvesProperty[K key.Key, C key.Code](t *testing.T, d *gpu.Device) {
	size := gpu.SizeOf[K]()
	msd, half := testTuning(d).msdFor(size), 4*size
	cases := []struct{ bucketBits, lowBits, partitions int }{{2, half, 1}, {msd.DigitBits + 1, half, 2}, {2, half - 3, 1}, {2, half + 1, 1}}
	if !gputest.Simulated() { // Wrong padding shows only at few lengths of a bucket, so try a few hundred buckets.
		cases = append(cases, slices.Repeat(cases[1:2], 256>>cases[1].bucketBits)...)
	}
	for i, c := range cases {
		job := Job{Algorithm: Radix, Len: msd.meanBucketLen()<<c.bucketBits - 77, Order: key.OrderOf[K](i%2 == 1), Tuning: testTuning(d)}
		// The codes include the least and the greatest of the last bucket. Padding looks like the greatest.
		keys, mask := input.Make[K](input.Uniform, job.Len, uint64(i)), C(1)<<(c.bucketBits+c.lowBits)-1
		codes := input.Make[uint64](input.Uniform, job.Len, uint64(i))
		codes[0], codes[1] = math.MaxUint64, math.MaxUint64<<c.lowBits
		for at, code := range codes {
			key.Bits[C](keys)[at] = key.MapOf[C](job.Order).Decode(C(code)&mask | 0x5a<<(8*size-8)&^mask)
		}
		got := launches(d, func() { check(t, d, job, keys, fmt.Sprintf("%+v", c)) })
		if got["partition"] != c.partitions || got["sweep"] != 0 {
			t.Errorf("%+v: these ran: %v", c, got)
		}
		if c.partitions > 1 { // The last one then writes where the result goes.
			continue
		}
		want := 1.0
		if c.lowBits <= half {
			want = 0.5
		}
		if written := spareWritten(t, d, job, gpu.Bytes(keys)); math.Abs(written-want) > 0.1 {
			t.Errorf("%+v: the partition wrote %.2f of the keys' bytes, want %.1f", c, written, want)
		}
	}
}

// spareWritten sorts keys, and returns the share of the words of Scratch.SpareKeys that the sort has written.
func spareWritten(t *testing.T, d *gpu.Device, job Job, keys []byte) float64 {
	t.Helper()
	const unwritten = 0xdeadbeef
	plan, size := mustPlan(t, d, job), job.keyBytes()
	buffers, err := d.Account(0).Alloc(t.Context(), append(plan.Scratch.List(), size)...)
	if err != nil {
		t.Fatal(err)
	}
	defer buffers.Release()
	q, data, scratch := d.Queue(), Data{Keys: buffers[len(buffers)-1]}, plan.Scratch.Assign(buffers)
	q.Write(data.Keys, 0, keys)
	q.Fill(scratch.SpareKeys, 0, size, unwritten)
	plan.Enqueue(q, data, scratch)
	words := readWords(q, scratch.SpareKeys, len(keys)/wordSize)
	if err := q.Close(); err != nil {
		t.Fatal(err)
	}
	written := slices.DeleteFunc(words, func(word uint32) bool { return word == unwritten })
	return float64(wordBytes(len(written))) / float64(size)
}

// A counter of four bits that overflows is slow, so longer input must not put more keys on each.
func TestLongInputIsCountedByMoreWorkGroups(t *testing.T) {
	const buckets = 1 << 16
	d := gputest.Device(t)
	for _, n := range []int{1 << 28, 1 << 29, 1 << 30} {
		m, _ := newMSDSorter(Job{Len: n, Order: key.OrderOf[uint32](false), Tuning: &h100}.on(d))
		if perCounter := n / buckets / m.countGrid(buckets).Groups; perCounter > 6 {
			t.Errorf("of %d keys, a counter gets %d", n, perCounter)
		}
	}
}

// Input that is too long for the usual buckets gets larger ones, if 16 bits tell their keys apart.
func TestMSDWithLongBuckets(t *testing.T) {
	if gputest.Simulated() {
		t.Skip("too long")
	}
	d, tuning := gputest.Device(t), shrunken
	tuning.MSD4.LongFinish = [2]localSortShape{{GroupSize: 64, PerItem: 7, BinsPerItem: 5}, {GroupSize: 64, PerItem: 15, BinsPerItem: 9}}
	bucketBits := 2 * tuning.MSD4.DigitBits
	for _, c := range []struct{ bucketLen, lowBits, partitions int }{{300, 16, 2}, {750, 16, 2}, {750, 11, 2}, {300, 17, 0}, {900, 16, 0}} {
		keys := mapped(input.Make[int32](input.Uniform, c.bucketLen<<bucketBits, 1), func(_ int, k int32) int32 {
			return k&(1<<(bucketBits+c.lowBits)-1) | -0x55<<24
		})
		got := launches(d, func() { check(t, d, Job{Algorithm: Radix, Tuning: &tuning}, keys, "uniform") })
		if got["partition"] != c.partitions || (got["sweep"] == 0) != (c.partitions > 0) {
			t.Errorf("%+v: these ran: %v", c, got)
		}
	}
}

// PoCL runs each work-group to its end on a thread of its own, so it can run NVIDIA's look-back too.
func TestLookBack(t *testing.T) {
	if runtime := gputest.Runtime(); runtime != "pocl" && runtime != "gpu" {
		t.Skip("work-groups of this runtime must not wait for each other")
	}
	d := gputest.Device(t)
	tuning := shrunken
	for row := range tuning.Sweep {
		tuning.Sweep[row].LookBack = 3
	}
	for _, n := range []int{1, 511, 512, 513, 20_000} {
		for _, mask := range []uint32{0xffffffff, 0xff00ffff} {
			keys := mapped(input.Make[uint32](input.Uniform, n, 1), func(_ int, k uint32) uint32 { return k & mask })
			check(t, d, Job{Algorithm: Radix, ValueSize: wordSize, Tuning: &tuning}, keys, fmt.Sprintf("%#x", mask))
		}
	}
}

func TestWithoutLookBackDigitsAreCountedOnlyToSkipPasses(t *testing.T) {
	d := gputest.Device(t)
	for mask, want := range map[uint32]int{0xffffffff: 0, 0xff00ffff: 1} {
		keys := mapped(input.Make[uint32](input.Uniform, 1000, 1), func(_ int, k uint32) uint32 { return k & mask })
		got := launches(d, func() { check(t, d, Job{Algorithm: Radix, ValueSize: wordSize, Tuning: &shrunken}, keys, "masked") })
		if got["count_digits"] != want || got["sweep"] != 4-want {
			t.Errorf("under the mask %#x these ran: %v", mask, got)
		}
	}
}
