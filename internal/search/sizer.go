package search

import (
	"math"

	"github.com/blocksort/blocksort/internal/search/device"
)

// A sizer chooses the size of stretches, so that what the host needs of one fits one download and one list of lines.
type sizer struct {
	least, most   int
	alwaysFits    int // a stretch of this size fits one download, even if all of it is needed
	chunks, lines recentLoad
}

// note takes the size and the load of a job's stretch.
func (s *sizer) note(size int, load device.Load) {
	if load.Chunks == 0 {
		return
	}
	s.chunks.note(size, load.Chunks)
	if load.Chunks <= 1 {
		s.lines.note(size, load.Lines) // even 0, or stretches would stay small after the last of many hits
	}
}

// next returns the most bytes that the next stretch should have.
func (s *sizer) next() int {
	forChunks := max(s.chunks.likelyFits(), float64(s.alwaysFits))
	return max(int(min(forChunks, s.lines.likelyFits(), float64(s.most))), s.least)
}

// A recentLoad has sums over the last few jobs, in which the newer count for more.
type recentLoad struct{ bytes, load float64 }

func (r *recentLoad) note(size int, load float64) {
	const decay = 0.75
	if load > 1 {
		*r = recentLoad{}
	}
	r.bytes, r.load = decay*r.bytes+float64(size), decay*r.load+load
}

// likelyFits returns the size of a stretch whose load would probably be below 1.
func (r *recentLoad) likelyFits() float64 {
	const aim = 0.8 // since some stretches have more hits than others
	if r.load == 0 {
		return math.Inf(1)
	}
	return aim * r.bytes / r.load
}
