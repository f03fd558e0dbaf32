package bench

import (
	"bytes"
	"cmp"
	"container/heap"
	"hash/maphash"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/sort/input"
	"github.com/blocksort/blocksort/ocl"
	"github.com/blocksort/blocksort/sorting"
)

var callInputs = []callInput{
	{name: "top-uint32", rowBytes: 8, make: topWorkload[uint32]},
	{name: "top-uint64", rowBytes: 16, make: topWorkload[uint64]},
	stringInput(input.StringSets[0]),
	stringInput(input.StringSets[1]),
	{name: "uuids", rowBytes: 48, make: uuidWorkload},
	{name: "sales", rowBytes: 64, make: salesWorkload},
}

// topWorkload finds the least of uniform keys, which are on the benchmark's device if it has one.
func topWorkload[K sorting.Key](b *Calls, n int) (w callWorkload, err error) {
	keys, k := input.Make[K](input.Uniform, n, 0), min(b.K, n)
	var top []int
	right := func() bool {
		return len(top) == k && startsOrder(top, n, func(a, b int) int { return cmp.Compare(keys[a], keys[b]) })
	}
	w.ours = contender{name: "TopK", right: right, run: func(opts []sorting.Option) (err error) {
		top, err = sorting.TopK(keys, k, opts...)
		return err
	}}
	w.peer = contender{name: "container/heap", right: right, run: func([]sorting.Option) error {
		top = topByHeap(keys, k)
		return nil
	}}
	if b.Device == nil {
		return w, nil
	}
	buffer, err := ocl.Upload(b.Device, keys)
	w.close = buffer.Close
	w.ours = contender{name: "TopKBuffer", onBuffer: true, right: right, run: func(opts []sorting.Option) (err error) {
		top, err = sorting.TopKBuffer(buffer, k, opts...)
		return err
	}}
	return w, err
}

// A worstFirst is a heap of positions, whose top is the one that a stable sort would put last.
type worstFirst[K sorting.Key] struct {
	keys      []K
	positions []int
}

func (h *worstFirst[K]) Len() int { return len(h.positions) }
func (h *worstFirst[K]) Swap(i, j int) {
	h.positions[i], h.positions[j] = h.positions[j], h.positions[i]
}
func (h *worstFirst[K]) Push(x any) { h.positions = append(h.positions, x.(int)) }

func (h *worstFirst[K]) Less(i, j int) bool {
	a, b := h.positions[i], h.positions[j]
	return cmp.Or(cmp.Compare(h.keys[a], h.keys[b]), a-b) > 0
}

func (h *worstFirst[K]) Pop() any {
	last := h.positions[h.Len()-1]
	h.positions = h.positions[:h.Len()-1]
	return last
}

func topByHeap[K sorting.Key](keys []K, k int) []int {
	h := &worstFirst[K]{keys: keys}
	for i := range k {
		heap.Push(h, i)
	}
	for i, worst := k, keys[h.positions[0]]; i < len(keys); i++ {
		if keys[i] < worst {
			h.positions[0] = i
			heap.Fix(h, 0)
			worst = keys[h.positions[0]]
		}
	}
	top := make([]int, k)
	for i := range slices.Backward(top) {
		top[i] = heap.Pop(h).(int)
	}
	return top
}

// startsOrder reports whether positions are the first of n rows in a stable order. There is at least one.
func startsOrder(positions []int, n int, compare func(a, b int) int) bool {
	if slices.Min(positions) < 0 || slices.Max(positions) >= n {
		return false
	}
	before := func(a, b int) bool { return cmp.Or(compare(a, b), a-b) < 0 }
	var faults, earlier atomic.Int64
	onAllCores(len(positions)-1, func(start, end int) {
		for i := start; i < end; i++ {
			if !before(positions[i], positions[i+1]) {
				faults.Add(1)
			}
		}
	})
	onAllCores(n, func(start, end int) {
		var count int64
		for row := start; row < end; row++ {
			if before(row, positions[len(positions)-1]) {
				count++
			}
		}
		earlier.Add(count)
	})
	return faults.Load() == 0 && earlier.Load() == int64(len(positions)-1)
}

