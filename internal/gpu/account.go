package gpu

import (
	"context"
	"errors"
	"fmt"
	"math"
)

// ErrNoMemory is the error of a request that no amount of waiting could satisfy. It is always wrapped in an error that
// matches ErrDevice too.
var ErrNoMemory = errors.New("not enough memory")

// A ShortageError is an ErrNoMemory with its figures, in bytes.
type ShortageError struct {
	Need, Room int64
	OwnLimit   bool // Room is the account's limit, and not what the device has left
	Refused    bool // Room is what the driver gives, which is less than the budget
}

func (s *ShortageError) Error() string {
	if s.OwnLimit {
		return fmt.Sprintf("%v: %d bytes are needed, and the memory limit is %d", ErrNoMemory, s.Need, s.Room)
	}
	if s.Refused {
		return fmt.Sprintf("%v: %d bytes are needed, and the driver gives only about %d", ErrNoMemory, s.Need, s.Room)
	}
	return fmt.Sprintf("%v: %d bytes are needed, and the device's budget has room for %d", ErrNoMemory, s.Need, s.Room)
}

// Unwrap returns ErrNoMemory.
func (s *ShortageError) Unwrap() error { return ErrNoMemory }

// An Account draws on a device's budget, up to a limit of its own. A buffer that it has released to the pool counts
// against that limit until it is freed or another account reuses it. So the limit also holds for what the driver sees.
type Account struct {
	device *Device
	limit  int64
	held   int64 // in use, evictable or pooled; guarded by the budget's lock
}

// Account opens an account. With a limit of 0, only the budget limits it.
func (d *Device) Account(limit int64) *Account {
	if limit <= 0 {
		limit = math.MaxInt64
	}
	return &Account{device: d, limit: limit}
}

// Room returns the most that the account could hold once other calls have ended.
func (a *Account) Room() int64 { return min(a.limit, a.device.budget.read((*ledger).room)) }

// CheckRoom returns an ErrNoMemory if Room is less than a kind of work, such as "decoding", needs at the least.
func (a *Account) CheckRoom(work string, least int64) error {
	room := a.Room()
	if room >= least {
		return nil
	}
	holder := "the budget"
	if a.device.budget.read((*ledger).capacity) < a.device.Budget() {
		holder = "the driver"
	}
	return a.device.Fault(fmt.Errorf("%w: %s needs %d MiB, and %s has %d MiB left", ErrNoMemory, work, least>>20, holder, max(room, 0)>>20))
}

// Fits returns the error that Alloc would give if the buffers could never fit, and otherwise nil.
func (a *Account) Fits(sizes ...int64) error {
	r, err := newRequest(a, sizes)
	if err != nil {
		return a.device.Fault(err)
	}
	b := &a.device.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	_, err = r.fit(&b.ledger, 0, 0)
	return a.device.Fault(err)
}

// Alloc returns a buffer of each size, or none. It waits its turn for memory that others are using, and fails at once if
// the buffers could never fit.
//
// Ask for all that a job needs in one call. A caller that holds buffers of the device must use AllocMore: with Alloc it
// could queue behind a call that is waiting for those very buffers.
func (a *Account) Alloc(ctx context.Context, sizes ...int64) (Buffers, error) {
	return a.AllocMore(ctx, nil, sizes...)
}

// AllocMore is Alloc for a caller that holds buffers of this account, and cannot give them up while it waits. It does
// not queue behind other calls. If it would need memory that other waiting callers hold, it fails with ErrNoMemory.
func (a *Account) AllocMore(ctx context.Context, holding Buffers, sizes ...int64) (Buffers, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return a.alloc(ctx, sizes, holding.Size(), false)
}

// AllocUntil is like Alloc, but the end of ctx only stops it from waiting. It still takes memory that it can have at once.
func (a *Account) AllocUntil(ctx context.Context, sizes ...int64) (Buffers, error) {
	return a.alloc(ctx, sizes, 0, false)
}

// AllocNow is like Alloc, but does not wait. If others hold the memory, the error matches ErrNoMemory.
func (a *Account) AllocNow(sizes ...int64) (Buffers, error) {
	ended, cancel := context.WithCancel(context.Background())
	cancel()
	buffers, err := a.AllocUntil(ended, sizes...)
	if errors.Is(err, context.Canceled) {
		err = a.device.Fault(ErrNoMemory)
	}
	return buffers, err
}

// AllocForCaller allocates a buffer for the library's caller, who may never release it. So no call waits for that
// memory: until it is released, it lowers every account's Room.
func (d *Device) AllocForCaller(ctx context.Context, size int64) (*Buffer, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	buffers, err := d.Account(0).alloc(ctx, []int64{size}, 0, true)
	if err != nil {
		return nil, err
	}
	return buffers[0], nil
}

// alloc makes a request with the given fields, and makes it again while the driver refuses the memory. Each refusal empties
// the pool or lowers the ceiling, so in the end the request succeeds or does not fit.
func (a *Account) alloc(ctx context.Context, sizes []int64, holding int64, forCaller bool) (Buffers, error) {
	d := a.device
	if _, err := d.Open(); err != nil {
		return nil, err
	}
	for {
		r, err := newRequest(a, sizes)
		if err != nil {
			return nil, d.Fault(err)
		}
		r.holding = holding
		r.forCaller = forCaller
		if !d.budget.await(ctx, r) {
			return nil, ctx.Err()
		}
		if r.err != nil {
			return nil, d.Fault(r.err)
		}
		switch err := d.back(r); {
		case err == nil:
			return r.buffers, nil
		case !errors.Is(err, errRefused):
			return nil, d.Fault(err)
		}
	}
}
