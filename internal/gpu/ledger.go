package gpu

import (
	"math/bits"
	"slices"
	"time"

	"github.com/blocksort/blocksort/internal/cl"
)

const (
	// idleTime is how long pooled memory is kept for the next call.
	idleTime = 10 * time.Second
	// evictionGrace is how long a buffer must have been evictable before it is evicted. That is long enough for an owner
	// who is about to use it.
	evictionGrace = 100 * time.Millisecond
	// maxPooled bounds the number of pooled buffers, and so the time that a search of the pool takes.
	maxPooled = 512
)

// A ledger keeps count of a device's memory, since OpenCL cannot say how much is free. Each buffer that it counts is in
// use, evictable or pooled.
//
// The ledger has no lock, reads no clock and never calls the driver. The budget does those things for it.
type ledger struct {
	limit      int64
	exactSizes bool // sizes are not rounded up

	// A ceiling is the most that the driver has lately been found to give. See refusal.go.
	hasCeiling   bool
	ceiling      int64
	ceilingSince time.Time
	refusals     int64 // how often it has been set

	held       int64 // the bytes of all buffers
	peak       int64 // the most that held has been
	callerOwns int64 // the bytes of the buffers that the library's caller owns

	pooled    []*Buffer // released and ready for reuse, oldest first
	evictable []*Buffer // oldest first
	toFree    []cl.Mem  // no longer counted, and not yet given back to the driver
}

// room returns the most that the library's own work could hold once all other work has ended.
func (l *ledger) room() int64 { return l.capacity() - l.callerOwns }

// capacity returns the most that all buffers together may have.
func (l *ledger) capacity() int64 {
	if l.hasCeiling {
		return min(l.limit, l.ceiling)
	}
	return l.limit
}

// inUse returns the bytes that have been allocated and not released.
func (l *ledger) inUse() int64 { return l.held - Buffers(l.pooled).Size() }

// pastGrace returns how many of the evictable buffers may be evicted now. They are the first in the list.
func (l *ledger) pastGrace(now time.Time) int {
	for i, buffer := range l.evictable {
		if now.Sub(buffer.idleSince) < evictionGrace {
			return i
		}
	}
	return len(l.evictable)
}

// reclaimable lists the buffers that may be freed to make room, in the order in which to free them.
func (l *ledger) reclaimable(now time.Time) []*Buffer {
	return slices.Concat(l.pooled, l.evictable[:l.pastGrace(now)])
}

// available returns how many more bytes the device's limit and the account's limit each allow, if all reclaimable
// buffers are freed.
func (l *ledger) available(a *Account, now time.Time) (onDevice, inAccount int64) {
	onDevice, inAccount = l.capacity()-l.held, a.limit-a.held
	for _, buffer := range l.reclaimable(now) {
		onDevice += buffer.size
		if buffer.account == a {
			inAccount += buffer.size
		}
	}
	return onDevice, inAccount
}

// grant gives the account a buffer of each size, whose sum must be available. It takes what it can from the pool, and
// frees reclaimable buffers until the rest fit. Those others are also listed in unbacked: the driver has yet to allocate
// their memory.
func (l *ledger) grant(a *Account, sizes []int64, now time.Time) (buffers, unbacked Buffers) {
	buffers = make(Buffers, len(sizes))
	for i, size := range sizes {
		buffers[i] = &Buffer{size: size, account: a, protections: 1}
		if pooled := l.takePooled(size); pooled != nil {
			buffers[i].mem = pooled.mem
		} else {
			unbacked = append(unbacked, buffers[i])
		}
		a.held += size
		l.held += size
	}
	l.reclaim(now, func(buffer *Buffer) bool { return a.held > a.limit && buffer.account == a })
	l.reclaim(now, func(*Buffer) bool { return l.held > l.capacity() })
	l.peak = max(l.peak, l.held)
	return buffers, unbacked
}

// takePooled removes the most recently released buffer of a size from the pool and from the count, or returns nil.
func (l *ledger) takePooled(size int64) *Buffer {
	for i, buffer := range slices.Backward(l.pooled) {
		if buffer.size == size {
			l.pooled = slices.Delete(l.pooled, i, i+1)
			l.uncount(buffer)
			return buffer
		}
	}
	return nil
}

