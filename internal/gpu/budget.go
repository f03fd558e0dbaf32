package gpu

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/blocksort/blocksort/internal/cl"
)

// A budget shares a device's memory out. Its ledger and its waitlist make the decisions. The budget adds the lock and
// the timers, and makes the calls to the driver, which are slow and so are made without the lock.
type budget struct {
	mu            sync.Mutex
	ledger        ledger
	waiting       waitlist
	sweepTimerSet bool
	graceTimerSet bool

	// freeing is held while memory is being given back to the driver. It is taken before mu.
	freeing sync.Mutex
	// backing is held while the driver allocates, so that no request is refused for what a trial allocation holds. It is
	// taken before freeing.
	backing sync.Mutex
}

// Budget returns how many bytes the library may allocate on the device.
func (d *Device) Budget() int64 { return d.budget.read(func(l *ledger) int64 { return l.limit }) }

// SetBudget changes the budget, and empties the pool. Buffers in use stay, even if they are over it. Waiting calls that
// can no longer fit fail.
func (d *Device) SetBudget(limit int64) {
	d.budget.update(func(l *ledger, _ time.Time) { l.setLimit(limit) })
}

// Peak returns the most that was allocated at once, pooled memory included, since SetBudget.
func (d *Device) Peak() int64 { return d.budget.read(func(l *ledger) int64 { return l.peak }) }

// UseExactSizes stops the rounding of sizes, so that Oclgrind sees an access just past the size that was asked for.
func (d *Device) UseExactSizes() {
	d.budget.update(func(l *ledger, _ time.Time) { l.exactSizes = true })
}

// read returns one of the ledger's figures.
func (b *budget) read(figure func(*ledger) int64) int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return figure(&b.ledger)
}

// update is the only way in which the budget changes. It calls change with the lock held, and then deals with the
// consequences.
func (b *budget) update(change func(l *ledger, now time.Time)) {
	if mustFree := b.changeAndServe(change); mustFree {
		b.freeMemory()
	}
}

// changeAndServe is the part of update that needs the lock.
func (b *budget) changeAndServe(change func(l *ledger, now time.Time)) (mustFree bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	l, now := &b.ledger, time.Now()
	change(l, now)
	b.waiting.serve(l, now)

	if len(l.pooled) > 0 {
		b.updateAt(l.pooled[0].idleSince.Add(idleTime), &b.sweepTimerSet)
	}
	if next := l.pastGrace(now); len(b.waiting) > 0 && next < len(l.evictable) {
		b.updateAt(l.evictable[next].idleSince.Add(evictionGrace), &b.graceTimerSet)
	}
	return len(l.toFree) > 0
}

// updateAt sets a timer for an update that frees idle buffers and serves the waitlist, unless *timerSet says that this
// timer is set already. The caller holds b.mu.
func (b *budget) updateAt(when time.Time, timerSet *bool) {
	if *timerSet {
		return
	}
	*timerSet = true
	time.AfterFunc(time.Until(when), func() {
		b.update(func(l *ledger, now time.Time) {
			*timerSet = false
			l.freeIdle(now)
		})
	})
}

// freeMemory returns once the driver has got back all memory that the ledger has stopped counting so far, even if
// another goroutine is the one to give it back.
func (b *budget) freeMemory() {
	b.freeing.Lock()
	defer b.freeing.Unlock()
	releaseAll(b.takeToFree())
}

func (b *budget) takeToFree() []cl.Mem {
	b.mu.Lock()
	defer b.mu.Unlock()
	toFree := b.ledger.toFree
	b.ledger.toFree = nil
	return toFree
}

// await puts a request on the waitlist, and waits for its answer. If ctx ends first, it withdraws the request and returns
// false.
func (b *budget) await(ctx context.Context, r *request) (answered bool) {
	b.update(func(*ledger, time.Time) { b.waiting = append(b.waiting, r) })
	select {
	case <-r.answered:
		return true
	case <-ctx.Done():
	}
	b.update(func(*ledger, time.Time) {
		answered = !slices.Contains(b.waiting, r)
		b.waiting = without(b.waiting, r)
	})
	return answered
}
