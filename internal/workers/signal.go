package workers

// A Signal tells one waiting goroutine that some state has changed. Unlike a sync.Cond it can be waited for in a
// select, beside a context. The lock that guards the state guards the Signal too. The zero Signal is ready, and
// allocates nothing until somebody waits.
type Signal struct{ changed chan struct{} }

// Changed returns a channel that can be received from after the next Notify, and perhaps sooner. The waiter looks at
// the state and calls Changed under one hold of the lock, receives without the lock, and then looks again.
func (s *Signal) Changed() <-chan struct{} {
	if s.changed == nil {
		s.changed = make(chan struct{}, 1)
	}
	return s.changed
}

// Notify wakes the waiter, if there is one.
func (s *Signal) Notify() {
	select {
	case s.changed <- struct{}{}:
	default:
	}
}
