package workers

import (
	"sync"
	"weak"
)

// A Scratch keeps large values of which each busy thread needs one. It is like a sync.Pool, but makes a new value only if
// none is idle. A sync.Pool keeps one for each processor, and so can hold many more than are ever in use at once. The
// garbage collector frees values that are idle. The zero Scratch is ready.
type Scratch[T any] struct {
	mu   sync.Mutex
	idle []weak.Pointer[T]
}

// Get returns an idle value, or else a zero one.
func (s *Scratch[T]) Get() *T {
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.idle) > 0 {
		value := s.idle[len(s.idle)-1].Value()
		s.idle = s.idle[:len(s.idle)-1]
		if value != nil {
			return value
		}
	}
	return new(T)
}

// Put makes a value idle.
func (s *Scratch[T]) Put(value *T) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.idle = append(s.idle, weak.Make(value))
}
