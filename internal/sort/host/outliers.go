package host

import (
	"cmp"
	"slices"

	"github.com/blocksort/blocksort/internal/sort/key"
)

// For keys that are nearly in order, or nearly in reverse, slices.Sort needs only a few passes, and would beat our
// sorts. So for such keys we take out the outliers, which are the few that break the order, sort them on their own, and
// merge them back in. That is not stable, so it is only for keys without values.

const (
	// sampleSteps is how many steps a sample takes through the keys.
	sampleSteps = 32
	// mostContrarySteps is how many of those may go against the direction of the rest.
	mostContrarySteps = 4
	// keysPerOutlier sets how many outliers are too many: over one key in 16, divided by the number of threads that a
	// full sort would use. The search for outliers uses only one.
	keysPerOutlier = 16
	// fewOutliers is the length up to which the list of outliers grows by append. It then gets its full capacity in one
	// step, because further growth would allocate several times that in all.
	fewOutliers = 1 << 10
)

// sortNearlySorted sorts keys if few of them are outliers, or if they were sorted and then rotated. There must be more than
// sampleSteps keys. If there are too many outliers, or after a cancellation, it returns false, and leaves the keys in some
// order.
func sortNearlySorted[K key.Key](j Job, keys []K) bool {
	rises, falls := sampleDirection(keys)
	// Where most keys are equal, few steps go either way. Then one direction must have twice the steps of the other.
	if min(rises, falls) > min(mostContrarySteps, max(rises, falls)/2) {
		return false
	}
	falling := falls > rises
	firstRun := runLen(keys, falling)
	if isRotated(keys, firstRun, falling) {
		// Reversing both runs makes one run that goes the other way.
		slices.Reverse(keys[:firstRun])
		slices.Reverse(keys[firstRun:])
		if falling == j.Descending {
			slices.Reverse(keys)
		}
		return true
	}
	limit := len(keys) / (keysPerOutlier * j.Workers.Chunks(len(keys)))
	kept, outliers := takeOutliers(keys, firstRun, falling, limit)
	if len(outliers) > limit || Sort(Job{Workers: j.Workers, Descending: falling}, outliers) != nil {
		copy(keys[kept:], outliers)
		return false
	}
	mergeOutliers(keys, outliers, falling)
	if falling != j.Descending {
		slices.Reverse(keys)
	}
	return true
}

// isRotated reports whether keys are two runs, of which the second belongs before the first.
func isRotated[K key.Key](keys []K, firstRun int, descending bool) bool {
	return firstRun < len(keys) && !before(keys[0], keys[len(keys)-1], descending) && InOrder(keys[firstRun:], descending)
}

// sampleDirection counts the steps up and the steps down between evenly spread keys.
func sampleDirection[K key.Key](keys []K) (rises, falls int) {
	stride := (len(keys) - 1) / sampleSteps
	for step := range sampleSteps {
		from, to := keys[step*stride], keys[(step+1)*stride]
		rises += oneIf(cmp.Less(from, to))
		falls += oneIf(cmp.Less(to, from))
	}
	return rises, falls
}

// takeOutliers removes keys until the rest are in order, and stops early once it has more than `limit`. Afterwards
// keys[:kept] are in order, and are followed by a gap as long as the list of outliers. When two keys are out of order it
// cannot tell which is to blame, so it takes both.
func takeOutliers[K key.Key](keys []K, firstRun int, descending bool, limit int) (kept int, outliers []K) {
	kept = firstRun
	for next := kept; next < len(keys) && len(outliers) <= limit; next = kept + len(outliers) {
		if kept > 0 && before(keys[next], keys[kept-1], descending) {
			if len(outliers) == fewOutliers {
				outliers = append(make([]K, 0, limit+2), outliers...)
			}
			outliers = append(outliers, keys[kept-1], keys[next])
			kept--
			continue
		}
		run := keys[next:][:runLen(keys[next:], descending)]
		if kept < next {
			copy(keys[kept:], run)
		}
		kept += len(run)
	}
	return kept, outliers
}

// mergeOutliers merges sorted outliers into keys, which are sorted up to the gap at their end. It works from the back.
func mergeOutliers[K key.Key](keys, outliers []K, descending bool) {
	kept := len(keys) - len(outliers)
	for i, outlier := range slices.Backward(outliers) {
		for ; kept > 0 && before(outlier, keys[kept-1], descending); kept-- {
			keys[kept+i] = keys[kept-1]
		}
		keys[kept+i] = outlier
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
