package encode

import (
	"context"
	"math"
	"sync"

	"github.com/blocksort/blocksort/internal/bz/encode/host"
	"github.com/blocksort/blocksort/internal/bz/encode/schedule"
	"github.com/blocksort/blocksort/internal/bz/reference"
	"github.com/blocksort/blocksort/internal/workers"
)

type task = schedule.Task[work]

// work is what a task holds.
type work struct {
	block  *host.Block // on the host, until it has been encoded
	result *result
}

// A dispatcher is one Pipeline's schedule and kept input behind a lock. The caller and the workers report their events to it.
// After each event it offers the Pipeline to the crews that could now claim a task.
//
// Nothing waits, encodes or copies while the lock is held. The methods in this file are the caller's. The workers' are in
// onhost.go, ondevice.go, device_task.go and beside.go.
type dispatcher struct {
	ctx     context.Context
	level   int
	threads int
	check   bool

	mu       sync.Mutex
	schedule schedule.Schedule[work]
	kept     keptInput
	readers  int // how many workers may be reading the kept input
	crews    []*deviceCrew
	beside   bool // the host claims spans too
	memory   memoryShare
	changed  workers.Signal // the caller's step may no longer be Wait, or a worker has stopped reading the kept input
}

func newDispatcher(config *Config) *dispatcher {
	return &dispatcher{
		ctx: config.Context, level: config.Level, threads: config.Threads(), check: config.Check,
		schedule: schedule.New[work](config.Threads(), int64(reference.CutSpacing(config.Level))),
	}
}

// update runs an event under the lock, and then offers the Pipeline to each crew that the schedule has work for.
func (d *dispatcher) update(event func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	event()
	if d.ctx.Err() != nil {
		return
	}
	if d.schedule.WantsHostWorker() {
		workers.Host.Offer(d)
	}
	if d.schedule.WantsDevice() {
		for _, crew := range d.crews {
			crew.Offer(d)
		}
		if d.beside {
			spanCrew.Offer(d)
		}
	}
}

func (d *dispatcher) next() (schedule.Step, *task) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.schedule.Next()
}

// claimNext is like next, but for the step Encode it claims the task. After the step Wait, `changed` says when to ask again.
func (d *dispatcher) claimNext() (step schedule.Step, t *task, changed <-chan struct{}) {
	d.mu.Lock()
	defer d.mu.Unlock()
	step, t = d.schedule.Next()
	if step == schedule.Encode {
		t = d.schedule.ClaimForCaller()
	}
	return step, t, d.changed.Changed()
}

// awaitFirst returns the first task once it is done, and encodes it if the schedule leaves that to the caller. It returns
// nil if there is no task, or with the context's error.
func (d *dispatcher) awaitFirst() (*task, error) {
	for d.ctx.Err() == nil {
		step, t, changed := d.claimNext()
		switch step {
		case schedule.Finished, schedule.Take:
			return t, nil
		case schedule.Encode:
			d.encodeOnHost(t)
		case schedule.Wait:
			select {
			case <-changed:
			case <-d.ctx.Done():
			}
		}
	}
	return nil, d.ctx.Err()
}

// pop removes the first task, which has succeeded.
func (d *dispatcher) pop(t *task) {
	d.update(func() {
		d.schedule.Pop()
		if t.OnDevice {
			d.kept.recycleBefore(t.From.Offset + t.Size)
			d.memory.hold(d.schedule.Held())
			d.memory.noteResult(t.Size, len(t.Work.result.data))
		}
	})
}

func (d *dispatcher) hasRoomForBlock() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.schedule.HasRoomForBlock()
}

func (d *dispatcher) addBlock(block *host.Block, last bool) {
	d.update(func() { d.schedule.AddBlock(work{block: block}, int64(block.Size), last) })
}

// useDevices sends all further input to the devices of some crews.
func (d *dispatcher) useDevices(crews []*deviceCrew, overhang int) {
	d.update(func() {
		d.crews = crews
		d.memory.join()
		d.kept = keptInput{end: d.schedule.UseDevices(overhang, d.limits())}
	})
}

// reserve returns memory in the pages for up to `most` more bytes, and its size, which is 0 if there is no room.
func (d *dispatcher) reserve(most int) (space [][]byte, size int) {
	d.update(func() {
		size = d.takeRoom(most)
		space = d.kept.reserve(int64(size))
	})
	return space, size
}

// borrow is like reserve, but the memory is the start of data itself, so nothing needs copying.
func (d *dispatcher) borrow(data []byte) (size int) {
	d.update(func() {
		if size = d.takeRoom(len(data)); size > 0 {
			d.kept.borrow(data[:size])
		}
	})
	return size
}

// takeRoom returns how many of `most` more bytes may be kept, and counts them as held. The lock must be held.
func (d *dispatcher) takeRoom(most int) int {
	d.schedule.SetLimits(d.limits())
	size := min(int64(most), d.schedule.Room())
	d.memory.hold(d.schedule.Held() + size)
	return int(size)
}

// limits returns how much the Pipeline's devices take now. The lock must be held.
func (d *dispatcher) limits() schedule.Limits {
	limits := limitsOf(d.crews, d.memory.allowance())
	if d.beside {
		limits.Workers += spansBeside
	}
	return limits
}

// startReading returns a task's span of the kept input, and counts its worker as a reader. The lock must be held.
func (d *dispatcher) startReading(t *task) [][]byte {
	d.readers++
	return d.kept.slices(t.From.Offset, t.From.Offset+t.Size)
}

// stopReading undoes startReading. The lock must be held.
func (d *dispatcher) stopReading() {
	d.readers--
	d.changed.Notify()
}

// awaitReaders returns when no worker is reading the kept input.
func (d *dispatcher) awaitReaders() {
	for busy, changed := d.hasReaders(); busy; busy, changed = d.hasReaders() {
		<-changed
	}
}

// hasReaders reports whether a worker may be reading the kept input. If so, `changed` says when to ask again.
func (d *dispatcher) hasReaders() (busy bool, changed <-chan struct{}) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.readers > 0, d.changed.Changed()
}

// keep says that the first `size` bytes of the reserved or borrowed memory now hold input.
func (d *dispatcher) keep(size int) {
	d.update(func() {
		d.kept.end += int64(size)
		d.schedule.Keep(int64(size))
	})
}

func (d *dispatcher) endStream() { d.update(d.schedule.EndStream) }

// beginStreamIfFinished follows endStream, and reports whether all of the stream's tasks have been taken.
func (d *dispatcher) beginStreamIfFinished() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if step, _ := d.schedule.Next(); step != schedule.Finished {
		return false
	}
	d.schedule.BeginStream()
	d.kept.recycleBefore(math.MaxInt64)
	return true
}

// rewind leaves the devices, and drops all tasks. It returns their input and what was kept after it, and the overhang
// with which that starts.
func (d *dispatcher) rewind() (kept [][]byte, overhang int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	from := d.schedule.Rewind()
	kept = d.kept.slices(from.Offset, d.kept.end)
	d.leaveDevices()
	return kept, from.Overhang
}

// stop drops all tasks, and so lets no more work begin.
func (d *dispatcher) stop() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.schedule.Rewind()
	d.leaveDevices()
}

// leaveDevices does not recycle the pages, since workers may still be reading them. The lock must be held.
func (d *dispatcher) leaveDevices() {
	d.crews, d.beside, d.kept = nil, false, keptInput{}
	d.memory.leave()
}
