package device

import (
	"math"
	"math/bits"
	"slices"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/primitive"
)

// The radix sort from the top digits down moves each key three times whatever its width: two partitions cut the keys
// into buckets that fit local memory, and a group finishes each. It is not stable, and it needs keys that are spread
// evenly enough. A sample rules most others out, and the exact counts the rest.

// A cut names the bits of a code that make its bucket.
type cut struct{ shift, bits int }

func (c cut) of(code uint64) uint64 { return code >> c.shift & (1<<c.bits - 1) }

func (s sorter) msdTiling() msdTiling { return s.Tuning.MSD[s.Order.Size/8] }

// bucketBits returns the range of bits that are worth cutting by. It is empty if the job cannot be sorted this way.
func (s sorter) bucketBits() (least, most int) {
	if s.stable() || s.Order.Size < 4 || !s.surveyed() {
		return 1, 0
	}
	t := s.msdTiling()
	least = max(1, bits.Len(uint((s.Len-1)/t.meanBucket())))
	return least, min(least+t.SpareBits, 2*t.DigitBits)
}

// msdScratch sizes the buckets' starts, the partitions' counters, the verdict, and the scratch memory of the scan.
func (s sorter) msdScratch() []int64 {
	least, most := s.bucketBits()
	if least > most {
		return nil
	}
	return []int64{wordBytes(1<<most + 1), wordBytes(2 << most), wordBytes(2), primitive.ScanScratch}
}

// chooseCut returns the fewest of the varying top bits that the sample does not show to be too few.
func (s sorter) chooseCut(ranks sample) (cut, bool) {
	const (
		coarseBits = 5  // few enough that the sample shows how dense each stretch of values is
		fineBits   = 11 // enough that it shows a common value
		lowBits    = 8  // must be left to tell a bucket's keys apart
	)
	t, top := s.msdTiling(), bits.Len64(ranks.varying())
	least, most := s.bucketBits()
	most = min(most, top-lowBits)
	for count := least; count <= most; count++ {
		first := func(n int) cut { return cut{top - min(n, count), min(n, count)} }
		room := float64(t.meanBucket()) * float64(int(1)<<count) / float64(s.Len)
		if ranks.denserThan(room, first(coarseBits)) || ranks.denserThan(room, first(fineBits)) {
			continue
		}
		if count > least { // the keys are uneven, and a sample shows too little of that
			count = min(count+1, most)
		}
		return cut{top - count, count}, !ranks.clumped(first(t.ClumpBits))
	}
	return cut{}, false
}

// denserThan reports whether, beyond doubt, some bucket has more than `times` its even share of the keys.
func (ranks sample) denserThan(times float64, c cut) bool {
	counts := make([]uint16, 1<<c.bits)
	for i := 0; i < len(ranks); i += 2 {
		counts[c.of(ranks[i])]++
	}
	expected := times * float64(len(ranks)/2) / float64(len(counts))
	return float64(slices.Max(counts)) > expected+4*math.Sqrt(expected)+5
}

// clumped reports whether most neighbours share a bucket, so that they would queue up at its counters.
func (ranks sample) clumped(c cut) bool {
	together := 0
	for i := 0; i < len(ranks); i += 2 {
		if c.of(ranks[i]) == c.of(ranks[i+1]) {
			together += 2
		}
	}
	return together > len(ranks)*3/4
}

// An msdRecipe gives one step, which has a program of its own since a limit on registers holds for a whole program.
type msdRecipe struct {
	file string
	keys keyKind
	tiling
	digitBits, binsPerItem int
}

func (s sorter) msdRecipes() (count, partition, finish msdRecipe) {
	t := s.msdTiling()
	step := func(file string, shape tiling) msdRecipe {
		return msdRecipe{file, s.keyKind(), shape, t.DigitBits, t.BinsPerItem}
	}
	return step("msd_count", t.Count), step("msd_partition", t.Partition), step("msd_finish", t.Finish)
}

func (r msdRecipe) Source() gpu.Source {
	macros := defines{"GROUP": r.Group, "PER_ITEM": r.PerItem, "DIGIT_BITS": r.digitBits, "BINS_PER_ITEM": r.binsPerItem}
	return capped(r.keys.source(macros, "msd", r.file), r.Registers)
}

// msd reports whether it sorted the keys. If not, they are all still there, in some order.
func (s sorter) msd(q *gpu.Queue, ranks sample, keys, spare *gpu.Buffer, scratch gpu.Buffers) bool {
	c, ok := s.chooseCut(ranks)
	if !ok {
		return false
	}
	starts, taken, verdict := scratch[0], scratch[1], scratch[2]
	t, flip, buckets := s.msdTiling(), s.Order.Flip(), 1<<c.bits
	count, partition, finish := s.msdRecipes()

	zeroWords(q, starts, buckets+1)
	zeroWords(q, verdict, 2)
	counter := s.programOf(q, count)
	grid := s.striding(max(t.Count.size(), buckets), t.Count.Group, t.CountGroupsPerUnit)
	q.Run(counter, "count_buckets", grid, keys, s.Len, flip, c.shift, c.bits, starts, verdict)
	q.Run(counter, "check_buckets", oneEach(buckets), starts, buckets, t.Finish.size(), verdict)
	primitive.Scan(q, starts, buckets+1, scratch[3])

	from, to := keys, spare
	for left, parents := c.bits, 1; left > 0; {
		digitBits := gpu.DivideUp(left, gpu.DivideUp(left, t.DigitBits))
		longest := min(s.Len, t.Finish.size()<<left)
		tiles := min(t.StripeTiles, gpu.DivideUp(s.Len, t.Partition.size()*t.StripesPerUnit*s.device.Info().ComputeUnits))
		grid := gpu.Grid{Groups: gpu.DivideUp(longest, tiles*t.Partition.size()), Rows: parents, Size: t.Partition.Group}
		left, parents = left-digitBits, parents<<digitBits
		zeroWords(q, taken, 2*parents)
		q.Run(s.programOf(q, partition), "partition", grid,
			from, to, flip, c.shift+left, digitBits, starts, 1<<left, taken, tiles, verdict)
		from, to = to, from
	}
	q.Run(s.programOf(q, finish), "finish_buckets", gpu.Groups(buckets, t.Finish.Group),
		from, keys, flip, 8*s.Order.Size-c.shift, starts, verdict)
	return slices.Max(readWords(q, verdict, 2)) == 0
}
