package search

// A sizer chooses the size of stretches, so that what the host needs of one fits one download.
type sizer struct {
	least, most int
	bytes, load float64 // sums over the last few jobs, in which the newer count for more
}

// note takes the size of a job's stretch, and its load as device.Search gives it.
func (s *sizer) note(size int, load float64) {
	const decay = 0.75
	if load > 1 {
		s.bytes, s.load = 0, 0
	}
	if load > 0 {
		s.bytes, s.load = decay*s.bytes+float64(size), decay*s.load+load
	}
}

// next returns the most bytes that the next stretch should have.
func (s *sizer) next() int {
	const aim = 0.8 // of the most that a job may download, since some stretches have more hits than others
	size := float64(s.most)
	if s.load > 0 {
		size = min(size, aim*s.bytes/s.load)
	}
	return max(int(size), s.least)
}
