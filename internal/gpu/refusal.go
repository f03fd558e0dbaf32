package gpu

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/blocksort/blocksort/internal/cl"
)

// A card that drives a display, or serves other processes, has less memory free than the budget allows, and OpenCL cannot
// say how much. So the budget learns it when the driver refuses a request:
//
//  1. The pool is emptied, and the request is made again.
//  2. If there was nothing in the pool, trial allocations find how much the driver does give. That becomes the ledger's
//     ceiling, which works like a lower limit: the request waits for memory that others release, or fails.
//  3. A job that fails under a new ceiling makes a new plan for less memory. See [Replan].
//
// The other processes come and go, so a later job starts without the ceiling. See [Device.ForgetCeiling].

// errRefused tells alloc to make its request again.
var errRefused = errors.New("the driver refused the memory")

// back has the driver allocate the memory that a granted request still lacks. If that fails, it takes all the request's
// buffers back, and if the reason is a lack of memory it returns errRefused.
func (d *Device) back(r *request) error {
	if len(r.unbacked) == 0 {
		return nil
	}
	b := &d.budget
	b.backing.Lock()
	defer b.backing.Unlock()
	b.freeMemory() // first, so that the driver never sees more than the limit
	sizes := make([]int64, len(r.unbacked))
	for i, buffer := range r.unbacked {
		sizes[i] = buffer.size
	}
	mems, err := d.allocate(sizes...)
	if err == nil {
		for i, buffer := range r.unbacked {
			buffer.mem = mems[i]
		}
		return nil
	}

	var hadPool bool
	b.update(func(l *ledger, now time.Time) {
		hadPool = len(l.pooled) > 0
		l.takeBack(r.buffers, r.unbacked, now)
		if cl.IsOutOfMemory(err) {
			l.emptyPool()
		}
	})
	if !cl.IsOutOfMemory(err) {
		return err
	}
	if !hadPool {
		free := d.findFree(r.buffers.Size())
		b.update(func(l *ledger, now time.Time) { l.lowerCeiling(free, now) })
	}
	return errRefused
}

// allocateOutsideBudget has the driver give memory that the ledger does not count. After a refusal it empties the pool and
// asks once more.
func (d *Device) allocateOutsideBudget(size int64) (cl.Mem, error) {
	b := &d.budget
	b.backing.Lock()
	defer b.backing.Unlock()
	mems, err := d.allocate(size)
	if cl.IsOutOfMemory(err) {
		b.update(func(l *ledger, _ time.Time) { l.emptyPool() })
		mems, err = d.allocate(size)
	}
	if cl.IsOutOfMemory(err) {
		err = fmt.Errorf("%w: the driver does not give even %d bytes more", ErrNoMemory, size)
	}
	if err != nil {
		return cl.Mem{}, err
	}
	return mems[0], nil
}

// allocate has the driver give memory of each size, or none. It writes to each, because NVIDIA's driver allocates only
// then, and a refusal in the middle of a job would come too late for a new plan.
func (d *Device) allocate(sizes ...int64) (mems []cl.Mem, err error) {
	const word = 4
	driver, err := d.Open()
	if err != nil {
		return nil, err
	}
	q := d.Queue()
	for _, size := range sizes {
		mem, err := driver.NewBuffer(size)
		if err != nil {
			q.Fail(err)
			break
		}
		mems = append(mems, mem)
		q.Fill(&Buffer{mem: mem}, 0, min(size/word*word, word), 0)
	}
	if err := q.Close(); err != nil {
		releaseAll(mems)
		return nil, err
	}
	return mems, nil
}

// findFree returns about how many bytes the driver gives, which are known to be fewer than `refused`. It halves its steps
// until they are a small part of what it has found, which may be thousands of times less than was refused.
func (d *Device) findFree(refused int64) (free int64) {
	const precision, leastStep = 512, 256
	var held []cl.Mem
	for size := refused / 2; size >= max(free/precision, leastStep); size /= 2 {
		// A step that is larger than any buffer may be is taken in several.
		buffers := DivideUp(size, d.info.MaxBuffer)
		if mems, err := d.allocate(slices.Repeat([]int64{size / buffers}, int(buffers))...); err == nil {
			held, free = append(held, mems...), free+size
		}
	}
	releaseAll(held)
	return free
}

func releaseAll(mems []cl.Mem) {
	for _, mem := range mems {
		mem.Release()
	}
}

// ForgetCeiling lets a new job ask the driver for all of the budget. A ceiling stays if it is recent and jobs are running
// under it, since they would only have to learn it again.
func (d *Device) ForgetCeiling() {
	if d.Refusals() > 0 {
		d.budget.update((*ledger).forgetCeiling)
	}
}

// Refusals counts how often a refusal has set the ceiling. A plan that was made before the last time may be too large.
func (d *Device) Refusals() int64 { return d.budget.read(func(l *ledger) int64 { return l.refusals }) }

// Replan calls attempt again each time that it fails with ErrNoMemory after one of the devices has got a new ceiling.
// Each attempt must make its plan afresh, and change nothing before it has its memory.
func Replan(attempt func() error, devices ...*Device) error {
	refusals := func() (total int64) {
		for _, d := range devices {
			total += d.Refusals()
		}
		return total
	}
	for {
		before := refusals()
		if err := attempt(); !errors.Is(err, ErrNoMemory) || refusals() == before {
			return err
		}
	}
}

// RunJob is Replan for the whole of a new job, which starts without the ceilings of earlier ones.
func RunJob(attempt func() error, devices ...*Device) error {
	for _, d := range devices {
		d.ForgetCeiling()
	}
	return Replan(attempt, devices...)
}
