package device

import (
	"bytes"
	"cmp"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
	"github.com/blocksort/blocksort/internal/sort/key"
)

var algorithms = map[Algorithm]string{Auto: "auto", Radix: "radix", Bitonic: "bitonic", Quick: "quick", Bucket: "bucket"}

// testTuning returns a tuning under which short inputs take every path. On a GPU that is its own, so that the kernels
// under test are the ones that users get.
func testTuning(d *gpu.Device) *Tuning {
	if gputest.Runtime() != "gpu" {
		return &shrunken
	}
	tuning := *tuningOf(d.Traits())
	tuning.SurveyFrom, tuning.ShortBelow = 4*tuning.SamplePairs, 0
	for _, row := range tuning.Sample.rows() {
		row.FromLen, row.FromPasses = 0, shrunkenSample.FromPasses
	}
	return &tuning
}

// withExtremes overwrites some keys with the values that a sort is likeliest to mishandle.
func withExtremes[K key.Key](keys []K) []K {
	order := key.OrderOf[K](false)
	sign := uint64(1) << (8*order.Size - 1)
	patterns := []uint64{0, 1, sign, sign - 1, sign + 1, math.MaxUint64}
	if order.Float {
		infinity := sign - 1<<order.MantissaBits()
		patterns = append(patterns, infinity, infinity+1, sign|infinity, sign|infinity+1)
	}
	random := rand.New(rand.NewPCG(2, uint64(len(keys))))
	for i := range min(len(keys)/2, 3*len(patterns)) {
		at := random.IntN(len(keys))
		copy(gpu.Bytes(keys[at:at+1]), gpu.Bytes(patterns[i%len(patterns):]))
	}
	return keys
}

// stableOrder is the reference: the positions of n elements in sorted order.
func stableOrder(n int, job Job, compare func(a, b int) int) []int {
	order := make([]int, n)
	for i := range order {
		order[i] = i
	}
	for start, end := range job.Segments.All(n) {
		slices.SortStableFunc(order[start:end], func(a, b int) int {
			if job.Order.Descending {
				a, b = b, a
			}
			return compare(a, b)
		})
	}
	return order
}

func permuted(elements []byte, size int, order []int) []byte {
	out := make([]byte, 0, len(elements))
	for _, from := range order {
		out = append(out, elements[from*size:][:size]...)
	}
	return out
}

func mustPlan(t *testing.T, d *gpu.Device, job Job) Plan {
	t.Helper()
	plan, err := job.Plan(d)
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

type result struct{ Keys, Values []byte }

// run sorts copies of keys and values.
func run(t *testing.T, d *gpu.Device, job Job, keys, values []byte) result {
	t.Helper()
	job.Tuning = cmp.Or(job.Tuning, testTuning(d))
	plan := mustPlan(t, d, job)
	ctx, account := t.Context(), d.Account(0)
	buffers, err := account.Alloc(ctx, job.keyBytes(), job.valueBytes())
	if err != nil {
		t.Fatal(err)
	}
	defer buffers.Release()
	data, got := Data{Keys: buffers[0], Values: buffers[1]}, result{make([]byte, len(keys)), make([]byte, len(values))}
	err = errors.Join(data.Keys.Upload(ctx, 0, keys), data.Values.Upload(ctx, 0, values), plan.Sort(ctx, account, data),
		data.Keys.Download(ctx, got.Keys, 0), data.Values.Download(ctx, got.Values, 0))
	if err != nil {
		t.Fatal(err)
	}
	return got
}

// check holds a job on these keys against the reference, with the job's algorithm or else with each of `with`.
func check[K key.Key](t *testing.T, d *gpu.Device, job Job, keys []K, label string, with ...Algorithm) {
	t.Helper()
	job.Len, job.Order = len(keys), key.OrderOf[K](job.Order.Descending)
	values := make([]byte, job.valueBytes())
	_, _ = rand.NewChaCha8([32]byte{}).Read(values)
	order := stableOrder(len(keys), job, func(a, b int) int { return cmp.Compare(keys[a], keys[b]) })
	wantKeys, wantValues := permuted(gpu.Bytes(keys), job.Order.Size, order), permuted(values, job.ValueSize, order)

	if len(with) == 0 {
		with = []Algorithm{job.Algorithm}
	}
	for _, job.Algorithm = range with {
		got := run(t, d, job, gpu.Bytes(keys), values)
		keysRight := bytes.Equal(got.Keys, wantKeys) || !job.stable() && sameButForTies[K](got.Keys, wantKeys)
		if valuesRight := bytes.Equal(got.Values, wantValues); !keysRight || !valuesRight {
			t.Errorf("%s of %d %s %T, values of %d bytes, descending %t: keys right %t, values right %t",
				algorithms[job.Algorithm], len(keys), label, keys, job.ValueSize, job.Order.Descending, keysRight, valuesRight)
		}
	}
}

// sameButForTies allows NaNs, and zeros, to be in any order among themselves.
func sameButForTies[K key.Key](got, want []byte) bool {
	pair, size := make([]K, 2), gpu.SizeOf[K]()
	balance := map[string]int{}
	for at := 0; at < len(want); at += size {
		g, w := got[at:][:size], want[at:][:size]
		if bytes.Equal(g, w) {
			continue
		}
		copy(gpu.Bytes(pair), slices.Concat(g, w))
		if cmp.Compare(pair[0], pair[1]) != 0 {
			return false
		}
		balance[string(g)]++
		balance[string(w)]--
	}
	for _, count := range balance {
		if count != 0 {
			return false
		}
	}
	return true
}

// launches returns how often each kernel ran during f. No other test may be using the device.
func launches(d *gpu.Device, f func()) map[string]int {
	stop := d.Profile()
	f()
	return callsByName(stop())
}

func callsByName(timings []gpu.Timing) map[string]int {
	calls := map[string]int{}
	for _, timing := range timings {
		calls[timing.Name] = timing.Calls
	}
	return calls
}
