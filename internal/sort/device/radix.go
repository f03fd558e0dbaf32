package device

import "github.com/blocksort/blocksort/internal/gpu"

// planRadix chooses between two radix sorts. The MSD sort of msd.go is the faster, but takes only long input of evenly
// spread keys without values. The stable sort of onesweep.go takes everything else, and whatever the first fails on.
func planRadix(s sorter) Plan {
	sweep := newSweepSorter(s)
	sizes := s.surveyScratch().Max(sweep.scratch())
	msd, msdPossible := newMSDSorter(s)
	if msdPossible {
		sizes = sizes.Max(msd.scratch())
	}
	return Plan{sizes, func(q *gpu.Queue, data Data, scratch Scratch) {
		codes, done := s.survey(q, data.Keys, scratch)
		if !done && msdPossible {
			done = msd.trySort(q, data.Keys, codes, scratch)
		}
		if !done {
			sweep.sort(q, data, codes, scratch)
		}
	}}
}
