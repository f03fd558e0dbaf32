package device

import (
	"math"
	"math/bits"
	"slices"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/primitive"
)

// An msdSorter runs the radix sort that starts from the most significant digits (MSD). One or two partitions cut the
// keys into buckets that fit local memory, and a work-group sorts each bucket. So a key moves at most three times,
// whatever its width.
//
// The sort is not stable, and fails unless the keys are spread evenly over the buckets. The survey's sample rules out
// most keys that are not, and the kernels find the rest.
type msdSorter struct {
	sorter
	tuning msdTuning
	// The number of buckets is 2^bits. With fewer than leastBits they would be too full even for evenly spread keys.
	// With more than mostBits two partitions would not do, or the stable radix sort would be faster.
	leastBits, mostBits int
	// Whether the last partition stores only the low half of each code; see msd_stored.cl. newMSDSorter sets it if the
	// buckets are too long for whole keys. trySort also sets it if the sample shows that halves are enough.
	halves bool
}

// msdFailureWords is the size of the kernels' MsdFailure.
const msdFailureWords = 2

// newMSDSorter reports false if the job cannot be sorted this way, whatever its keys are.
func newMSDSorter(s sorter) (msdSorter, bool) {
	if s.stable() || s.Order.Size < 4 || !s.surveyed() {
		return msdSorter{}, false
	}
	m := msdSorter{sorter: s, tuning: s.Tuning.msdFor(s.Order.Size)}
	leastBits := func() int { return max(1, bits.Len(uint((s.Len-1)/m.tuning.meanBucketLen()))) }
	for _, long := range m.tuning.LongFinish {
		if long.GroupSize > 0 && leastBits() > 2*m.tuning.DigitBits {
			m.tuning.Finish, m.halves = long, true
		}
	}
	m.leastBits = leastBits()
	m.mostBits = min(m.leastBits+m.tuning.SpareBits, 2*m.tuning.DigitBits)
	return m, m.leastBits <= m.mostBits
}

func (m msdSorter) scratch() ScratchSizes {
	buckets := 1 << m.mostBits
	return ScratchSizes{
		SpareKeys:    m.keyBytes(),
		Counters:     wordBytes(buckets + 1), // each bucket's start, and the end of the last
		Reservations: wordBytes(2 * buckets),
		Outcome:      wordBytes(msdFailureWords),
		ScanSums:     primitive.ScanScratch,
	}
}

// trySort reports whether it sorted the keys, of which `codes` is the survey's sample. If not, the buffer still holds
// them all, in some order.
func (m msdSorter) trySort(q *gpu.Queue, keys *gpu.Buffer, codes sample, scratch Scratch) bool {
	bucket, ok := m.chooseBucketBits(codes)
	if !ok || m.halves && !m.mayHalve(bucket) {
		return false
	}
	m.halves = m.mayHalve(bucket)
	m.findBucketStarts(q, keys, bucket, scratch)
	partitioned := m.partition(q, keys, bucket, scratch)
	width := bucket.shift + bucket.bits
	q.Run(m.programOf(q, m.recipe(msdFinish, m.halves)), "finish_buckets", gpu.Groups(bucket.values(), m.tuning.Finish.GroupSize),
		partitioned, keys, m.Order.Flip(), codes[0]>>width<<width, bucket.shift, scratch.Counters, scratch.Outcome)
	return slices.Max(readWords(q, scratch.Outcome, msdFailureWords)) == 0
}

// mayHalve reports whether the low half of a code is enough to sort a bucket.
func (m msdSorter) mayHalve(bucket bitField) bool {
	return m.tuning.Halving.GroupSize > 0 && bucket.shift <= 8*m.Order.Size/2
}

// findBucketStarts leaves each bucket's start in Counters. If the keys do not fit the buckets, it notes a failure in
// Outcome, and the later steps do nothing.
func (m msdSorter) findBucketStarts(q *gpu.Queue, keys *gpu.Buffer, bucket bitField, scratch Scratch) {
	t, buckets := m.tuning, bucket.values()
	zeroWords(q, scratch.Counters, buckets+1)
	zeroWords(q, scratch.Outcome, msdFailureWords)
	program := m.programOf(q, m.recipe(msdCount, false))
	q.Run(program, "count_buckets", m.countGrid(buckets), keys, m.Len, m.Order.Flip(), bucket.shift, bucket.bits, scratch.Counters, scratch.Outcome)
	q.Run(program, "check_buckets", itemGrid(buckets), scratch.Counters, buckets, t.bucketCapacity(), scratch.Outcome)
	primitive.Scan(q, scratch.Counters, buckets+1, scratch.ScanSums)
}

