package sorting

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
	"github.com/blocksort/blocksort/internal/sort/device"
	"github.com/blocksort/blocksort/ocl"
)

// A trial makes one call on n elements, and reports whether the result is right.
type trial func(n int, opts ...Option) (right bool, err error)

func randomKeys[K uint32 | uint64](n int) []K {
	random := rand.New(rand.NewPCG(1, uint64(n)))
	return inOrder(make([]int, n), func(int) K { return K(random.Uint64()) })
}

// repeatedKeys has runs of equal keys, whose values are random.
func repeatedKeys(n int) []uint64 {
	keys := randomKeys[uint64](n)
	for i := range keys {
		keys[i] = keys[i/4%1000*4]
	}
	return keys
}

// skewedKeys has mostly small keys, and yet all their bytes vary.
func skewedKeys(n int) []uint64 {
	keys := randomKeys[uint64](n)
	for i := range keys {
		keys[i] >>= i % 32
	}
	return keys
}

func sortTrial[K Key](keysOf func(int) []K) trial {
	return func(n int, opts ...Option) (bool, error) {
		keys := keysOf(n)
		want := slices.Clone(keys)
		err := errors.Join(Sort(keys, opts...), Sort(want, append(slices.Clip(opts), HostOnly(), WithAlgorithm(0))...))
		return slices.Equal(keys, want), err
	}
}

func pairsTrial(n int, opts ...Option) (bool, error) {
	keys := randomKeys[uint32](n)
	values := slices.Clone(keys)
	err := SortPairs(keys, values, opts...)
	return slices.IsSorted(keys) && slices.Equal(keys, values), err
}

func bufferTrial(d *gpu.Device) trial {
	return func(n int, opts ...Option) (bool, error) {
		keys := randomKeys[uint32](n)
		b, err := ocl.Upload((*ocl.Device)(d), keys)
		if err != nil {
			return false, err
		}
		defer b.Close()
		want := slices.Sorted(slices.Values(keys))
		err = errors.Join(SortBuffer(b, opts...), b.Download(keys))
		return slices.Equal(keys, want), err
	}
}

func argsortTrial(n int, opts ...Option) (bool, error) {
	order, err := Argsort(repeatedKeys(n), opts...)
	return slices.Equal(order, stableOrder(repeatedKeys(n))), err
}

// equalKeysTrial has mostly zeros, so values that change places stay with an equal key. A few greater keys move in the last
// pass, which therefore does not undo what the pass before it has swapped.
func equalKeysTrial(n int, opts ...Option) (bool, error) {
	keys := make([]uint32, n)
	for i := 500; i < n; i += 1000 {
		keys[i] = 1 << 31
	}
	order, err := Argsort(keys, opts...)
	return slices.Equal(order, stableOrder(keys)), err
}

func topTrial(n int, opts ...Option) (bool, error) {
	top, err := TopK(randomKeys[uint32](n), 20, opts...)
	return slices.Equal(top, stableOrder(randomKeys[uint32](n))[:20]), err
}

func stringsTrial(n int, opts ...Option) (bool, error) {
	numbers := randomKeys[uint32](n)
	keys := make([]string, n)
	for i, number := range numbers {
		keys[i] = fmt.Sprint(number)
	}
	err := SortStrings(keys, opts...)
	return slices.IsSorted(keys), err
}

// structsTrial sorts in two segments. Its comparison has the common mistake of <= for <.
func structsTrial(n int, opts ...Option) (bool, error) {
	const source = "typedef uint Item; bool less(Item a, Item b) { return a <= b; }"
	items := randomKeys[uint32](n)
	items[1] = items[0]
	err := SortStructs(items, source, append(slices.Clip(opts), WithSegments([]int{0, n / 4, n}))...)
	return slices.IsSorted(items[:n/4]) && slices.IsSorted(items[n/4:]), err
}

