package multi

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
	"github.com/blocksort/blocksort/internal/sort/device"
	"github.com/blocksort/blocksort/internal/sort/input"
	"github.com/blocksort/blocksort/internal/sort/key"
	"github.com/blocksort/blocksort/internal/workers"
)

var strategies = map[string]Strategy{"p2p": P2P, "heterogeneous": Heterogeneous}

// twins are shared by all tests, since each compiles its own programs.
var twins []*gpu.Device

// devices returns n devices with empty pools, and checks for leaks at the end.
func devices(t *testing.T, n int) []*gpu.Device {
	if gputest.Simulated() {
		t.Skip("this package has no kernels of its own for Oclgrind to check")
	}
	for len(twins) < n {
		twins = append(twins, gputest.Device(t).Twin())
	}
	for _, d := range twins[:n] {
		d.SetBudget(d.Budget())
		t.Cleanup(func() {
			if d.Usage() != (gpu.Usage{}) {
				t.Errorf("leaked %+v", d.Usage())
			}
		})
	}
	return twins[:n]
}

// A trial sorts keys with their positions as values.
type trial[K key.Key] struct {
	Job
	before, keys []K
	values       []uint32
}

func newTrial[K key.Key](t *testing.T, strategy Strategy, on []*gpu.Device, keys []K) *trial[K] {
	job := device.Job{Algorithm: device.Radix, Len: len(keys), Order: key.OrderOf[K](false), ValueSize: 4}
	return &trial[K]{
		Job:    Job{Job: job, Strategy: strategy, Devices: on, Workers: workers.NewTeam(t.Context(), 2)},
		before: keys, keys: slices.Clone(keys), values: positions(len(keys)),
	}
}

func positions(n int) []uint32 {
	all := make([]uint32, n)
	for i := range all {
		all[i] = uint32(i)
	}
	return all
}

func (tr *trial[K]) slices() Slices {
	return Slices{Keys: gpu.Bytes(tr.keys), Values: gpu.Bytes(tr.values)[:tr.Len*tr.ValueSize]}
}

func (tr *trial[K]) stableOrder() []uint32 {
	order := positions(tr.Len)
	slices.SortStableFunc(order, func(a, b uint32) int {
		if tr.Order.Descending {
			a, b = b, a
		}
		return cmp.Compare(tr.before[a], tr.before[b])
	})
	return order
}

// holds reports whether the slices have the input's elements in an order, bit for bit.
func (tr *trial[K]) holds(order []uint32) bool {
	want := make([]K, len(order))
	for i, from := range order {
		want[i] = tr.before[from]
	}
	return slices.Equal(gpu.Bytes(tr.keys), gpu.Bytes(want)) && (tr.ValueSize == 0 || slices.Equal(tr.values, order))
}

