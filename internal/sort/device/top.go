package device

import (
	"cmp"
	"fmt"
	"math/bits"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/sort/key"
)

// kernels/sorting/top.cl explains how the first k keys are found.

const (
	topGroupSize = 256
	topPerItem   = 16
)

// A TopJob asks for the positions of the first K keys of a stable sort. K is from 1 to Len.
type TopJob struct {
	Len, K int
	Order  key.Order
	Checks Checks
	Tuning *Tuning // nil for the device's own
}

// A TopPlan is a TopJob's launches on one device.
type TopPlan struct {
	TopJob
	levels []topLevel // nil unless K is small enough for top_few.go, which uses none of the fields below

	// tileBits is 0 if K is so large that all keys are sorted, as candidates.
	tileBits                         int
	tiles, candidates                int
	byBest, byPosition, byCandidates Plan
}

// Plan lays the job out for a device. It builds and allocates nothing.
func (j TopJob) Plan(d *gpu.Device) (TopPlan, error) {
	if j.Len > MaxLen {
		return TopPlan{}, fmt.Errorf("%w: %d, where the most is %d", ErrTooLong, j.Len, MaxLen)
	}
	j.Checks, j.Tuning = j.Checks.on(d), cmp.Or(j.Tuning, tuningOf(d.Traits()))
	if j.K <= j.Tuning.TopFewUpTo {
		return TopPlan{TopJob: j, levels: topLevels(j.Len, j.K)}, nil
	}
	plan := func(n int, order key.Order, numbered bool) Plan {
		job := Job{Len: n, Order: order, Numbered: numbered, Tuning: j.Tuning}
		if numbered {
			job.ValueSize = wordSize
		}
		return job.on(d).plan()
	}
	p, codes := TopPlan{TopJob: j, tileBits: topTileBits(j.Len, j.K)}, key.Order{Size: j.Order.Size}
	if p.tileBits == 0 {
		p.candidates, p.byCandidates = j.Len, plan(j.Len, j.Order, true)
		return p, nil
	}
	p.tiles, p.candidates = gpu.DivideUp(j.Len, 1<<p.tileBits), j.K<<p.tileBits
	p.byBest, p.byCandidates = plan(p.tiles, codes, true), plan(p.candidates, codes, true)
	p.byPosition = plan(j.K, key.OrderOf[uint32](false), false)
	return p, nil
}

// topTileBits picks the length of tile that leaves about as many tiles as candidates, or 0 if tiles would save too little.
func topTileBits(n, k int) int {
	if n/k < 2*topPerItem {
		return 0
	}
	length := min(max(1<<(bits.Len(uint(n/k))/2), topPerItem), topGroupSize*topPerItem)
	return bits.TrailingZeros(uint(length))
}

func (p TopPlan) scratch() ScratchSizes {
	return p.byBest.Scratch.Max(p.byPosition.Scratch).Max(p.byCandidates.Scratch)
}

// Sizes lists the buffers that Run needs.
func (p TopPlan) Sizes() []int64 { return append(p.ownSizes(), p.scratch().List()...) }

// ownSizes lists the buffers that are not the scratch of sorts.
func (p TopPlan) ownSizes() []int64 {
	if p.levels != nil {
		return p.fewSizes()
	}
	longest := max(p.tiles, p.candidates)
	return []int64{int64(longest) * int64(p.Order.Size), wordBytes(longest), wordBytes(p.K)}
}

// A topRecipe is the program for keys of an order.
type topRecipe key.Order

func (r topRecipe) Source() gpu.Source {
	macros := defines{"TOP_GROUP_SIZE": topGroupSize, "TOP_PER_ITEM": topPerItem, "TOP_FEW_LONGEST_TILE": 1 << mostFewTileBits}
	return keyKind{key.Order(r), true}.source(macros, "sorting/top.cl", "sorting/top_few.cl")
}

func topProgram(q *gpu.Queue, d *gpu.Device, order key.Order) *gpu.Program {
	return lookUpProgram(q, d.ProgramOf, gpu.Recipe(topRecipe(order)))
}

func findBestOfTiles(q *gpu.Queue, keys *gpu.Buffer, count int, order key.Order, tileBits int, best *gpu.Buffer) {
	grid := gpu.Groups(gpu.DivideUp(count, topGroupSize*topPerItem), topGroupSize)
	q.Run(topProgram(q, keys.Device(), order), "best_of_tiles", grid, keys, count, order.Flip(), tileBits, best)
}

// Run returns the positions. It only reads the keys.
func (p TopPlan) Run(keys *gpu.Buffer, buffers gpu.Buffers) ([]int, error) {
	if err := passIfRoom(keys.Device(), knownTop{p.Order, p.levels != nil, p.Tuning}); err != nil {
		return nil, err
	}
	return p.run(keys, buffers)
}

func (p TopPlan) run(keys *gpu.Buffer, buffers gpu.Buffers) ([]int, error) {
	q, find := keys.Device().Queue(), p.findMany
	if p.levels != nil {
		find = p.findFew
	}
	own := len(p.ownSizes())
	scratch := p.scratch().Assign(buffers[own:])
	top := find(q, keys, buffers[:own], scratch)
	if p.Checks == CheckAlways {
		p.check(q, keys, top)
	}
	positions := readPositions(q, top, p.K, p.Len)
	if err := q.Close(); err != nil {
		return nil, err
	}
	return positions, nil
}

// findMany returns the buffer in which it leaves the positions.
func (p TopPlan) findMany(q *gpu.Queue, keys *gpu.Buffer, buffers gpu.Buffers, scratch Scratch) *gpu.Buffer {
	pairs, tiles := Data{Keys: buffers[0], Values: buffers[1]}, buffers[2]
	if p.tileBits == 0 {
		q.Copy(pairs.Keys, 0, keys, 0, int64(p.Len)*int64(p.Order.Size))
		p.byCandidates.Enqueue(q, pairs, scratch)
		return pairs.Values
	}
	findBestOfTiles(q, keys, p.Len, p.Order, p.tileBits, pairs.Keys)
	p.byBest.Enqueue(q, pairs, scratch)
	q.Copy(tiles, 0, pairs.Values, 0, wordBytes(p.K))
	p.byPosition.Enqueue(q, Data{Keys: tiles}, scratch)
	program := topProgram(q, keys.Device(), p.Order)
	q.Run(program, "gather_candidates", itemGrid(p.candidates), keys, p.Len, p.Order.Flip(), tiles, p.tileBits, pairs.Keys, p.candidates)
	p.byCandidates.Enqueue(q, pairs, scratch)
	q.Run(program, "locate_winners", itemGrid(p.K), pairs.Values, p.K, tiles, p.tileBits)
	return pairs.Values
}
