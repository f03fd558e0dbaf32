package quick

import (
	"slices"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/workers"
)

const (
	// rangesPerThread is into how many ranges the keys are split for each thread, so that all threads end at about one time.
	rangesPerThread = 4
	// longestTurn is the most keys that a thread sorts in one go. Between two turns it checks for cancellation, and other
	// calls get the thread.
	longestTurn = 1 << 20
)

// longestChunk is the most keys that one call of a loop is given. The runtime cannot interrupt assembly, so a longer call
// would hold up the garbage collector, and with it the whole process. It is a variable so that tests can lower it.
var longestChunk = 1 << 23

// SortInParallel sorts keys on the team's threads. It splits the long ranges in rounds, and then each thread sorts whole
// ranges. After a cancellation all keys are still there, in some order.
func SortInParallel[K Integer](w *workers.Team, keys []K) {
	l := loopsOf[K]()
	longest := min(max(len(keys)/(rangesPerThread*w.Threads()), workers.MinElements), longestTurn)
	var short []openRange[K]
	for ranges := []openRange[K]{wholeRange(keys)}; len(ranges) > 0 && w.Err() == nil; {
		var long []openRange[K]
		for _, r := range ranges {
			if len(r.keys) > longest && r.splits > 0 {
				long = append(long, r)
			} else if len(r.keys) > 1 {
				short = append(short, r)
			}
		}
		ranges = l.splitAll(w, long)
	}
	slices.SortFunc(short, func(a, b openRange[K]) int { return len(b.keys) - len(a.keys) })
	w.Each(len(short), totalLen(short), func(i int) {
		if w.Err() == nil {
			l.sort(short[i])
		}
	})
}

func totalLen[K Integer](ranges []openRange[K]) (total int) {
	for _, r := range ranges {
		total += len(r.keys)
	}
	return total
}

// A chunk is a part of a range that one thread partitions.
type chunk[K Integer] struct {
	keys  []K
	pivot K
	lows  int
}

// splitAll returns the halves of the ranges. It cuts each range into chunks, and partitions those on their own. It then
// exchanges the keys that are in the wrong half of their range.
func (l *loops[K]) splitAll(w *workers.Team, ranges []openRange[K]) (halves []openRange[K]) {
	total := totalLen(ranges)
	var chunks []chunk[K]
	bounds := []int{0} // of each range's chunks
	for _, r := range ranges {
		pivot, _ := l.choosePivot(r)
		for _, keys := range cut(r.keys, chunkLen(w, total)) {
			chunks = append(chunks, chunk[K]{keys: keys, pivot: pivot})
		}
		bounds = append(bounds, len(chunks))
	}
	w.Each(len(chunks), total, func(i int) { chunks[i].lows = l.partition(chunks[i].keys, chunks[i].pivot) })

	var strays [][2][]K
	for i, r := range ranges {
		lows, pairs := findStrays(chunks[bounds[i]:bounds[i+1]])
		low, high := r.halves(chunks[bounds[i]].pivot, lows)
		halves, strays = append(halves, low, high), append(strays, pairs...)
	}
	w.Each(len(strays), len(strays)*workers.MinElements, func(i int) { exchange(strays[i][0], strays[i][1]) })
	return halves
}

// findStrays counts the low keys in the chunks of a range. It pairs the high keys that are in the first `lows` places with
// the low keys that are behind those.
func findStrays[K Integer](chunks []chunk[K]) (lows int, pairs [][2][]K) {
	for _, c := range chunks {
		lows += c.lows
	}
	var strayHighs, strayLows [][]K
	left := lows
	for _, c := range chunks {
		lowPlaces := min(left, len(c.keys))
		if c.lows < lowPlaces {
			strayHighs = append(strayHighs, c.keys[c.lows:lowPlaces])
		} else if c.lows > lowPlaces {
			strayLows = append(strayLows, c.keys[lowPlaces:c.lows])
		}
		left -= lowPlaces
	}
	return lows, pairUp(strayHighs, strayLows)
}

// pairUp cuts two lists of ranges, which have the same total length, into pairs of short ranges of equal length.
func pairUp[K Integer](a, b [][]K) (pairs [][2][]K) {
	for len(a) > 0 && len(b) > 0 {
		n := min(len(a[0]), len(b[0]), workers.MinElements)
		pairs = append(pairs, [2][]K{a[0][:n], b[0][:n]})
		if a[0] = a[0][n:]; len(a[0]) == 0 {
			a = a[1:]
		}
		if b[0] = b[0][n:]; len(b[0]) == 0 {
			b = b[1:]
		}
	}
	return pairs
}

// exchange swaps the contents of two ranges of equal length. It uses copy, which has vector instructions.
func exchange[K Integer](a, b []K) {
	var held [128]K
	for len(a) > 0 {
		n := copy(held[:], a)
		copy(a, b[:n])
		copy(b, held[:n])
		a, b = a[n:], b[n:]
	}
}

// chunkLen returns the greatest length of a chunk, when the team has so many keys to work on.
func chunkLen(w *workers.Team, total int) int {
	return min(gpu.DivideUp(total, w.Chunks(total)), longestChunk)
}

// cut cuts keys into as few chunks as it can, of about one length.
func cut[K Integer](keys []K, longest int) (chunks [][]K) {
	for len(keys) > 0 {
		n := len(keys) / gpu.DivideUp(len(keys), longest)
		chunks, keys = append(chunks, keys[:n]), keys[n:]
	}
	return chunks
}