func (tr *trial[K]) plan(t *testing.T) Plan {
	t.Helper()
	plan, err := tr.Plan()
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func (tr *trial[K]) mustSort(t *testing.T, what string) {
	t.Helper()
	if err := tr.plan(t).Sort(t.Context(), tr.slices()); err != nil || !tr.holds(tr.stableOrder()) {
		t.Fatalf("%d keys, %s: a wrong result, or the error %v", tr.Len, what, err)
	}
}

func uniform(n int) []uint16 { return input.Make[uint16](input.Uniform, n, uint64(n)) }

func eachStrategy(t *testing.T, counts []int, test func(t *testing.T, strategy Strategy, on []*gpu.Device)) {
	for name, strategy := range strategies {
		for _, count := range counts {
			t.Run(fmt.Sprint(name, "/", count), func(t *testing.T) { test(t, strategy, devices(t, count)) })
		}
	}
}

func deviceCounts() []int {
	if testing.Short() {
		return []int{1, 2, 5}
	}
	return []int{1, 2, 3, 4, 5, 8}
}

func TestEveryInputOnAnyNumberOfDevices(t *testing.T) {
	eachStrategy(t, deviceCounts(), func(t *testing.T, strategy Strategy, on []*gpu.Device) {
		for i, d := range input.Distributions {
			tr := newTrial(t, strategy, on, input.Make[uint16](d, 3001+i, uint64(len(on))))
			tr.Order.Descending = i%3 == 1
			tr.mustSort(t, d.Name)
		}
		for n := range 2*len(on) + 2 {
			newTrial(t, strategy, on, uniform(n)).mustSort(t, "few")
		}
	})
}

func TestKeysAloneAndFloats(t *testing.T) {
	special := []float32{float32(math.NaN()), -float32(math.NaN()), 0, float32(math.Copysign(0, -1)), -1, 1}
	eachStrategy(t, []int{2}, func(t *testing.T, strategy Strategy, on []*gpu.Device) {
		for _, descending := range []bool{false, true} {
			alone := newTrial(t, strategy, on, input.Make[int64](input.Uniform, 5001, 1))
			alone.ValueSize, alone.Order.Descending = 0, descending
			alone.mustSort(t, "alone")

			var floats []float32
			for _, pick := range uniform(2000) {
				floats = append(floats, special[int(pick)%len(special)])
			}
			tied := newTrial(t, strategy, on, floats)
			tied.Order.Descending = descending
			tied.mustSort(t, "floats that tie")

			// Alone, equal floats of different bits do not tie. A merge that disagreed with the devices would lose some.
			untied := newTrial(t, strategy, on, floats)
			untied.ValueSize, untied.Order.Descending = 0, descending
			rank := func(i uint32) uint64 { return untied.hostLayout().FirstCode(gpu.Bytes(floats[i:])) }
			want := positions(len(floats))
			slices.SortFunc(want, func(a, b uint32) int { return cmp.Compare(rank(a), rank(b)) })
			if err := untied.plan(t).Sort(t.Context(), untied.slices()); err != nil || !untied.holds(want) {
				t.Errorf("floats alone, descending %t: a wrong result, or the error %v", descending, err)
			}
		}
	})
}

func TestPositionsCountThroughAllChunks(t *testing.T) {
	eachStrategy(t, []int{1, 3}, func(t *testing.T, strategy Strategy, on []*gpu.Device) {
		for _, n := range []int{0, 1, 2000} {
			tr := newTrial(t, strategy, on, uniform(n))
			tr.Numbered = true
			clear(tr.values)
			data := tr.slices()
			data.OnlyValues = true
			err := tr.plan(t).Sort(t.Context(), data)
			if err != nil || !slices.Equal(tr.values, tr.stableOrder()) || !slices.Equal(tr.keys, tr.before) {
				t.Errorf("%d keys: wrong positions or changed keys, or the error %v", n, err)
			}
		}
	})
}

func TestNoDeviceGoesPastItsLimit(t *testing.T) {
	const limit = 64 << 10
	eachStrategy(t, deviceCounts(), func(t *testing.T, strategy Strategy, on []*gpu.Device) {
		tr := newTrial(t, strategy, on, uniform(120_000))
		tr.MemoryLimit = limit
		if strategy == P2P {
			if _, err := tr.Plan(); !errors.Is(err, gpu.ErrNoMemory) || !strings.Contains(err.Error(), "bytes are needed") {
				t.Errorf("too much data gives the error %v", err)
			}
			tr = newTrial(t, strategy, on, uniform(4000*len(on)))
			tr.MemoryLimit = limit
		} else if tr.Strategy = 0; tr.plan(t).Chunks < 30 {
			t.Errorf("only %d chunks", tr.plan(t).Chunks)
		}
		tr.mustSort(t, "under a limit")
		for i, d := range on {
			if peak := d.Peak(); peak > limit || peak == 0 {
				t.Errorf("device %d held %d bytes", i, peak)
			}
		}
	})
}

// Lengths and limits that no test could run are planned all the same.
func TestPlansForHugeData(t *testing.T) {
	on := devices(t, 1)
	for _, c := range []struct{ n, limit, mostChunks int64 }{{1 << 30, 1 << 30, 28}, {1 << 30, 8 << 20, 3600}, {1<<32 + 1, 0, 1000}} {
		job := device.Job{Algorithm: device.Radix, Len: int(c.n), Order: key.OrderOf[uint64](false)}
		plan, err := Job{Job: job, Devices: on, MemoryLimit: c.limit}.Plan()
		if err != nil || plan.Strategy != Heterogeneous || plan.chunkStart(plan.Chunks) != job.Len || int64(plan.Chunks) > c.mostChunks {
			t.Errorf("%+v: %d chunks, strategy %d, error %v", c, plan.Chunks, plan.Strategy, err)
		}
	}
}

func TestASlowDeviceTakesFewerChunks(t *testing.T) {
	on := devices(t, 2)
	tr := newTrial(t, Heterogeneous, on, uniform(5000))
	var others sync.WaitGroup
	others.Add(tr.plan(t).Chunks - slotsPerDevice)
	var mu sync.Mutex
	taken := 0
	tr.Watch = func(step Step, run func() error) error {
		if step.Phase == Upload && step.Devices[0] == on[0] {
			others.Wait() // for ever, if more chunks are kept for this device than it holds
		} else if step.Phase == Download && step.Devices[0] == on[1] {
			mu.Lock()
			if taken++; taken <= step.Plan.Chunks-slotsPerDevice {
				others.Done()
			}
			mu.Unlock()
		}
		return run()
	}
	tr.mustSort(t, "with a slow device")
}

func TestABusyDeviceIsNotWaitedFor(t *testing.T) {
	const budget = 1 << 20
	on := devices(t, 2)
	defer on[0].SetBudget(on[0].Budget())
	on[0].SetBudget(budget)
	held, err := on[0].Account(0).Alloc(t.Context(), budget)
	if err != nil {
		t.Fatal(err)
	}
	defer held.Release()
	newTrial(t, Heterogeneous, on, uniform(5000)).mustSort(t, "with a busy device")
}
