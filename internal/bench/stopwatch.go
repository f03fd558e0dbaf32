package bench

import (
	"sync"
	"time"

	"github.com/blocksort/blocksort/internal/sort/multi"
	"github.com/blocksort/blocksort/sorting"
)

// A stopwatch times the phases of one sort of slices. Steps overlap, so a phase's time is how long at least one of
// its steps was running.
type stopwatch struct {
	mu      sync.Mutex
	plan    multi.Plan
	running [multi.Phases]int // how many steps
	since   [multi.Phases]time.Time
	total   [multi.Phases]time.Duration
	failed  bool // a step failed, so if the sort succeeded, the host finished it
}

// watch is a multi.Watch.
func (s *stopwatch) watch(step multi.Step, run func() error) error {
	s.begin(step)
	err := run()
	s.end(step.Phase, err)
	return err
}

func (s *stopwatch) begin(step multi.Step) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.plan = step.Plan
	s.running[step.Phase]++
	if s.running[step.Phase] == 1 {
		s.since[step.Phase] = time.Now()
	}
}

func (s *stopwatch) end(phase multi.Phase, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.running[phase]--
	if s.running[phase] == 0 {
		s.total[phase] += time.Since(s.since[phase])
	}
	s.failed = s.failed || err != nil
}

// describe records in r where the sort ran, and how long each phase took.
func (s *stopwatch) describe(r *SortResult) {
	if s.plan.Chunks == 0 || s.failed {
		r.Took = HostStrategy
		return
	}
	r.Took = sorting.Strategy(s.plan.Strategy).String()
	r.Chunks = s.plan.Chunks
	r.Phases = map[string]float64{}
	for phase := range multi.Phases {
		r.Phases[phase.String()] = s.total[phase].Seconds()
	}
}