// stringInput sorts a set of strings. Its file has a line for each.
func stringInput(set input.StringSet) callInput {
	return callInput{name: set.Name, needsCorpus: true, rowBytes: 128, make: func(b *Calls, n int) (callWorkload, error) {
		keys, err := set.Make(n, b.Corpus)
		sorted := make([]string, len(keys))
		reset := func() { copy(sorted, keys) }
		right := func() bool { return slices.IsSorted(sorted) && hashOfStrings(sorted) == hashOfStrings(keys) }
		return callWorkload{
			ours: contender{name: "SortStrings", reset: reset, right: right, run: func(opts []sorting.Option) error {
				return sorting.SortStrings(sorted, opts...)
			}},
			peer: contender{name: "slices.Sort", reset: reset, right: right, run: func([]sorting.Option) error {
				slices.Sort(sorted)
				return nil
			}},
			file: func() []byte { return []byte(strings.Join(keys, "\n") + "\n") },
		}, err
	}}
}

var hashSeed = maphash.MakeSeed()

// hashOfStrings does not depend on their order.
func hashOfStrings(keys []string) (sum uint64) {
	for _, key := range keys {
		sum += maphash.String(hashSeed, key)
	}
	return sum
}

// uuidWorkload sorts random keys of 16 bytes. Its file has them one after another.
func uuidWorkload(_ *Calls, n int) (callWorkload, error) {
	ids := make([][16]byte, n)
	copy(gpu.Bytes(ids), gpu.Bytes(input.Make[uint64](input.Uniform, 2*n, 0)))
	w := tableWorkload(n, func(a, b int) int { return bytes.Compare(ids[a][:], ids[b][:]) }, sorting.Bytes16Column(ids))
	w.file = func() []byte { return gpu.Bytes(ids) }
	return w, nil
}

// salesWorkload sorts a table by one of 1,000 shops, by one of the days of ten years with the latest first, and by a price.
func salesWorkload(_ *Calls, n int) (callWorkload, error) {
	const shopCount, dayCount = 1000, 3653
	shops, days, prices := make([]uint16, n), make([]time.Time, n), input.Make[float32](input.Uniform, n, 1)
	for i, random := range input.Make[uint32](input.Uniform, n, 0) {
		shops[i], days[i] = uint16(random%shopCount), time.Date(2020, 1, 1+int(random/shopCount%dayCount), 0, 0, 0, 0, time.UTC)
	}
	compare := func(a, b int) int {
		if shops[a] != shops[b] {
			return cmp.Compare(shops[a], shops[b])
		}
		if order := days[b].Compare(days[a]); order != 0 {
			return order
		}
		return cmp.Compare(prices[a], prices[b])
	}
	columns := []sorting.Column{sorting.NumberColumn(shops), sorting.TimeColumn(days).Descending(), sorting.NumberColumn(prices)}
	return tableWorkload(n, compare, columns...), nil
}

// tableWorkload's peer breaks ties by position, which is faster than slices.SortStableFunc.
func tableWorkload(n int, compare func(a, b int) int, columns ...sorting.Column) callWorkload {
	var order []int
	right := func() bool { return len(order) == n && startsOrder(order, n, compare) }
	return callWorkload{
		ours: contender{name: "ArgsortColumns", right: right, run: func(opts []sorting.Option) (err error) {
			order, err = sorting.ArgsortColumns(columns, opts...)
			return err
		}},
		peer: contender{name: "slices.SortFunc", right: right, run: func([]sorting.Option) error {
			order = make([]int, n)
			for i := range order {
				order[i] = i
			}
			slices.SortFunc(order, func(a, b int) int { return cmp.Or(compare(a, b), a-b) })
			return nil
		}},
	}
}
