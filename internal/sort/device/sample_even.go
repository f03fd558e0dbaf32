package device

import (
	"math"
	"math/bits"

	"github.com/blocksort/blocksort/internal/gpu"
)

// Evenly spread keys, such as hashes, can do with splitters that are equally far apart. A small sample is enough to find
// their interval, and to confirm that they are even. The sample sort gets such keys only if the MSD radix sort does not take
// them, mostly because they have values or are too many.

// evenSamplePerLeaf is the size of that sample. It is at most SamplePerLeaf.
const evenSamplePerLeaf = 4

// mayBeEven reports whether the survey has seen nothing against evenly spread keys.
func (codes sample) mayBeEven() bool {
	const coarseBits, fineBits = 4, 24 // as in chooseBucketBits
	width := bits.Len64(codes.varyingBits())
	return width >= fineBits && !codes.denserThan(1, bitField{width - coarseBits, coarseBits}) &&
		!codes.repeats(bitField{width - fineBits, fineBits})
}

// forEvenKeys returns the sorter whose tuning is for evenly spread keys.
func (s sampleSorter) forEvenKeys() sampleSorter {
	s.tuning.LeafLen, s.tuning.SamplePerLeaf, s.tuning.SampleRun = s.tuning.EvenLeafLen, evenSamplePerLeaf, 1
	return s
}

// trySortEven sorts all the job's keys if a sample shows that they are evenly spread. Otherwise it leaves them as they
// are, and reports false.
func (s sampleSorter) trySortEven(q *gpu.Queue, data Data, scratch Scratch) bool {
	s = s.forEvenKeys()
	f := forest{s.tuning.treeFor(s.Len), 1, uploadRoots(q, []keyRange{{0, uint32(s.Len)}}, scratch.Roots)}
	sampleLen := s.drawSample(q, f, data.Keys, scratch)
	zeroWords(q, scratch.Outcome, 1)
	q.Run(s.programOf(q, s.recipe(sampleLists)), "space_splitters", itemGrid(sampleLen),
		scratch.SplitterSample, sampleLen, f.leaves(), scratch.Splitters, scratch.Outcome)

	// The keys count as even if the leaves' lengths would vary by at most a tenth of their mean, which gives 1% more close
	// pairs. The test allows four standard deviations for chance.
	ifEven := float64(sampleLen * evenSamplePerLeaf)
	if closePairs := readWords(q, scratch.Outcome, 1)[0]; float64(closePairs) > 1.01*ifEven+4*math.Sqrt(ifEven) {
		return false
	}
	s.tuning.SamplePerLeaf = 0 // this sample is too small to give the leaves guides
	s.splitAndFinish(q, f, data, scratch)
	return true
}