// Each mistake shows only in long input, so the known-answer runs pass, and only the check of that call can find it.
func TestAWrongKernelIsCaughtUnderAnUntrustedDriver(t *testing.T) {
	if testing.Short() {
		t.Skip("one pass is enough")
	}
	const short, long = 1000, 70_000
	const swapValues, swappedValues = "values[place] = shared", "values[place ^ (place / 2 == 15000)] = shared"
	sound, keys := gputest.Device(t), sortTrial(randomKeys[uint32])
	for _, c := range []struct {
		name, old, new string
		trial          trial // nil for a buffer
		length         int
		opts           []Option
	}{
		{"radix changes a key", "keys[place] = decode_key(code, flip)", "keys[place] = decode_key(code, flip) ^ (place == 30000)", nil, long, nil},
		{"radix swaps two values", swapValues, swappedValues, pairsTrial, long, nil},
		{
			"radix is not stable in a chunk", swapValues, swappedValues,
			equalKeysTrial, 2 * long, []Option{WithStrategy(Heterogeneous)},
		},
		{"strings", swapValues, swappedValues, stringsTrial, long, nil},
		{
			"MSD radix", "MSD_FINISH_GROUP_SIZE] = key;", "MSD_FINISH_GROUP_SIZE] = key + (get_group_id(0) == 100);",
			keys, device.SurveyedFrom(sound), nil,
		},
		{
			"sample sort", "sort.words, i), flip)", "sort.words, i), flip) + (get_group_id(0) == 500)",
			sortTrial(skewedKeys), device.SampledFrom(sound), nil,
		},
		{
			"bitonic leaves out a step", "merge_window(held, BITONIC_DEGREE, mirrored);\n    window", "if (count < 30000) merge_window(held, BITONIC_DEGREE, mirrored); window",
			keys, long, []Option{WithAlgorithm(Bitonic)},
		},
		{
			"bitonic is not stable", "a.y == b.y && a.x < b.x", "a.y == b.y && (a.x ^ (a.x / 2 == 15000)) < (b.x ^ (b.x / 2 == 15000))",
			argsortTrial, long, []Option{WithAlgorithm(Bitonic)},
		},
		{"quick", "= partitioned[at];", "= partitioned[at] + (get_group_id(0) == 15);", keys, long, []Option{WithAlgorithm(Quick)}},
		{"bucket", "out[places[i]] = held[i]", "out[places[i]] = held[i] + (get_group_id(0) == 30)", keys, long, []Option{WithAlgorithm(Bucket)}},
		{
			"two segments trade keys", "keys[place] = held[i];", "keys[place + (place == 31999) - (place == 32000)] = held[i];",
			keys, long, []Option{WithSegmentWidth(32)},
		},
		{
			"a tiny segment is reversed", "keys[range.start + column] = ", "keys[range.start + (range.start == 32000 ? 15 - column : column)] = ",
			keys, long, []Option{WithSegmentWidth(16)},
		},
		{"top-k", "best[start >> tile_bits] = ", "best[start >> tile_bits] = start > 30000 ? GREATEST_CODE : ", topTrial, long, nil},
		{"structs", "positions[i * stride]", "positions[(i ^ (i / 2 == 15000 && stride == 1)) * stride]", structsTrial, long, nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			d := gputest.Untrusted(t, c.old, c.new)
			if c.trial == nil {
				c.trial = bufferTrial(d)
			}
			opts := append(slices.Clip(c.opts), WithDevices((*ocl.Device)(d)))
			if right, err := c.trial(short, opts...); !right || err != nil {
				t.Fatalf("short input: right %t, error %v", right, err)
			}
			if _, err := c.trial(c.length, opts...); !errors.Is(err, ocl.ErrDevice) || !strings.Contains(err.Error(), "failed its check") {
				t.Errorf("long input: got the error %v, want a failed check", err)
			}
		})
	}
}

func TestKnownAnswersFindAWrongSortAndABlindCheck(t *testing.T) {
	for name, mistake := range map[string][]string{
		"a code that the sort and its check share": {"return key ^ flip;", "return key ^ flip ^ 1;", "return code ^ flip;", "return code ^ flip ^ 1;"},
		"a blind check of the order":               {"atomic_or(wrong, 1);", ";"},
		"a blind check of the contents":            {"low += hash;", "continue;"},
	} {
		d := gputest.Untrusted(t, mistake...)
		keys := []uint8{3, 2, 1, 0}
		err := Sort(keys, WithDevices((*ocl.Device)(d)))
		if !errors.Is(err, ocl.ErrDevice) || !strings.Contains(err.Error(), "known input") || !slices.Equal(keys, []uint8{3, 2, 1, 0}) {
			t.Errorf("%s: got %v and the error %v", name, keys, err)
		}
	}
}

func TestTheHostTakesOverAfterAFailedCheck(t *testing.T) {
	offer(t, gputest.Untrusted(t, "values[place] = shared", "values[place ^ (place / 2 == 15000)] = shared"))
	var reason error
	right, err := pairsTrial(70_000, WithConcurrency(1), OnFallback(func(err error) { reason = err }))
	if !right || err != nil || !errors.Is(reason, ocl.ErrDevice) {
		t.Errorf("right %t, error %v, after the fault %v", right, err, reason)
	}
}

func TestTheKnownInputDoesNotGrowWithTheValues(t *testing.T) {
	const valueSize = 4 << 10
	d := gputest.Untrusted(t)
	keys, keysErr := ocl.Upload((*ocl.Device)(d), []uint32{3, 1, 2})
	values, valuesErr := ocl.Upload((*ocl.Device)(d), make([][valueSize]byte, 3))
	must(t, errors.Join(keysErr, valuesErr))
	must(t, errors.Join(SortBufferPairs(keys, values), keys.Close(), values.Close()))
	if peak := d.Peak(); peak > 8<<20 {
		t.Errorf("a sort of three values of %d bytes took %d bytes on the device", valueSize, peak)
	}
}

func TestChecksNeedNoRoomInTheBudget(t *testing.T) {
	keys := tied(1 << 10)
	d := (*ocl.Device)(gputest.Untrusted(t))
	must(t, d.SetMemoryBudget(int64(len(gpu.Bytes(keys)))))
	buffer, err := ocl.Upload(d, keys)
	must(t, err)
	defer buffer.Close()
	must(t, SortBuffer(buffer))
	must(t, buffer.Download(keys))
	if !slices.IsSorted(keys) {
		t.Error("the keys are out of order")
	}
}
