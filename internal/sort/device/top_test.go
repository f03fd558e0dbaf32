package device

import (
	"cmp"
	"errors"
	"slices"
	"testing"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
	"github.com/blocksort/blocksort/internal/sort/input"
	"github.com/blocksort/blocksort/internal/sort/key"
)

func TestTop(t *testing.T) {
	d := gputest.Device(t)
	for turn, test := range []func(*testing.T, *gpu.Device, int){top[int32], top[float64], top[uint8], top[float32], top[int16]} {
		if turn == 0 || !gputest.Simulated() && !testing.Short() {
			test(t, d, turn)
		}
	}
}

func top[K key.Key](t *testing.T, d *gpu.Device, turn int) {
	const group = topGroupSize * topPerItem
	shapes := [][2]int{{1, 1}, {97, 3}, {group + 1, 1}}
	if !gputest.Simulated() {
		shapes = append(shapes, [][2]int{{95, 3}, {96, 3}, {group, 2}, {group + 17, 40}, {70_001, 5}, {70_001, 2000}, {5000, 5000}}...)
	}
	for i, shape := range shapes {
		for j, distribution := range input.Distributions {
			if gputest.Full() || (i+j+turn)%6 == 0 && (j < 6 || !gputest.Simulated()) {
				keys := input.Make[K](distribution, shape[0], 1)
				if i%2 == 0 {
					keys = withExtremes(keys)
				}
				checkTop(t, d, keys, shape[1], (j/6+turn)%2 == 1)
			}
		}
	}
}

func checkTop[K key.Key](t *testing.T, d *gpu.Device, keys []K, k int, descending bool) {
	t.Helper()
	order := key.OrderOf[K](descending)
	want := stableOrder(len(keys), Job{Order: order}, func(a, b int) int { return cmp.Compare(keys[a], keys[b]) })
	tuning := *testTuning(d)
	limits := []int{0} // so that every k is also found by sorting
	if k <= tuning.TopFewUpTo {
		limits = append(limits, k)
	}
	for _, tuning.TopFewUpTo = range limits {
		if got, err := runTop(t, d, keys, TopJob{Len: len(keys), K: k, Order: order, Tuning: &tuning}); err != nil || !slices.Equal(got, want[:k]) {
			t.Errorf("the first %d of %d of %T, descending %t, few up to %d: wrong, or error %v", k, len(keys), keys, descending, tuning.TopFewUpTo, err)
		}
	}
}

func runTop[K key.Key](t *testing.T, d *gpu.Device, keys []K, job TopJob) ([]int, error) {
	plan, err := job.Plan(d)
	if err != nil {
		return nil, err
	}
	buffers, err := d.Account(0).Alloc(t.Context(), append(plan.Sizes(), int64(len(gpu.Bytes(keys))))...)
	if err != nil {
		return nil, err
	}
	defer buffers.Release()
	onDevice := buffers[len(buffers)-1]
	if err := onDevice.Upload(t.Context(), 0, gpu.Bytes(keys)); err != nil {
		return nil, err
	}
	return plan.Run(onDevice, buffers)
}

// The padding of the last tile has the greatest code, and must not take the place of a key that has it too.
func TestTopOfGreatestKeys(t *testing.T) {
	keys := slices.Repeat([]int32{1<<31 - 1}, 1001)
	keys[1000]--
	checkTop(t, gputest.Device(t), keys, 2, false)
}

// Each length of tile takes its own number of steps to find a minimum.
func TestTopWithEachLengthOfTile(t *testing.T) {
	if gputest.Simulated() || testing.Short() {
		t.Skip("the longest tiles need millions of keys")
	}
	d, keys := gputest.Device(t), input.Make[int32](input.Uniform, 1<<23+5, 1)
	tuning := *testTuning(d)
	for n := len(keys); n > 100; n /= 4 {
		want := slices.Index(keys, slices.Min(keys[:n]))
		for tuning.TopFewUpTo = range 2 {
			got, err := runTop(t, d, keys[:n], TopJob{Len: n, K: 1, Order: key.OrderOf[int32](false), Tuning: &tuning})
			if !slices.Equal(got, []int{want}) {
				t.Errorf("%d keys, few up to %d: got %v and the error %v, want %d", n, tuning.TopFewUpTo, got, err, want)
			}
		}
	}
}

// If the keys are sorted, all those in the winning tiles beat the last of those tiles. To compare them all would be slow.
func TestSortedKeysLeaveFewCandidates(t *testing.T) {
	const k = 24 // which leaves more candidates than a work-group has work-items
	d, keys := gputest.Device(t), make([]int32, 1<<15)
	for i := range keys {
		keys[i] = -int32(i)
	}
	checkTop(t, d, keys, k, false)

	plan, err := TopJob{Len: len(keys), K: k, Order: key.OrderOf[int32](false), Tuning: testTuning(d)}.Plan(d)
	if err != nil {
		t.Fatal(err)
	}
	buffers, err := d.Account(0).Alloc(t.Context(), append(plan.fewSizes(), wordBytes(len(keys)))...)
	if err != nil {
		t.Fatal(err)
	}
	defer buffers.Release()
	q, onDevice, listLengths := d.Queue(), buffers[len(buffers)-1], buffers[3]
	q.Write(onDevice, 0, gpu.Bytes(keys))
	plan.findFew(q, onDevice, buffers[:len(buffers)-1], Scratch{})
	if listed := readWords(q, listLengths, 1)[0]; q.Close() != nil || listed <= topGroupSize || listed > k*(k+1)/2 {
		t.Errorf("%d keys were listed, or the error %v", listed, q.Err())
	}
}

func TestAPositionPastTheEndIsADeviceError(t *testing.T) {
	d := gputest.Device(t)
	for _, count := range []int{10, 100_000} {
		buffers, err := d.Account(0).Alloc(t.Context(), wordBytes(count))
		if err != nil {
			t.Fatal(err)
		}
		q := d.Queue()
		zeroWords(q, buffers[0], count)
		q.Fill(buffers[0], wordBytes(count-1), wordSize, uint32(count))
		readPositions(q, buffers[0], count, count)
		if err := q.Close(); !errors.Is(err, gpu.ErrDevice) {
			t.Errorf("%d positions: got the error %v", count, err)
		}
		buffers.Release()
	}
}
