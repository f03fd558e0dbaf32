package sorting

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/blocksort/blocksort/internal/cl"
	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
	"github.com/blocksort/blocksort/internal/sort/input"
	"github.com/blocksort/blocksort/ocl"
)

// orderBy is the reference: the positions of n rows in a stable order.
func orderBy(n int, descending bool, compare func(a, b int) int) []int {
	order := stableOrder(make([]id, n))
	slices.SortStableFunc(order, func(a, b int) int {
		if descending {
			a, b = b, a
		}
		return compare(a, b)
	})
	return order
}

// checkEverywhere checks a property with options that it draws: a place, and perhaps Descending.
func checkEverywhere(t *testing.T, property func(t *rapid.T, descending bool, opts []Option)) {
	d, other := testDevice(t), (*ocl.Device)(gputest.Twin(t))
	places := map[string][]Option{
		"host": {HostOnly()}, "device": {WithDevices(d)},
		"small devices": {WithDevices(d, other), WithDeviceMemoryLimit(100_000)},
	}
	for name, where := range places {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			if rapid.Bool().Draw(t, "descending") {
				property(t, true, append(slices.Clone(where), Descending()))
			} else {
				property(t, false, where)
			}
		}))
	}
}

var lengths = rapid.OneOf(rapid.IntRange(0, 3), rapid.IntRange(0, 3000))

func TestTopK(t *testing.T) {
	checkEverywhere(t, func(t *rapid.T, descending bool, opts []Option) {
		keys := tied(10 * lengths.Draw(t, "length"))
		k, before := rapid.IntRange(0, len(keys)+2).Draw(t, "k"), slices.Clone(keys)
		want := orderBy(len(keys), descending, func(a, b int) int { return cmp.Compare(keys[a], keys[b]) })
		got, err := TopK(keys, k, opts...)
		if err != nil || !slices.Equal(got, want[:min(k, len(keys))]) || !slices.Equal(keys, before) {
			t.Fatalf("wrong positions or keys, or error %v", err)
		}
	})
}

func TestTopKBuffer(t *testing.T) {
	for _, n := range []int{0, 1, 5000} {
		keys, after := tied(n), make([]id, n)
		buffer, err := ocl.Upload(testDevice(t), keys)
		must(t, err)
		want := orderBy(n, true, func(a, b int) int { return cmp.Compare(keys[a], keys[b]) })
		for _, k := range []int{0, 1, 120, n, math.MaxInt} {
			if got, err := TopKBuffer(buffer, k, Descending()); err != nil || !slices.Equal(got, want[:min(k, n)]) {
				t.Errorf("the first %d of %d are wrong, or error %v", k, n, err)
			}
		}
		if must(t, errors.Join(buffer.Download(after), buffer.Close())); !slices.Equal(after, keys) {
			t.Errorf("%d keys were changed", n)
		}
	}
}

func TestStrings(t *testing.T) {
	type name []byte
	checkEverywhere(t, func(t *rapid.T, descending bool, opts []Option) {
		n, shared := lengths.Draw(t, "length"), rapid.SampledFrom([]int{0, 7, 30, 10_000}).Draw(t, "shared")
		keys := input.AwkwardStrings(n, shared, rapid.Uint64().Draw(t, "seed"))
		if rapid.IntRange(0, 5).Draw(t, "sorted") == 5 {
			slices.Sort(keys)
		}
		want := orderBy(n, descending, func(a, b int) int { return strings.Compare(keys[a], keys[b]) })
		if got, err := ArgsortStrings(keys, opts...); err != nil || !slices.Equal(got, want) {
			t.Fatalf("wrong positions, or error %v", err)
		}

		// The byte after each name tells equal ones apart, and must not be read as a part of it.
		names := make([]name, n)
		for i, key := range keys {
			names[i] = append([]byte(key), byte(i))[: len(key) : len(key)+1]
		}
		same := func(got name, from int) bool {
			return string(got) == keys[from] && got[:cap(got)][len(got)] == byte(from)
		}
		if err := SortStrings(names, opts...); err != nil || !slices.EqualFunc(names, want, same) {
			t.Fatalf("wrong byte slices, or error %v", err)
		}
	})
}

