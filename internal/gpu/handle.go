package gpu

import (
	"errors"
	"runtime"
)

// A Handle is the caller's reference to a buffer from [Device.AllocForCaller]. The buffer is released by Close, or when
// the garbage collector finds the Handle unreachable.
//
// ocl.Buffer is defined as this type, so the library's packages convert between the two, and ocl exports no way to
// reach inside a buffer. For the same reason a Handle must have no exported fields.
type Handle struct {
	device  *Device
	length  int
	buffer  Closable[Buffer]
	cleanup runtime.Cleanup
}

// NewHandle takes ownership of a buffer that holds length elements.
func NewHandle(buffer *Buffer, length int) *Handle {
	h := &Handle{device: buffer.Device(), length: length, buffer: NewClosable(buffer)}
	h.cleanup = runtime.AddCleanup(h, (*Buffer).Release, buffer)
	return h
}

// Len returns the number of elements.
func (h *Handle) Len() int { return h.length }

// Device returns the device that holds the buffer.
func (h *Handle) Device() *Device { return h.device }

// Borrow returns the buffer, which stays open until done is called. It fails if the Handle is nil or closed.
func (h *Handle) Borrow() (buffer *Buffer, done func(), err error) {
	if h == nil {
		return nil, nil, errors.New("the buffer is nil")
	}
	buffer, done = h.buffer.Borrow()
	if buffer == nil {
		return nil, nil, errors.New("the buffer is closed")
	}
	return buffer, done, nil
}

// Close waits for the borrowers, and releases the buffer. It does nothing if the Handle is nil or closed.
func (h *Handle) Close() {
	if h == nil {
		return
	}
	h.buffer.Close(func(buffer *Buffer) {
		h.cleanup.Stop()
		buffer.Release()
	})
}
