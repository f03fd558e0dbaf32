package gpu

import (
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/blocksort/blocksort/internal/cl"
)

// A Queue runs commands in order, for one goroutine at a time. After its first error it ignores further commands, and
// Finish, Read and Close return that error. So launch code need not check each step.
type Queue struct {
	device  *Device
	queue   cl.Queue
	open    bool // queue is valid, and Close has not been called
	busy    bool // commands may be running
	err     error
	profile *profile // or nil
}

// A queuePool keeps a device's queues for reuse. Timed queues, and those that have failed, are not kept.
type queuePool struct {
	lent atomic.Int32 // queues that have not been closed

	mu   sync.Mutex
	idle []cl.Queue
}

func (p *queuePool) take() (queue cl.Queue, ok bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	last := len(p.idle) - 1
	if last < 0 {
		return cl.Queue{}, false
	}
	queue = p.idle[last]
	p.idle = p.idle[:last]
	return queue, true
}

func (p *queuePool) put(queue cl.Queue) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, queue)
}

// Queue returns a queue, which the caller must close. If none can be made, the Queue starts out with that error.
func (d *Device) Queue() *Queue {
	q := &Queue{device: d, profile: d.profile.Load()}
	q.queue, q.err = driverQueue(d, q.profile != nil)
	if q.err == nil {
		q.open = true
		d.queues.lent.Add(1)
	}
	return q
}

// driverQueue takes a queue from the pool, or makes one.
func driverQueue(d *Device, timed bool) (cl.Queue, error) {
	context, err := d.Open()
	if err != nil {
		return cl.Queue{}, err
	}
	if !timed {
		if queue, ok := d.queues.take(); ok {
			return queue, nil
		}
	}
	queue, err := context.NewQueue(timed)
	return queue, d.Fault(err)
}

// Close waits for the queue's commands, gives it back, and returns its first error.
func (q *Queue) Close() error {
	err := q.Finish()
	if !q.open {
		return err
	}
	q.open = false
	if err == nil && q.profile == nil {
		q.device.queues.put(q.queue)
	} else {
		q.queue.Release()
	}
	q.device.queues.lent.Add(-1)
	return err
}

// Finish waits for the queue's commands, even after an error, and returns its first error. Buffers that those
// commands use must not be released until it returns.
func (q *Queue) Finish() error {
	if q.busy {
		q.busy = false
		q.Fail(q.queue.Finish())
	}
	return q.err
}

// Err returns the queue's first error so far, and does not wait.
func (q *Queue) Err() error { return q.err }

// Fail marks err as the device's fault, and makes it the queue's error. It does nothing if err is nil or the queue has
// failed already.
func (q *Queue) Fail(err error) {
	if q.err == nil {
		q.err = q.device.Fault(err)
	}
}

// enqueue queues one command, unless the queue has failed. The name appears in errors and profiles.
func (q *Queue) enqueue(name string, command func(*cl.Event) error) {
	if q.err != nil {
		return
	}
	var event *cl.Event
	if q.profile != nil {
		event = new(cl.Event)
	}
	q.busy = true
	if err := command(event); err != nil {
		q.Fail(fmt.Errorf("%s: %w", name, err))
	} else if event != nil {
		q.profile.add(name, *event)
	}
}

// Read waits for the queue, fills dst from the buffer, and returns the queue's first error. It waits first because, on
// NVIDIA's cards, a download that is queued behind a running kernel holds up those of other queues.
func (q *Queue) Read(dst []byte, b *Buffer, offset int64) error {
	if q.Finish() == nil && len(dst) > 0 {
		q.enqueue("download", func(e *cl.Event) error { return q.queue.Read(dst, b.mem, offset, e) })
	}
	return q.err
}

// Write copies src into the buffer, and returns once src may be used again. For megabytes, use Upload.
func (q *Queue) Write(b *Buffer, offset int64, src []byte) {
	if len(src) > 0 {
		q.enqueue("upload", func(e *cl.Event) error { return q.queue.Write(b.mem, offset, src, e) })
	}
}

// Copy copies between buffers of the device.
func (q *Queue) Copy(dst *Buffer, dstOffset int64, src *Buffer, srcOffset, size int64) {
	if size > 0 {
		q.enqueue("copy", func(e *cl.Event) error { return q.queue.Copy(dst.mem, dstOffset, src.mem, srcOffset, size, e) })
	}
}

// Fill repeats a word over part of a buffer. The offset and the size are multiples of four.
func (q *Queue) Fill(b *Buffer, offset, size int64, word uint32) {
	if size > 0 {
		q.enqueue("fill", func(e *cl.Event) error { return q.queue.Fill(b.mem, offset, size, word, e) })
	}
}

// ResultBuffer returns a buffer for a few words of a result. It is outside the budget, so that it cannot keep a job from
// fitting. The driver keeps it until the commands that were queued before the release have ended. If the driver refuses it,
// the queue fails with ErrNoMemory.
func (q *Queue) ResultBuffer(size int64) (b *Buffer, release func()) {
	b = &Buffer{size: size}
	if q.err == nil {
		var err error
		b.mem, err = q.device.allocateOutsideBudget(size)
		q.Fail(err)
	}
	if q.err != nil {
		return b, func() {}
	}
	return b, b.mem.Release
}

// FlipFirstBit flips the lowest bit of a buffer's first byte. Tests plant a device's fault with it.
func (q *Queue) FlipFirstBit(b *Buffer) {
	first := []byte{0}
	_ = q.Read(first, b, 0) // the queue keeps its error
	first[0] ^= 1
	q.Write(b, 0, first)
}
