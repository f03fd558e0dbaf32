package device

import (
	"slices"
	"sync"
)

// An admission lets only the oldest few batches into the stages that fill the device.
//
// If all batches shared the device evenly they would all finish together, and nothing could be downloaded until then.
// The younger batches meanwhile run the first Huffman pass, which takes long but leaves most of the device free.
type admission struct {
	mu      sync.Mutex
	changed *sync.Cond
	line    []ticket // oldest first
	issued  ticket
}

// A ticket is a batch's place in the line.
type ticket int64

func newAdmission() *admission {
	a := new(admission)
	a.changed = sync.NewCond(&a.mu)
	return a
}

// join puts a batch at the end of the line.
func (a *admission) join() ticket {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.issued++
	a.line = append(a.line, a.issued)
	return a.issued
}

// await returns when the ticket is among the first n in the line, or has left it.
func (a *admission) await(t ticket, n int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for slices.Index(a.line, t) >= n {
		a.changed.Wait()
	}
}

// leave takes a ticket out of the line. Leaving again does nothing.
func (a *admission) leave(t ticket) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.line = slices.DeleteFunc(a.line, func(other ticket) bool { return other == t })
	a.changed.Broadcast()
}
