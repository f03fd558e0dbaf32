package device

import (
	"slices"
	"sync"
)

// turns lets the oldest batches go first through the stages that fill the device. If all lanes shared it evenly they
// would all end together, late, and the link would stand idle until then. The first Huffman pass, which is long and
// leaves most of the device free, runs beside them.
type turns struct {
	mu      sync.Mutex
	changed sync.Cond
	line    []int64
	issued  int64
}

func (t *turns) join() (ticket int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.issued++
	t.line = append(t.line, t.issued)
	return t.issued
}

// await returns when the ticket is among the first n.
func (t *turns) await(ticket int64, n int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for slices.Index(t.line, ticket) >= n {
		t.changed.Wait()
	}
}

func (t *turns) leave(ticket int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.line = slices.DeleteFunc(t.line, func(other int64) bool { return other == ticket })
	t.changed.Broadcast()
}
