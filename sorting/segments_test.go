package sorting

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/blocksort/blocksort/internal/gpu/gputest"
	"github.com/blocksort/blocksort/internal/sort/config"
	"github.com/blocksort/blocksort/internal/sort/multi"
	"github.com/blocksort/blocksort/ocl"
)

func upload[T any](t *testing.T, d *ocl.Device, data []T) *ocl.Buffer[T] {
	t.Helper()
	b, err := ocl.Upload(d, data)
	must(t, err)
	t.Cleanup(func() { _ = b.Close() })
	return b
}

func download[T any](t *testing.T, b *ocl.Buffer[T]) []T {
	t.Helper()
	data := make([]T, b.Len())
	must(t, b.Download(data))
	return data
}

// Each way to give segments, with each call, in each place.
func TestSegmentOptions(t *testing.T) {
	const n = 1000
	d, keys := testDevice(t), tied(n)
	positions := stableOrder(make([]id, n))
	thirds := []Range{{0, 400}, {400, 800}, {800, n}}
	withGaps := []Range{{3, 20}, {20, 20}, {50, 700}, {701, 990}}
	view, err := upload(t, d, []uint32{7, 0, 400, 800, n, 7}).View(1, 5)
	must(t, err)

	for name, c := range map[string]struct {
		option Option
		ranges []Range
	}{
		"offsets":           {WithSegments([]int{0, 400, 800, n}), thirds},
		"a buffer":          {WithSegmentsBuffer(upload(t, d, []uint32{0, 400, 800, n})), thirds},
		"a view":            {WithSegmentsBuffer(view), thirds},
		"another's buffer":  {WithSegmentsBuffer(upload(t, (*ocl.Device)(gputest.Twin(t)), []uint32{0, 400, 800, n})), thirds},
		"a width":           {WithSegmentWidth(400), thirds},
		"a width above all": {WithSegmentWidth(1 << 30), []Range{{0, n}}},
		"ranges":            {WithSegmentRanges(withGaps), withGaps},
		"no ranges":         {WithSegmentRanges(nil), nil},
	} {
		t.Run(name, func(t *testing.T) {
			order := slices.Clone(positions)
			for _, r := range c.ranges {
				slices.SortStableFunc(order[r.Start:r.End], func(a, b int) int { return cmp.Compare(keys[a], keys[b]) })
			}
			wantKeys := inOrder(order, func(i int) id { return keys[i] })

			for place, where := range map[string]Option{"host": HostOnly(), "device": WithDevices(d)} {
				alone, paired, values := slices.Clone(keys), slices.Clone(keys), slices.Clone(positions)
				gotOrder, err := Argsort(keys, where, c.option)
				must(t, errors.Join(err, Sort(alone, where, c.option), SortPairs(paired, values, where, c.option)))
				if !slices.Equal(alone, wantKeys) || !slices.Equal(paired, wantKeys) || !slices.Equal(values, order) || !slices.Equal(gotOrder, order) {
					t.Errorf("a wrong result on the %s", place)
				}
			}
			for _, algorithm := range []Algorithm{0, Radix} {
				paired, values := upload(t, d, keys), upload(t, d, positions)
				must(t, SortBufferPairs(paired, values, c.option, WithAlgorithm(algorithm)))
				if !slices.Equal(download(t, paired), wantKeys) || !slices.Equal(download(t, values), order) {
					t.Errorf("a wrong result in buffers, with the algorithm %v", algorithm)
				}
			}
		})
	}
}

// Some segments are shorter than a chunk, and some span several.
func TestSegmentsThatDoNotFitTheDevice(t *testing.T) {
	const n = 24_000
	d, keys := (*ocl.Device)(gputest.Untrusted(t)), tied(n) // so that each chunk is checked too
	var chunks atomic.Int64
	watch := config.Watching[Option](func(step multi.Step, run func() error) error {
		chunks.Store(int64(step.Plan.Chunks))
		return run()
	})
	for _, ranges := range [][]Range{
		{{0, n}}, {{3, 20}, {20, 20}, {50, 9000}, {9001, 9002}, {15_000, n - 1}},
		rangesOfWidth(2, n), rangesOfWidth(7, n), rangesOfWidth(n/4, n),
	} {
		order := stableOrder(make([]id, n))
		for _, r := range ranges {
			slices.SortStableFunc(order[r.Start:r.End], func(a, b int) int { return cmp.Compare(keys[a], keys[b]) })
		}
		opts := []Option{WithDevices(d), WithDeviceMemoryLimit(80 << 10), WithSegmentRanges(ranges), watch}
		alone := slices.Clone(keys)
		got, err := Argsort(keys, opts...)
		must(t, errors.Join(err, Sort(alone, opts...)))
		if !slices.Equal(got, order) || !slices.Equal(alone, inOrder(order, func(i int) id { return keys[i] })) || chunks.Load() < 4 {
			t.Errorf("%d segments in %d chunks: a wrong result, or too few chunks", len(ranges), chunks.Load())
		}
	}
}

func rangesOfWidth(width, n int) (ranges []Range) {
	for start := 0; start < n; start += width {
		ranges = append(ranges, Range{start, min(start+width, n)})
	}
	return ranges
}

func TestBadSegmentsLeaveTheDataWhole(t *testing.T) {
	d, keys := testDevice(t), []id{5, 4, 3, 2}
	inBuffer := func(offsets ...uint32) Option { return WithSegmentsBuffer(upload(t, d, offsets)) }
	for _, c := range []struct {
		option Option
		want   string
	}{
		{WithSegmentWidth(0), "at least 1, not 0"},
		{WithSegmentRanges([]Range{{-1, 2}}), "segment 0 starts at -1"},
		{WithSegmentRanges([]Range{{0, 2}, {1, 3}}), "segment 1 starts at 1, and must not start before 2"},
		{WithSegmentRanges([]Range{{2, 1}}), "segment 0 ends at 1"},
		{WithSegmentRanges([]Range{{2, 5}}), "ends at 5, beyond"},
		{WithSegmentsBuffer(nil), "is nil"},
		{inBuffer(), "start with 0"},
		{inBuffer(0), "not with 0"},
		{inBuffer(1, 4), "start with 0"},
		{inBuffer(0, 3, 2, 4), "segment 1 ends at 2"},
		{inBuffer(0, 2, 5), "not with 5"},
	} {
		slice, buffer := slices.Clone(keys), upload(t, d, keys)
		for _, err := range []error{Sort(slice, c.option), SortBuffer(buffer, c.option), SortBuffer(buffer, c.option, WithAlgorithm(Bitonic))} {
			if !errors.Is(err, ErrOption) || errors.Is(err, ocl.ErrDevice) || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got the error %v, want an ErrOption with %q", err, c.want)
			}
		}
		if !slices.Equal(slice, keys) || !slices.Equal(download(t, buffer), keys) {
			t.Errorf("%s: the keys have moved", c.want)
		}
	}
}

func TestOffsetsMayBeTheValues(t *testing.T) {
	d := testDevice(t)
	keys, offsets := upload(t, d, []id{9, 8, 7, 6}), upload(t, d, []uint32{0, 1, 3, 4})
	must(t, SortBufferPairs(keys, offsets, WithSegmentsBuffer(offsets)))
	if got := download(t, offsets); !slices.Equal(got, []uint32{0, 3, 1, 4}) {
		t.Errorf("got the values %v", got)
	}
}
