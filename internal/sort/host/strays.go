package host

import (
	"cmp"
	"slices"

	"github.com/blocksort/blocksort/internal/sort/key"
)

// slices.Sort needs only a few passes for keys that are nearly in order, or nearly in reverse, and would beat the radix
// sort there. So the strays among such keys are taken out, sorted on their own, and merged back in. That is not stable.

const (
	// A sample takes trendSteps steps through the keys, of which mostTurns may go against the rest.
	trendSteps, mostTurns = 32, 4
	// keysPerStray is the fewest for each thread that the radix sort would have, since the search for strays has one.
	keysPerStray = 16
)

// sortByStrays sorts more than trendSteps keys, if few of them are strays. If not, or after a cancellation, it reports
// false and leaves them in some order.
func sortByStrays[K key.Key](j Job, keys []K) bool {
	rises, falls := sampleSteps(keys)
	if min(rises, falls) > mostTurns {
		return false
	}
	falling, most := falls > rises, len(keys)/(keysPerStray*j.Workers.Chunks(len(keys)))
	kept, strays := takeStrays(keys, falling, most)
	if len(strays) > most || Sort(Job{Workers: j.Workers, Descending: falling}, strays) != nil {
		copy(keys[kept:], strays)
		return false
	}
	mergeStrays(keys, strays, falling)
	if falling != j.Descending {
		slices.Reverse(keys)
	}
	return true
}

// sampleSteps counts the steps up and down between evenly spread keys.
func sampleSteps[K key.Key](keys []K) (rises, falls int) {
	stride := (len(keys) - 1) / trendSteps
	for step := range trendSteps {
		from, to := keys[step*stride], keys[(step+1)*stride]
		rises, falls = rises+oneIf(cmp.Less(from, to)), falls+oneIf(cmp.Less(to, from))
	}
	return rises, falls
}

// takeStrays leaves the keys that it keeps in order at the front, with a gap for the strays behind them. It stops once
// it has more than `most`. Either of two keys that are out of order may be the stray, so it takes both.
func takeStrays[K key.Key](keys []K, descending bool, most int) (kept int, strays []K) {
	for next := 0; next < len(keys) && len(strays) <= most; next = kept + len(strays) {
		if kept > 0 && before(keys[next], keys[kept-1], descending) {
			kept, strays = kept-1, append(strays, keys[kept-1], keys[next])
			continue
		}
		run := keys[next:][:runLen(keys[next:], descending)]
		if kept < next {
			copy(keys[kept:], run)
		}
		kept += len(run)
	}
	return kept, strays
}

// mergeStrays merges sorted strays into keys that are sorted but for a gap at their end.
func mergeStrays[K key.Key](keys, strays []K, descending bool) {
	kept := len(keys) - len(strays)
	for i, stray := range slices.Backward(strays) {
		for ; kept > 0 && before(stray, keys[kept-1], descending); kept-- {
			keys[kept+i] = keys[kept-1]
		}
		keys[kept+i] = stray
	}
}

func before[K key.Key](a, b K, descending bool) bool {
	if descending {
		a, b = b, a
	}
	return cmp.Less(a, b)
}

// runLen returns how many of the first keys are in order. Each direction has a loop of its own, for speed.
func runLen[K key.Key](keys []K, descending bool) int {
	if descending {
		for i := 1; i < len(keys); i++ {
			if cmp.Less(keys[i-1], keys[i]) {
				return i
			}
		}
		return len(keys)
	}
	for i := 1; i < len(keys); i++ {
		if cmp.Less(keys[i], keys[i-1]) {
			return i
		}
	}
	return len(keys)
}

// InOrder reports whether keys are sorted already.
func InOrder[K key.Key](keys []K, descending bool) bool { return runLen(keys, descending) == len(keys) }
