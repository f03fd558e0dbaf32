package workers

import (
	"sync"
	"weak"
)

// A Scratch keeps large values of which each busy thread needs one. It is like a sync.Pool, but makes a new value only if
// none is idle. A sync.Pool keeps one for each processor, and so can hold many more than are ever in use at once. The
// garbage collector frees the idle values, unless the Scratch is used while it runs. The zero Scratch is ready.
type Scratch[T any] struct {
	mu   sync.Mutex
	idle weak.Pointer[[]*T]
}

// Get returns an idle value, or else a zero one.
func (s *Scratch[T]) Get() *T {
	s.mu.Lock()
	defer s.mu.Unlock()
	idle := s.idle.Value()
	if idle == nil || len(*idle) == 0 {
		return new(T)
	}
	last := len(*idle) - 1
	value := (*idle)[last]
	(*idle)[last], *idle = nil, (*idle)[:last]
	return value
}

// Put makes a value idle.
func (s *Scratch[T]) Put(value *T) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if idle := s.idle.Value(); idle != nil {
		*idle = append(*idle, value)
		return
	}
	s.idle = weak.Make(&[]*T{value})
}