// countGrid returns the grid of count_buckets. Each work-group ends with an atomic for every bucket, so it should count at
// least as many keys. But its counters may have only four bits, and each one that overflows costs far more.
func (m msdSorter) countGrid(buckets int) gpu.Grid {
	const mostPerCounter = 6 // on average
	t := m.tuning
	groupsPerUnit := t.CountGroupsPerUnit
	if buckets == 1<<(2*t.DigitBits) {
		groupsPerUnit *= gpu.DivideUp(m.Len, mostPerCounter*buckets*groupsPerUnit*m.device.Info().ComputeUnits)
	}
	return m.stridingGrid(max(t.Count.tileLen(), buckets), t.Count.GroupSize, groupsPerUnit)
}

// partition moves the keys into their buckets, and returns the buffer in which they end. If the buckets' bits are too
// many for one digit, it divides them evenly between two.
func (m msdSorter) partition(q *gpu.Queue, keys *gpu.Buffer, bucket bitField, scratch Scratch) *gpu.Buffer {
	t := m.tuning
	leastStripes := t.StripesPerUnit * m.device.Info().ComputeUnits

	from, to := keys, scratch.SpareKeys
	parents := 1
	for bitsLeft := bucket.bits; bitsLeft > 0; {
		passesLeft := gpu.DivideUp(bitsLeft, t.DigitBits)
		digitBits := gpu.DivideUp(bitsLeft, passesLeft)
		recipe := m.recipe(msdPartition, m.halves && passesLeft == 1)
		shape := recipe.partitionShape()
		stripeTiles := min(shape.StripeTiles, gpu.DivideUp(m.Len, shape.tileLen()*leastStripes))
		// The host does not know the parents' lengths, so each gets enough work-groups for the longest possible.
		longestParent := min(m.Len, t.bucketCapacity()<<bitsLeft)
		stripes := gpu.DivideUp(longestParent, stripeTiles*shape.tileLen())
		grid := gpu.Grid{Groups: stripes, Rows: parents, Size: shape.GroupSize}

		bitsLeft -= digitBits
		children, bucketsPerChild := parents<<digitBits, 1<<bitsLeft
		zeroWords(q, scratch.Reservations, 2*children)
		q.Run(m.programOf(q, recipe), "partition", grid, from, to, m.Order.Flip(), bucket.shift+bitsLeft, digitBits,
			scratch.Counters, bucketsPerChild, scratch.Reservations, stripeTiles, scratch.Outcome)
		from, to = to, from
		parents = children
	}
	return from
}

// A bitField is so many bits of a code, from bit `shift` up.
type bitField struct{ shift, bits int }

func (f bitField) values() int           { return 1 << f.bits }
func (f bitField) of(code uint64) uint64 { return code >> f.shift & (1<<f.bits - 1) }

// chooseBucketBits picks the bits of a code that number its bucket. They start at the highest bit that varies in the
// sample, and are as few as possible without the sample showing that a bucket would overflow. It reports false if the
// sample shows that the stable radix sort is the better choice.
func (m msdSorter) chooseBucketBits(codes sample) (bitField, bool) {
	// The sample is too small to show how full single buckets are, so it is tested at two lower resolutions.
	const (
		coarseBits = 5  // shows a wide interval of codes that is denser than the rest
		fineBits   = 11 // shows a single code that is common
		lowBits    = 8  // how many bits must be left below the bucket's, to tell its keys apart
	)
	width := bits.Len64(codes.varyingBits())
	top := func(bits int) bitField { return bitField{width - bits, bits} }
	mostBits := min(m.mostBits, width-lowBits)
	for bucketBits := m.leastBits; bucketBits <= mostBits; bucketBits++ {
		// A bucket overflows if it gets more than this many times the mean number of keys.
		headroom := float64(m.tuning.meanBucketLen()) * float64(int(1)<<bucketBits) / float64(m.Len)
		if codes.denserThan(headroom, top(min(coarseBits, bucketBits))) || codes.denserThan(headroom, top(min(fineBits, bucketBits))) {
			continue
		}
		if bucketBits > m.leastBits { // The keys are uneven, and probably more so than the sample shows. Allow a margin.
			bucketBits = min(bucketBits+1, mostBits)
		}
		uneven := codes.clumped(top(min(m.tuning.ClumpBits, bucketBits))) || codes.repeats(top(bucketBits+lowBits))
		return top(bucketBits), !uneven
	}
	return bitField{}, false
}

