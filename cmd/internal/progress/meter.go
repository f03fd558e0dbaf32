package progress

import "sync"

// A Meter adds up the positions of many pieces of work, both running and ended. The zero value is ready for use.
type Meter struct {
	mu      sync.Mutex
	running map[*Position]bool
	in, out int64 // of the work that has ended
}

// Watch counts a piece of work from now on. Call done when it has ended.
func (m *Meter) Watch(position Position) (done func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.running == nil {
		m.running = map[*Position]bool{}
	}
	m.running[&position] = true
	return func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		in, out := position()
		m.in += in
		m.out += out
		delete(m.running, &position)
	}
}

// Position is the [Position] of all the work together.
func (m *Meter) Position() (in, out int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	in, out = m.in, m.out
	for position := range m.running {
		moreIn, moreOut := (*position)()
		in += moreIn
		out += moreOut
	}
	return in, out
}
