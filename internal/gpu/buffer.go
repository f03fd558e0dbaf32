package gpu

import (
	"time"

	"github.com/blocksort/blocksort/internal/cl"
)

// A Buffer is device memory. Its contents are undefined at first.
type Buffer struct {
	mem     cl.Mem
	size    int64
	account *Account

	// Guarded by the budget's lock.
	callerOwned bool      // it came from AllocForCaller
	gone        bool      // it has been released or evicted
	protections int       // the buffer starts with one, and is evictable while it has none
	idleSince   time.Time // when it was released or became evictable
}

// Size returns the buffer's size, which may be a little more than was asked for.
func (b *Buffer) Size() int64 { return b.size }

// Device returns the device that holds the buffer.
func (b *Buffer) Device() *Device { return b.account.device }

// Release gives the buffer back to the pool. No queue may still be using it. It does nothing to a buffer that has been
// released or evicted.
func (b *Buffer) Release() { Buffers{b}.Release() }

// AllowEviction says that the buffer's owner can make its contents again, so the budget may evict it for a call that
// needs the memory. From then on, each use of the buffer must come between PreventEviction and another AllowEviction.
func (b *Buffer) AllowEviction() {
	b.Device().budget.update(func(l *ledger, now time.Time) { l.allowEviction(b, now) })
}

// PreventEviction protects the buffer until a matching AllowEviction. It returns false if the buffer has been evicted
// already, and AllowEviction must then not be called.
func (b *Buffer) PreventEviction() (protected bool) {
	b.Device().budget.update(func(l *ledger, _ time.Time) { protected = l.preventEviction(b) })
	return protected
}

// Buffers is a list of buffers, such as the result of one Alloc.
type Buffers []*Buffer

// Size returns the sum of the buffers' sizes.
func (buffers Buffers) Size() (total int64) {
	for _, b := range buffers {
		total += b.size
	}
	return total
}

// Release releases each buffer. Neighbours on one device are released in one step. A waiting call then finds them all in
// the pool, and can reuse them, instead of having the first few freed to make room for new ones.
func (buffers Buffers) Release() {
	for len(buffers) > 0 {
		d := buffers[0].Device()
		d.budget.update(func(l *ledger, now time.Time) {
			for len(buffers) > 0 && buffers[0].Device() == d {
				l.release(buffers[0], now)
				buffers = buffers[1:]
			}
		})
	}
}
