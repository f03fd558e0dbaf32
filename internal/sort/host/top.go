package host

import (
	"math"
	"math/bits"
	"slices"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/sort/key"
	"github.com/blocksort/blocksort/internal/workers"
)

// Top returns the positions of the first k keys of a stable sort, in that order. k is at most their number.
//
// It cuts the keys into tiles, and finds the best key of each. A tile whose best key is not among the first k of those
// has k keys before all its own. So the result is among the keys of k tiles.
func Top[K key.Key](j Job, keys []K, k int) ([]int, error) {
	if k == 0 {
		return []int{}, nil
	}
	tileLen := topTileLen(len(keys), k)
	if tileLen == 1 {
		positions, err := SortWithPositions(j, slices.Clone(keys))
		return slices.Clone(positions[:k]), err
	}
	tiles, err := Top(j, bestOfTiles(j, keys, tileLen), k)
	if err == nil {
		err = Sort(Job{Workers: j.Workers}, tiles)
	}
	if err != nil {
		return nil, err
	}
	candidates := make([]K, k*tileLen)
	j.Workers.EachChunk(len(candidates), func(_, start, end int) {
		for i := gpu.DivideUp(start, tileLen); i*tileLen < end; i++ {
			copy(candidates[i*tileLen:][:tileLen], keys[tiles[i]*tileLen:])
		}
	})
	lastLen := min(tileLen, len(keys)-tiles[k-1]*tileLen)
	positions, err := Top(j, candidates[:(k-1)*tileLen+lastLen], k)
	for i, at := range positions {
		positions[i] = tiles[at/tileLen]*tileLen + at%tileLen
	}
	return positions, err
}

// topTileLen returns the length of tile that leaves about as many tiles as candidates, or 1 if that saves too little.
func topTileLen(n, k int) int {
	const shortest, longest = 4, 4096
	length := 1 << (bits.Len(uint(n/k)) / 2)
	if length < shortest {
		return 1
	}
	return min(length, longest)
}

// bestOfTiles returns the key of each tile that a sort would put first. After a cancellation some are missing.
func bestOfTiles[K key.Key](j Job, keys []K, tileLen int) []K {
	best := make([]K, gpu.DivideUp(len(keys), tileLen))
	switch order := key.OrderOf[K](j.Descending); order.Size {
	case 1:
		findBest(j, order, key.Bits[uint8](best), key.Bits[uint8](keys), tileLen)
	case 2:
		findBest(j, order, key.Bits[uint16](best), key.Bits[uint16](keys), tileLen)
	case 4:
		findBest(j, order, key.Bits[uint32](best), key.Bits[uint32](keys), tileLen)
	default:
		findBest(j, order, key.Bits[uint64](best), key.Bits[uint64](keys), tileLen)
	}
	return best
}

func findBest[C key.Code](j Job, order key.Order, best, keys []C, tileLen int) {
	m, perTurn := key.MapOf[C](order), gpu.DivideUp(workers.MinElements, tileLen)
	j.Workers.Each(gpu.DivideUp(len(best), perTurn), len(keys), func(turn int) {
		if j.Workers.Err() != nil {
			return
		}
		for tile := turn * perTurn; tile < min((turn+1)*perTurn, len(best)); tile++ {
			some := keys[tile*tileLen : min((tile+1)*tileLen, len(keys))]
			if order.Float {
				best[tile] = m.Decode(leastCode(m, some))
			} else {
				best[tile] = m.Decode(leastFlipped(C(order.Flip()), some))
			}
		}
	})
}

func leastCode[C key.Code](m key.Map[C], keys []C) C {
	least := uint64(math.MaxUint64)
	for _, bits := range keys {
		least = min(least, uint64(m.Encode(bits)))
	}
	return C(least)
}

// leastFlipped is leastCode for integers. It keeps two minima, so that no step waits for the one before.
func leastFlipped[C key.Code](flip C, keys []C) C {
	even, odd := uint64(keys[0]^flip), uint64(keys[len(keys)-1]^flip)
	for i := 1; i < len(keys); i += 2 {
		even, odd = min(even, uint64(keys[i-1]^flip)), min(odd, uint64(keys[i]^flip))
	}
	return C(min(even, odd))
}