func TestColumns(t *testing.T) {
	type uuid [16]byte
	years := []int{math.MinInt32, -1, 1, 1677, 1970, 2263, 9999, math.MaxInt32}
	prices := []float32{float32(math.NaN()), 0, float32(math.Copysign(0, -1)), -1}
	checkEverywhere(t, func(t *rapid.T, descending bool, opts []Option) {
		n := lengths.Draw(t, "length")
		names, ids, times, costs := input.AwkwardStrings(n, 9, 1), make([]uuid, n), make([]time.Time, n), make([]float32, n)
		for i, random := range input.Make[uint32](input.Uniform, n, rapid.Uint64().Draw(t, "seed")) {
			ids[i][random%16], costs[i] = byte(random>>4&0x81), prices[random>>12%4]
			times[i] = time.Date(years[random>>16%8], 1, 1, 0, 0, 0, int(random>>20%2), time.FixedZone("", int(random>>24%2)))
		}
		all := []Column{StringColumn(names), Bytes16Column(ids), TimeColumn(times), NumberColumn(costs)}
		compare := func(column, a, b int) int {
			return [...]int{
				strings.Compare(names[a], names[b]), bytes.Compare(ids[a][:], ids[b][:]),
				times[a].Compare(times[b]), cmp.Compare(costs[a], costs[b]),
			}[column]
		}

		// A choice is a column's number, or its complement if it is descending.
		choices := rapid.SliceOfN(rapid.IntRange(-len(all), len(all)-1), 1, 4).Draw(t, "choices")
		var columns []Column
		for _, choice := range choices {
			if choice < 0 {
				columns = append(columns, all[^choice].Descending())
			} else {
				columns = append(columns, all[choice])
			}
		}
		want := orderBy(n, descending, func(a, b int) (order int) {
			for i := 0; order == 0 && i < len(choices); i++ {
				if choices[i] < 0 {
					order = compare(^choices[i], b, a)
				} else {
					order = compare(choices[i], a, b)
				}
			}
			return order
		})
		for range 2 { // a call must not change its columns
			if got, err := ArgsortColumns(columns, opts...); err != nil || !slices.Equal(got, want) {
				t.Fatalf("wrong positions, or error %v", err)
			}
		}
	})
}

func errorOf(order []int, err error) error {
	if order != nil {
		return errors.New("there is a result")
	}
	return err
}

func TestBadArgumentsOfOrders(t *testing.T) {
	d, names, keys := testDevice(t), []string{"b", "a"}, []id{2, 1}
	buffer, err := ocl.Upload(d, keys)
	must(t, err)
	defer buffer.Close()
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	on, tiny := WithDevices(d), WithDeviceMemoryLimit(8)
	wantRefusals(t, []refusal{
		{errorOf(TopK(keys, -1)), "k is -1", ErrArgument},
		{errorOf(TopKBuffer(buffer, -2)), "k is -2", ErrArgument},
		{errorOf(ArgsortColumns(nil)), "no column", ErrArgument},
		{errorOf(ArgsortColumns([]Column{NumberColumn([]id{}), Column{}.Descending()})), "column 1 is the zero Column", ErrArgument},
		{errorOf(ArgsortColumns([]Column{NumberColumn(keys), StringColumn(names[:1])})), "column 1 has 1 rows", ErrArgument},
		{errorOf(TopK(keys, 1, WithSegments([]int{0, 2}))), "segments cannot be used with top-k", ErrOption},
		{SortStrings(names, WithAlgorithm(Quick)), "quick cannot be used with strings", ErrOption},
		{errorOf(ArgsortColumns([]Column{NumberColumn(keys)}, WithStrategy(P2P))), "p2p cannot be used with columns", ErrOption},
		{errorOf(TopKBuffer(buffer, 1, HostOnly())), "another place", ErrOption},
		{errorOf(TopKBuffer[id](nil, 1)), "buffer is nil", ErrArgument},
		{errorOf(TopKBuffer(buffer, 1, tiny)), "too small", ErrOption},
		{errorOf(TopK(keys, 1, on, tiny)), "too small", ErrOption},
		{SortStrings(names, on, tiny), "too small", ErrOption},
		{SortStrings(names, WithContext(ended)), "canceled", nil},
	})
	if !slices.Equal(names, []string{"b", "a"}) || !slices.Equal(keys, []id{2, 1}) {
		t.Errorf("the data is now %q and %v", names, keys)
	}
}

