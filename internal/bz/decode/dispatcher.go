package decode

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/blocksort/blocksort/internal/bz/decode/chain"
	"github.com/blocksort/blocksort/internal/bz/decode/input"
	"github.com/blocksort/blocksort/internal/bz/decode/schedule"
	"github.com/blocksort/blocksort/internal/workers"
)

// A dispatcher is one Pipeline's schedule behind a lock. The consumer, the input's goroutine and the workers report
// their events to it. After each event it offers itself to each crew that could now claim a task: it joins that crew's
// line, and a worker later calls back to make the claim.
//
// Nothing waits, decodes or frees memory while the lock is held. The slowest thing done under it is looking for the
// next magic number. The methods in this file are the consumer's and the input's. The workers' are in onhost.go and
// ondevice.go.
type dispatcher struct {
	ctx         context.Context
	hostWorkers bool                  // goroutines other than the consumer may decode on the host
	fallback    atomic.Pointer[error] // why the host took over

	inspect atomic.Pointer[func(data []byte) any] // see Pipeline.Inspect

	mu          sync.Mutex
	schedule    schedule.Schedule[result]
	input       input.Finder
	crews       []*deviceCrew // in the order of the schedule's devices
	mayFallBack bool
	stopped     bool
	changed     workers.Signal // wakes a consumer that is waiting for a worker
}

func newDispatcher(config *Config) *dispatcher {
	d := &dispatcher{ctx: config.Context, hostWorkers: config.Concurrency > 1}
	d.schedule = schedule.New[result](schedule.Config{
		Input: &d.input, Start: config.From.Bit, Output: config.From.Output, MaxOutput: config.MaxOutput, Threads: config.Threads(),
	})
	return d
}

// update runs an event under the lock, and then offers work. Afterwards it frees the results that the event discarded.
// Only the consumer's events discard any.
func (d *dispatcher) update(event func() (discarded []result)) {
	d.mu.Lock()
	discarded := event()
	d.offerWork()
	d.mu.Unlock()
	for i := range discarded {
		discarded[i].free()
	}
}

// offerWork offers the Pipeline to each crew that the schedule has work for. The lock must be held.
func (d *dispatcher) offerWork() {
	if d.hostWorkers && d.schedule.WantsHostWorker() {
		workers.Host.Offer(d)
	}
	for i, crew := range d.crews {
		d.schedule.SetQuota(i, crew.quota())
		if d.schedule.WantsDevice(i) {
			crew.Offer(d)
		}
	}
}

// InputGrew implements input.Listener.
func (d *dispatcher) InputGrew(view input.View) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.stopped {
		d.input.Update(&view)
		d.offerWork()
	}
}

// advance reports the chain's position, and the consumer's view, which may be newer than the last that InputGrew gave.
// It returns how much input the workers could use, and whether they are a device's.
func (d *dispatcher) advance(at chain.Position, view *input.View) (window int64, onDevice bool) {
	d.update(func() []result {
		d.input.Update(view)
		window, onDevice = d.schedule.Window(), !d.schedule.OnHost()
		return d.schedule.Advance(at.Bit, at.Output)
	})
	return window, onDevice
}

// next returns the consumer's next step, with the result for Take and the error for Fail.
func (d *dispatcher) next() (schedule.Step, result, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	step, r := d.schedule.Next()
	return step, r, d.schedule.Fault()
}

// wait returns when the consumer's step may no longer be Wait. The error is the context's.
func (d *dispatcher) wait() error {
	changed, timeout := d.prepareWait()
	if changed == nil {
		return nil
	}
	var overdue <-chan time.Time
	if timeout > 0 {
		overdue = time.After(timeout)
	}
	select {
	case <-changed:
	case <-overdue:
	case <-d.ctx.Done():
	}
	return d.ctx.Err()
}

// prepareWait returns the channel to wait on, or nil if the step is no longer Wait, and how long to wait before the
// schedule's next Tick. A timeout of 0 is none.
func (d *dispatcher) prepareWait() (changed <-chan struct{}, timeout time.Duration) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if step, _ := d.schedule.Next(); step != schedule.Wait {
		return nil, 0
	}
	timeout = d.schedule.Tick(time.Now())
	d.offerWork()
	return d.changed.Changed(), timeout
}

// eachDone calls visit on the results that are ready, from the chain's position on, until it returns false. The lock
// is held meanwhile.
func (d *dispatcher) eachDone(visit func(result) bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.schedule.Done()(visit)
}

// redo drops the results for which isBad is true, and makes their tasks pending.
func (d *dispatcher) redo(isBad func(result) bool) {
	d.update(func() []result { return d.schedule.Redo(isBad) })
}

// rejectDevices is deviceFailed for a fault that the consumer has found in a finished result. The other finished
// results may be wrong too, so it also drops all that came from devices. It returns nil if the host takes over, and
// otherwise the Pipeline's error.
func (d *dispatcher) rejectDevices(fault error) (err error) {
	d.update(func() []result {
		d.deviceFailed(fault)
		err = d.schedule.Fault()
		return d.schedule.Redo(func(r result) bool { return r.fromDevice != nil })
	})
	return err
}

// deviceFailed ends the Pipeline's use of devices, and falls back to the host if that is allowed. The lock must be
// held.
func (d *dispatcher) deviceFailed(fault error) {
	if len(d.crews) == 0 {
		return
	}
	d.schedule.DeviceFailed(fault, d.mayFallBack)
	if d.mayFallBack {
		d.fallback.Store(new(fault))
		d.leaveCrews()
	}
}

func (d *dispatcher) fallbackReason() error {
	if reason := d.fallback.Load(); reason != nil {
		return *reason
	}
	return nil
}

func (d *dispatcher) forbidFallback() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.mayFallBack = false
}

// useDevices sends new work to the devices of some crews.
func (d *dispatcher) useDevices(crews []*deviceCrew, mayFallBack bool) {
	d.update(func() []result {
		d.crews, d.mayFallBack = crews, mayFallBack
		for _, crew := range crews {
			crew.pipelines.Add(1)
		}
		d.schedule.UseDevices(len(crews))
		return nil
	})
}

// divide says whether the devices, the host or both take new work.
func (d *dispatcher) divide(division schedule.Division) {
	d.update(func() []result {
		d.schedule.Divide(division)
		return nil
	})
}

// leaveCrews gives up the Pipeline's quota on each device. The lock must be held.
func (d *dispatcher) leaveCrews() {
	for _, crew := range d.crews {
		crew.pipelines.Add(-1)
	}
	d.crews = nil
}

// stop frees all results, and lets no more work begin.
func (d *dispatcher) stop() {
	d.update(func() []result {
		d.stopped = true
		d.input = input.Finder{}
		d.leaveCrews()
		return d.schedule.Stop()
	})
}
