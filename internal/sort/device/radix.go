package device

import "github.com/blocksort/blocksort/internal/gpu"

// planRadix chooses among the three sorts of long input, by what the survey finds.
//
//   - The MSD radix sort of msd.go is the fastest, but takes only evenly spread keys without values.
//   - The sample sort of sample.go takes about as long whatever the keys are. Only Auto may choose it.
//   - The stable radix sort of onesweep.go takes everything else. It needs a pass for each byte that varies.
func planRadix(s sorter) Plan {
	sweep := newSweepSorter(s)
	sizes := s.surveyScratch().Max(sweep.scratch())
	msd, msdPossible := newMSDSorter(s)
	if msdPossible {
		sizes = sizes.Max(msd.scratch())
	}
	samples, samplesPossible := newSampleSorter(s), s.maySample()
	if samplesPossible {
		sizes = sizes.Max(samples.wholeScratch())
		if samples.tuning.EvenLeafLen > 0 {
			sizes = sizes.Max(samples.forEvenKeys().wholeScratch())
		}
	}
	return Plan{sizes, func(q *gpu.Queue, data Data, scratch Scratch) {
		codes, done := s.survey(q, data.Keys, scratch)
		switch {
		case done:
		case msdPossible && msd.trySort(q, data.Keys, codes, scratch):
		case samplesPossible && codes.varyingBytes() >= samples.tuning.leastPasses(s.Len):
			samples.sortWhole(q, data, codes, scratch)
		default:
			sweep.sort(q, data, codes, scratch)
		}
	}}
}

// maySample reports whether the sample sort is the better choice for some keys of the job.
func (s sorter) maySample() bool {
	t := s.Tuning.sampleFor(s.Order.Size, s.ValueSize)
	return s.Algorithm == Auto && s.surveyed() && s.ValueSize <= maxSampleValueSize && s.Len >= t.FromLen &&
		s.Order.Size >= t.leastPasses(s.Len)
}