func TestAutomaticChoiceForOrders(t *testing.T) {
	d := gputest.Device(t)
	offer(t, d)
	long, one := input.AwkwardStrings(coldFrom, 5, 1), WithConcurrency(1)
	wide := slices.Clone(long)
	wide[0] = strings.Repeat("x", 1000*len(wide))
	for name, c := range map[string]struct {
		call func() error
		want bool
	}{
		"short strings":     {func() error { return SortStrings(slices.Clone(long[:warmFrom]), one) }, false},
		"long strings":      {func() error { return SortStrings(slices.Clone(long), one) }, true},
		"sorted strings":    {func() error { return SortStrings(slices.Sorted(slices.Values(long)), one) }, false},
		"too many for it":   {func() error { return SortStrings(slices.Clone(long), one, WithDeviceMemoryLimit(200_000)) }, false},
		"too many bytes":    {func() error { return SortStrings(wide, one) }, false},
		"top-k of any size": {func() error { _, err := TopK(tied(coldFrom), 1, one); return err }, false},
	} {
		stop := d.Profile()
		err := c.call()
		if used := len(stop()) > 0; err != nil || used != c.want {
			t.Errorf("%s: the device was used: %t, and the error is %v", name, used, err)
		}
	}
}

// Whichever call of the driver fails, a named device leaves the strings as they were, and one that the library chose leaves
// the work to the host.
func TestFailureAtEachCallForStrings(t *testing.T) {
	d := gputest.Device(t)
	offer(t, d)
	before := make([]string, coldFrom)
	for i, key := range tied(coldFrom) {
		before[i] = "common" + string(rune(100+key)) + "bytes"
	}
	before[0] = "other"
	sorted := slices.Sorted(slices.Values(before))
	for failing, struck := int64(0), true; struck; failing++ {
		for _, where := range []Option{WithDevices((*ocl.Device)(d)), {}} {
			workloads.Clear() // which would soon leave out a GPU that keeps failing
			var calls atomic.Int64
			keys, named := slices.Clone(before), where.setter != nil
			mend := cl.PlantFaults(func(call string) bool { return strings.HasPrefix(call, "clEnqueue") && calls.Add(1) == failing+1 })
			err := SortStrings(keys, where, WithConcurrency(1))
			mend()
			struck = calls.Load() > failing
			right := err == nil && slices.Equal(keys, sorted) || named && errors.Is(err, ocl.ErrDevice) && slices.Equal(keys, before)
			if !right || !struck && failing < 10 {
				t.Fatalf("call %d fails, device named %t: error %v", failing, named, err)
			}
		}
	}
}

func TestItTakesTwoTablesToStartTheGPU(t *testing.T) {
	offer(t, nil)
	asked := make(chan struct{}, 1)
	gpu.Best = func() *gpu.Device { asked <- struct{}{}; return nil }
	keys := tied(coldFrom / 3) // more than starts the GPU, and less than two threads would wait for it
	sortOnce := func() {
		if _, err := ArgsortColumns([]Column{NumberColumn(keys)}, WithConcurrency(2)); err != nil {
			t.Fatal(err)
		}
	}
	synctest.Test(t, func(t *testing.T) {
		for tables := range 2 {
			sortOnce()
			if synctest.Wait(); len(asked) != tables {
				t.Errorf("table %d: the GPU was started %d times", tables+1, len(asked))
			}
		}
	})
}