// denserThan reports whether some value of a field occurs more than `times` as often as the mean. It allows for chance
// by four standard deviations, and by five more keys for when the expected count is tiny.
func (codes sample) denserThan(times float64, field bitField) bool {
	counts := make([]uint16, field.values())
	for i := 0; i < len(codes); i += 2 { // one key of each pair, since neighbours are often alike
		counts[field.of(codes[i])]++
	}
	allowed := times * float64(len(codes)/2) / float64(len(counts))
	return float64(slices.Max(counts)) > allowed+4*math.Sqrt(allowed)+5
}

// repeats reports whether keys that are far apart in the input agree in a field far more often than by chance. Then
// some values of the field are common, even if none is common enough for denserThan to notice.
func (codes sample) repeats(field bitField) bool {
	// The table keeps the last value that fell into each of its places. So it misses a few repeats, and invents none.
	const tableBits = 12
	var seen [1 << tableBits]uint32
	repeats := 0
	for i := 0; i < len(codes); i += 2 {
		value := uint32(field.of(codes[i]))
		place := &seen[value%uint32(len(seen))]
		if *place == value+1 {
			repeats++
		}
		*place = value + 1
	}
	keys := float64(len(codes) / 2)
	byChance := keys * keys / 2 / float64(int(1)<<bits.OnesCount64(field.of(codes.varyingBits())))
	return float64(repeats) > byChance+4*math.Sqrt(byChance)+2
}

// clumped reports whether over three quarters of neighbouring keys agree in a field. The lanes of a warp would then
// contend for the same counters.
func (codes sample) clumped(field bitField) bool {
	agreeing := 0 // keys, not pairs
	for i := 0; i < len(codes); i += 2 {
		if field.of(codes[i]) == field.of(codes[i+1]) {
			agreeing += 2
		}
	}
	return agreeing > len(codes)*3/4
}

type msdStep int

const (
	msdCount msdStep = iota
	msdPartition
	msdFinish
)

// An msdRecipe gives the program of one step. The steps need different limits on registers, so they cannot share one.
type msdRecipe struct {
	step   msdStep
	keys   keyKind
	tuning msdTuning
	halves bool // it writes or reads halves of codes
}

func (m msdSorter) recipe(step msdStep, halves bool) msdRecipe {
	return msdRecipe{step, m.keyKind(), m.tuning, halves}
}

// sources lists the programs that trySort may need, except the scan's.
func (m msdSorter) sources() []gpu.Source {
	sources := []gpu.Source{m.recipe(msdCount, false).Source(), m.recipe(msdPartition, false).Source()}
	if !m.halves {
		sources = append(sources, m.recipe(msdFinish, false).Source())
	}
	if m.tuning.Halving.GroupSize > 0 {
		sources = append(sources, m.recipe(msdPartition, true).Source(), m.recipe(msdFinish, true).Source())
	}
	return sources
}

func (r msdRecipe) partitionShape() partitionShape {
	if r.halves {
		return r.tuning.Halving
	}
	return r.tuning.Partition
}

func (r msdRecipe) Source() gpu.Source {
	t, stored := r.tuning, unsignedTypes[r.keys.order.Size]
	if r.halves {
		stored = unsignedTypes[r.keys.order.Size/2]
	}
	switch r.step {
	case msdCount:
		macros := defines{"MSD_COUNT_GROUP_SIZE": t.Count.GroupSize, "MSD_COUNT_PER_ITEM": t.Count.PerItem, "MSD_DIGIT_BITS": t.DigitBits}
		return withRegisterLimit(r.keys.source(macros, "sorting/msd_count.cl"), t.Count.Registers)
	case msdPartition:
		shape := r.partitionShape()
		macros := defines{
			"MSD_PARTITION_GROUP_SIZE": shape.GroupSize, "MSD_PARTITION_PER_ITEM": shape.PerItem, "MSD_DIGIT_BITS": t.DigitBits,
			"MSD_STORED": stored,
		}
		return withRegisterLimit(r.keys.source(macros, "sorting/msd_partition.cl"), shape.Registers)
	}
	macros := defines{
		"MSD_FINISH_GROUP_SIZE": t.Finish.GroupSize, "MSD_FINISH_PER_ITEM": t.Finish.PerItem, "MSD_BINS_PER_ITEM": t.Finish.BinsPerItem,
		"MSD_BUCKETS_AHEAD": t.FinishAhead, "MSD_STORED": stored, "RUN_WORD": stored,
	}
	return withRegisterLimit(r.keys.source(macros, "sorting/msd_finish.cl"), t.Finish.Registers)
}
