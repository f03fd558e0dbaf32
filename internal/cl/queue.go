package cl

import (
	"cmp"
	"math"
	"runtime"
	"time"
	"unsafe"
)

// A Queue runs commands in order. A method that takes an *Event stores its command's event there, unless the pointer is
// nil.
type Queue struct {
	handle
	poclOnCPU bool
}

// NewQueue makes a queue. If it is timed, its events record how long their commands took.
func (c Context) NewQueue(timed bool) (Queue, error) {
	const queueProfilingEnable = 1 << 1
	var properties uintptr
	if timed {
		properties = queueProfilingEnable
	}
	h, err := c.driver.create(createCommandQueue, c.id, c.device, properties)
	return Queue{handle: h, poclOnCPU: c.poclOnCPU}, err
}

// Release frees the queue once its commands have ended.
func (q Queue) Release() { q.release(releaseCommandQueue) }

// Finish waits for all commands. It waits even when a test has planted a fault, because callers go on to free the
// buffers that those commands use.
func (q Queue) Finish() error { return cmp.Or(q.wait(), plantedFault(finish)) }

// wait calls clFinish, and is never affected by a planted fault.
func (q Queue) wait() error {
	defer q.driver.beginCall()()
	return finish.check(int32(invoke(q.driver[finish], q.id)))
}

// enqueue calls one of the clEnqueue functions. It adds their last three arguments: an empty wait list and the event.
//
//go:uintptrescapes
func (q Queue) enqueue(event *Event, f function, args ...uintptr) error {
	var id *uintptr
	if event != nil {
		event.driver, id = q.driver, &event.id
	}
	return q.driver.callWithTail(f, args, 0, 0, uintptr(unsafe.Pointer(id)))
}

// A Range is the shape of a launch, in up to three dimensions.
type Range struct {
	Dimensions int
	Items      [3]uintptr // work-items in all
	Group      [3]uintptr // work-items in a work-group; all 0 to let the driver choose
}

// GroupSize returns how many work-items a work-group has, or 0 if the driver chooses. It stops counting at 2^31 - 1.
func (r Range) GroupSize() int {
	size := 1.0
	for _, items := range r.Group[:r.Dimensions] {
		size *= float64(items)
	}
	return int(min(size, math.MaxInt32))
}

// Launch queues a kernel. On PoCL's CPU devices it also waits for the kernel to end.
func (q Queue) Launch(k Kernel, r Range, event *Event) error {
	if q.poclOnCPU {
		return q.launchOnPoCL(func() error { return q.enqueueKernel(k, r, event) })
	}
	return q.enqueueKernel(k, r, event)
}

func (q Queue) enqueueKernel(k Kernel, r Range, event *Event) error {
	var group *[3]uintptr
	if r.Group[0] > 0 {
		group = &r.Group
	}
	return q.enqueue(event, enqueueNDRangeKernel, q.id, k.id, uintptr(r.Dimensions), 0,
		uintptr(unsafe.Pointer(&r.Items)), uintptr(unsafe.Pointer(group)))
}

// Read fills dst from the buffer, and waits.
func (q Queue) Read(dst []byte, m Mem, offset int64, event *Event) error {
	return q.transfer(enqueueReadBuffer, m, offset, dst, event)
}

// Write copies src into the buffer, and waits.
func (q Queue) Write(m Mem, offset int64, src []byte, event *Event) error {
	return q.transfer(enqueueWriteBuffer, m, offset, src, event)
}

// transfer queues a non-blocking transfer, and then waits in clFinish. In NVIDIA's driver a blocking transfer would hold
// up the calls of other threads.
func (q Queue) transfer(f function, m Mem, offset int64, host []byte, event *Event) error {
	const nonBlocking = 0
	var pinner runtime.Pinner
	pinner.Pin(&host[0])
	defer pinner.Unpin()
	err := q.enqueue(event, f, q.id, m.id, nonBlocking, uintptr(offset), uintptr(len(host)), uintptr(unsafe.Pointer(&host[0])))
	if err != nil {
		return err
	}
	return q.Finish()
}

// Copy copies between buffers.
func (q Queue) Copy(dst Mem, dstOffset int64, src Mem, srcOffset, size int64, event *Event) error {
	return q.enqueue(event, enqueueCopyBuffer, q.id, src.id, dst.id, uintptr(srcOffset), uintptr(dstOffset), uintptr(size))
}

// Fill repeats a word over part of a buffer. The offset and the size are multiples of four.
func (q Queue) Fill(m Mem, offset, size int64, word uint32, event *Event) error {
	return q.enqueue(event, enqueueFillBuffer, q.id, m.id, uintptr(unsafe.Pointer(&word)), unsafe.Sizeof(word),
		uintptr(offset), uintptr(size))
}

// Map gives the host a view of a buffer's first size bytes, until Unmap.
func (q Queue) Map(m Mem, size int) ([]byte, error) {
	const blocking, mapReadWrite = 1, 1<<0 | 1<<1
	h, err := q.driver.create(enqueueMapBuffer, q.id, m.id, blocking, mapReadWrite, 0, uintptr(size), 0, 0, 0)
	if err != nil {
		return nil, err
	}
	return unsafe.Slice(foreign[byte](h.id), size), nil
}

// Unmap ends a view that Map gave.
func (q Queue) Unmap(m Mem, view []byte) error {
	return q.enqueue(nil, enqueueUnmapMemObject, q.id, m.id, uintptr(unsafe.Pointer(&view[0])))
}

// An Event stands for one command.
type Event struct{ handle }

// Duration waits for a command of a timed queue, and returns how long the device spent on it.
func (e Event) Duration() (time.Duration, error) {
	const commandStart, commandEnd = 0x1282, 0x1283
	id := e.id
	if err := e.driver.call(waitForEvents, 1, uintptr(unsafe.Pointer(&id))); err != nil {
		return 0, err
	}
	start, err := value[time.Duration](e.driver, getEventProfilingInfo, id, commandStart)
	if err != nil {
		return 0, err
	}
	end, err := value[time.Duration](e.driver, getEventProfilingInfo, id, commandEnd)
	return end - start, err
}

// Release frees the event.
func (e Event) Release() { e.release(releaseEvent) }