// reclaim goes through the reclaimable buffers, and frees each for which shouldFree is true when its turn comes.
func (l *ledger) reclaim(now time.Time, shouldFree func(*Buffer) bool) {
	for _, buffer := range l.reclaimable(now) {
		if shouldFree(buffer) {
			l.free(buffer)
		}
	}
}

// giveToCaller records that the library's caller owns a buffer.
func (l *ledger) giveToCaller(buffer *Buffer) {
	buffer.callerOwned = true
	l.callerOwns += buffer.size
}

// disown takes a buffer from its owner, whose later calls on it then do nothing.
func (l *ledger) disown(buffer *Buffer) {
	if buffer.callerOwned {
		buffer.callerOwned = false
		l.callerOwns -= buffer.size
	}
	buffer.gone = true
	l.evictable = without(l.evictable, buffer)
}

// uncount stops counting a buffer that is not in the pool. What becomes of its memory is up to the caller.
func (l *ledger) uncount(buffer *Buffer) {
	l.disown(buffer)
	buffer.account.held -= buffer.size
	l.held -= buffer.size
}

// free stops counting a pooled or evictable buffer, and lists its memory for return to the driver.
func (l *ledger) free(buffer *Buffer) {
	l.pooled = without(l.pooled, buffer)
	l.uncount(buffer)
	l.toFree = append(l.toFree, buffer.mem)
}

// release moves a buffer to the pool, unless it has been released or evicted already.
func (l *ledger) release(buffer *Buffer, now time.Time) {
	if buffer.gone {
		return
	}
	l.disown(buffer)
	buffer.idleSince = now
	l.pooled = append(l.pooled, buffer)
	if len(l.pooled) > maxPooled {
		l.free(l.pooled[0])
	}
}

// freeIdle frees the buffers that have been in the pool for idleTime.
func (l *ledger) freeIdle(now time.Time) {
	for len(l.pooled) > 0 && now.Sub(l.pooled[0].idleSince) >= idleTime {
		l.free(l.pooled[0])
	}
}

// setLimit changes the limit, empties the pool, and starts the peak anew.
func (l *ledger) setLimit(limit int64) {
	l.emptyPool()
	l.limit = limit
	l.peak = l.held
}

func (l *ledger) emptyPool() {
	for len(l.pooled) > 0 {
		l.free(l.pooled[0])
	}
}

// takeBack undoes a grant for which the driver has allocated nothing.
func (l *ledger) takeBack(buffers, unbacked Buffers, now time.Time) {
	for _, buffer := range unbacked {
		l.uncount(buffer)
	}
	for _, buffer := range buffers {
		l.release(buffer, now)
	}
}

// lowerCeiling notes that the driver gives only so many bytes more than are held.
func (l *ledger) lowerCeiling(free int64, now time.Time) {
	l.ceiling = min(l.held+free, l.capacity())
	l.hasCeiling, l.ceilingSince = true, now
	l.refusals++
}

// forgetCeiling removes a ceiling that is old, or that no running job depends on.
func (l *ledger) forgetCeiling(now time.Time) {
	if l.inUse() == l.callerOwns || now.Sub(l.ceilingSince) >= idleTime {
		l.hasCeiling = false
	}
}

// allowEviction removes one of a buffer's protections. With none left it becomes evictable.
func (l *ledger) allowEviction(buffer *Buffer, now time.Time) {
	buffer.protections--
	if buffer.protections == 0 && !buffer.gone {
		buffer.idleSince = now
		l.evictable = append(l.evictable, buffer)
	}
}

// preventEviction adds a protection to a buffer. It returns false if the buffer has been evicted or released.
func (l *ledger) preventEviction(buffer *Buffer) bool {
	if buffer.gone {
		return false
	}
	buffer.protections++
	l.evictable = without(l.evictable, buffer)
	return true
}

func without[T comparable](list []T, item T) []T {
	return slices.DeleteFunc(list, func(other T) bool { return other == item })
}

// roundSize rounds a size up by at most a sixteenth, so that a pooled buffer suits jobs of nearly the same size.
func roundSize(size int64) int64 {
	step := int64(1) << max(bits.Len64(uint64(size))-5, 0)
	return DivideUp(size, step) * step
}
