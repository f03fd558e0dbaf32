package host

import (
	"slices"
	"sync/atomic"

	"github.com/blocksort/blocksort/internal/sort/key"
	"github.com/blocksort/blocksort/internal/workers"
)

// countedLen is how many keys are counted between two checks for a third value.
const countedLen = 64

// sortTwoValues sorts keys by counting, if they have only two values. slices.Sort needs only a few passes for those, and
// would beat our sorts. Otherwise it returns false, and leaves the keys as they are. There must be at least countedLen keys.
func sortTwoValues[K key.Key](j Job, keys []K) bool {
	switch order := key.OrderOf[K](j.Descending); order.Size {
	case 1:
		return sortTwoCodes(j.Workers, order, key.Bits[uint8](keys))
	case 2:
		return sortTwoCodes(j.Workers, order, key.Bits[uint16](keys))
	case 4:
		return sortTwoCodes(j.Workers, order, key.Bits[uint32](keys))
	default:
		return sortTwoCodes(j.Workers, order, key.Bits[uint64](keys))
	}
}

// sortTwoCodes is sortTwoValues for keys that are given as their bits.
func sortTwoCodes[C key.Code](w *workers.Team, order key.Order, keys []C) bool {
	other := slices.IndexFunc(keys, func(bits C) bool { return bits != keys[0] })
	if other < 0 {
		return true
	}
	low, high := keys[0], keys[other]
	if m := key.MapOf[C](order); m.Encode(low) > m.Encode(high) {
		low, high = high, low
	}
	if _, onlyThose := countLows(keys[:countedLen], low, high); !onlyThose {
		return false // most keys end here, before any thread has started
	}
	var total atomic.Int64
	var third atomic.Bool
	w.EachChunk(len(keys), func(_, start, end int) {
		lows, onlyThose := countLows(keys[start:end], low, high)
		total.Add(int64(lows))
		third.CompareAndSwap(false, !onlyThose)
	})
	if third.Load() {
		return false
	}
	w.EachChunk(len(keys), func(_, start, end int) {
		middle := min(max(int(total.Load()), start), end)
		fill(keys[start:middle], low)
		fill(keys[middle:end], high)
	})
	return true
}

// countLows counts the keys that are `low`. It gives up soon after a key that is neither that nor `high`.
func countLows[C key.Code](keys []C, low, high C) (lows int, onlyThose bool) {
	for start := 0; start < len(keys); start += countedLen {
		var strays C
		for _, bits := range keys[start:min(start+countedLen, len(keys))] {
			expected, isLow := high, 0
			if bits == low {
				expected, isLow = low, 1
			}
			strays |= bits ^ expected
			lows += isLow
		}
		if strays != 0 {
			return 0, false
		}
	}
	return lows, true
}

// fill sets all keys to a value. It copies from the first keys, which stay in the cache.
func fill[C key.Code](keys []C, value C) {
	const sourceLen = 512
	source := keys[:min(sourceLen, len(keys))]
	for i := range source {
		source[i] = value
	}
	for done := len(source); done < len(keys); {
		done += copy(keys[done:], source)
	}
}
