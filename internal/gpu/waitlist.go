package gpu

import (
	"fmt"
	"time"
)

// Requests for memory are served in the order of their arrival, so a large one cannot starve behind small ones. A
// request that does not fit yet holds up the later ones that compete with it: those of its own account if that account's
// limit is in the way, and all of them if only the device's limit is. Memory in use then drains until the request fits.
//
// Two kinds of request are never held up by another, and are served as soon as their memory is available.
//
//   - A request from AllocMore. Its caller holds memory that an earlier request may be waiting for, so queueing behind
//     that request would be a deadlock. It cannot starve anyone: each job makes only so many, and a new job starts with an
//     Alloc, which does queue.
//   - A request from AllocForCaller. Nobody ever waits for memory that the library's caller owns, since it may never
//     come back. A waiting request either still fits beside the new buffer, or fails at once.
//
// Callers of AllocMore could also deadlock by waiting for each other's memory. So such a request fails unless it fits
// beside what its caller holds and what the callers ahead of it hold. The last of them in the list therefore needs only
// memory that running jobs will release, and so there is always one that can go on.

// A request asks for some buffers, all at once.
type request struct {
	account        *Account
	exact, rounded []int64 // the sizes, without and with rounding
	holding        int64   // the bytes that a caller of AllocMore holds while it waits
	forCaller      bool    // it comes from AllocForCaller

	answered chan struct{} // closed once the fields below are set
	buffers  Buffers
	unbacked Buffers // those of the buffers for which the driver has yet to allocate memory
	err      error
}

// newRequest fails if a size is over that of the device's largest buffer.
func newRequest(a *Account, sizes []int64) (*request, error) {
	largest := a.device.info.MaxBuffer
	r := &request{account: a, answered: make(chan struct{})}
	r.exact, r.rounded = make([]int64, len(sizes)), make([]int64, len(sizes))
	for i, size := range sizes {
		if size > largest {
			return nil, fmt.Errorf("%w: a buffer of %d bytes is over the device's largest, %d", ErrNoMemory, size, largest)
		}
		r.exact[i] = max(size, 1) // OpenCL has no empty buffers
		r.rounded[i] = min(roundSize(r.exact[i]), largest)
	}
	return r, nil
}

// goesFirst reports whether the request may pass earlier ones.
func (r *request) goesFirst() bool { return r.holding > 0 || r.forCaller }

// fit returns the sizes to allocate: the rounded ones, unless only the exact ones could ever fit. If neither could, it
// returns a *ShortageError. The request cannot count on stuckOnDevice bytes of the device's limit, nor on stuckInAccount
// bytes of its account's.
func (r *request) fit(l *ledger, stuckOnDevice, stuckInAccount int64) ([]int64, error) {
	room := min(l.room()-stuckOnDevice, r.account.limit-stuckInAccount)
	switch {
	case sum(r.rounded) <= room && !l.exactSizes:
		return r.rounded, nil
	case sum(r.exact) <= room:
		return r.exact, nil
	}
	return nil, &ShortageError{Need: sum(r.exact), Room: max(room, 0), OwnLimit: room == r.account.limit, Refused: l.capacity() < l.limit}
}

func sum(sizes []int64) (total int64) {
	for _, size := range sizes {
		total += size
	}
	return total
}

// A waitlist is the requests that have no answer yet, oldest first. Like the ledger, it has no lock and reads no clock.
type waitlist []*request

// serve answers every request that can be answered now, and removes it from the list.
func (w *waitlist) serve(l *ledger, now time.Time) {
	// An answer can change the outcome for earlier requests too, so each search starts from the front.
	for r := w.answerOne(l, now); r != nil; r = w.answerOne(l, now) {
		*w = without(*w, r)
		close(r.answered)
	}
}

// answerOne finds the first request that can be granted or must fail, fills in its answer, and returns it. It returns nil
// if all must go on waiting.
func (w *waitlist) answerOne(l *ledger, now time.Time) *request {
	var (
		// What the callers of AllocMore hold, up to the current request.
		stuckOnDevice  int64
		stuckInAccount = map[*Account]int64{}
		// Which limits the requests before the current one are waiting for.
		deviceHeldUp  bool
		accountHeldUp = map[*Account]bool{}
	)
	for _, r := range *w {
		var sizes []int64
		if r.holding > 0 {
			stuckOnDevice += r.holding
			stuckInAccount[r.account] += r.holding
			sizes, r.err = r.fit(l, stuckOnDevice, stuckInAccount[r.account])
		} else {
			sizes, r.err = r.fit(l, 0, 0)
		}
		if r.err != nil {
			return r
		}
		if (deviceHeldUp || accountHeldUp[r.account]) && !r.goesFirst() {
			continue
		}
		onDevice, inAccount := l.available(r.account, now)
		switch need := sum(sizes); {
		case need > inAccount:
			accountHeldUp[r.account] = true
		case need > onDevice:
			deviceHeldUp = true
		default:
			r.buffers, r.unbacked = l.grant(r.account, sizes, now)
			if r.forCaller {
				l.giveToCaller(r.buffers[0])
			}
			return r
		}
	}
	return nil
}
