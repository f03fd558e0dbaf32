package gpu

import (
	"time"

	"github.com/blocksort/blocksort/internal/cl"
)

// A Buffer is device memory. What it holds at first is undefined.
type Buffer struct {
	mem     cl.Mem
	size    int64
	account *Account

	// Guarded by the budget's lock.
	kept  bool      // it is the user's
	gone  bool      // it was released or taken back
	users int       // calls of PreventEviction that await their AllowEviction; it is parked when this falls below zero
	since time.Time // when it was released or parked
}

// Size returns the buffer's size, which may be a little more than was asked for.
func (b *Buffer) Size() int64 { return b.size }

// Device returns the device that holds the buffer.
func (b *Buffer) Device() *Device { return b.account.device }

// Release gives the buffer back to the pool. No queue may still be using it. A second Release does nothing.
func (b *Buffer) Release() {
	budget := &b.Device().budget
	budget.Lock()
	defer budget.Unlock()
	budget.release(b)
}

// AllowEviction says that the buffer's owner can make its contents again, so that the budget may take it back for a call
// that needs the memory. Each later use stands between PreventEviction and another AllowEviction.
func (b *Buffer) AllowEviction() {
	budget := &b.Device().budget
	budget.Lock()
	defer budget.Unlock()
	if b.users--; b.users < 0 && !b.gone {
		b.since = time.Now()
		budget.parked = append(budget.parked, b)
	}
}

// PreventEviction protects a parked buffer until the next AllowEviction. It returns false if the buffer has been taken back.
func (b *Buffer) PreventEviction() bool {
	budget := &b.Device().budget
	budget.Lock()
	defer budget.Unlock()
	if b.gone {
		return false
	}
	b.users++
	budget.parked = without(budget.parked, b)
	return true
}

// Buffers are the result of one allocation.
type Buffers []*Buffer

// Size returns the sum of the buffers' sizes.
func (buffers Buffers) Size() (total int64) {
	for _, b := range buffers {
		total += b.size
	}
	return total
}

// Release releases each buffer.
func (buffers Buffers) Release() {
	for _, b := range buffers {
		b.Release()
	}
}
