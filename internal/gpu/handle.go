package gpu

import (
	"cmp"
	"context"
	"runtime"
)

// A Handle is the caller's reference to a buffer from [Device.AllocForCaller], or to a part of one, which is called a
// view. The buffer is released by Close, or when the garbage collector finds the Handle and its views unreachable.
//
// ocl.Buffer is defined as this type, so the library's packages convert between the two, and ocl exports no way to
// reach inside a buffer. For the same reason a Handle must have no exported fields.
type Handle struct {
	device  *Device
	length  int
	buffer  Closable[Buffer] // the whole buffer, even in a view
	cleanup runtime.Cleanup

	owner  *Handle // of a view; otherwise nil
	offset int64   // of a view in the whole buffer, in bytes
	size   int64   // of a view, in bytes
}

// NewHandle takes ownership of a buffer that holds length elements.
func NewHandle(buffer *Buffer, length int) *Handle {
	h := &Handle{device: buffer.Device(), length: length, size: buffer.size, buffer: NewClosable(buffer)}
	h.cleanup = runtime.AddCleanup(h, (*Buffer).Release, buffer)
	return h
}

// Len returns the number of elements.
func (h *Handle) Len() int { return h.length }

// Device returns the device that holds the buffer.
func (h *Handle) Device() *Device { return h.device }

// View returns a view of `length` elements from `first` on, which must lie within h.
func (h *Handle) View(first, length, elementSize int) (*Handle, error) {
	whole, offset, done, err := h.Borrow()
	if err != nil {
		return nil, err
	}
	defer done()
	return &Handle{
		device: h.device, length: length, buffer: NewClosable(whole),
		owner: h.root(), offset: offset + int64(first)*int64(elementSize), size: int64(length) * int64(elementSize),
	}, nil
}

func (h *Handle) root() *Handle { return cmp.Or(h.owner, h) }

// Overlaps reports whether two Handles are the same, or have a byte in common.
func (h *Handle) Overlaps(other *Handle) bool {
	return h == other || h.root() == other.root() && max(h.offset, other.offset) < min(h.offset+h.size, other.offset+other.size)
}

// A NoBufferError says why a Handle has no buffer: it is nil or closed. That is the caller's mistake, and not the device's.
type NoBufferError string

func (e NoBufferError) Error() string { return string(e) }

// Borrow returns the whole buffer and the offset of h's elements in it. The buffer stays open until done is called. It
// fails with a NoBufferError.
func (h *Handle) Borrow() (whole *Buffer, offset int64, done func(), err error) {
	if h == nil {
		return nil, 0, nil, NoBufferError("the buffer is nil")
	}
	whole, done = h.buffer.Borrow()
	if whole == nil {
		return nil, 0, nil, NoBufferError("the buffer is closed")
	}
	if h.owner == nil {
		return whole, 0, done, nil
	}
	open, ownerDone := h.owner.buffer.Borrow()
	if open == nil {
		done()
		return nil, 0, nil, NoBufferError("the buffer that this is a view of is closed")
	}
	viewDone := done
	return whole, h.offset, func() { ownerDone(); viewDone() }, nil
}

// Open returns a buffer that starts with h's elements, as a kernel needs. The caller must call done once its commands have
// ended, and say whether they succeeded.
//
// OpenCL can pass a kernel a part of a buffer only if that is aligned. Any other view is copied to a buffer of its own,
// and copied back after a success.
func (h *Handle) Open() (buffer *Buffer, done func(succeeded bool) error, err error) {
	whole, offset, release, err := h.Borrow()
	if err != nil {
		return nil, nil, err
	}
	buffer, finish := whole, func(bool) error { return nil }
	switch {
	case h.size == whole.size || h.size == 0: // OpenCL does not define using a whole buffer beside one of its parts
	case offset%max(h.device.info.Alignment, 1) == 0:
		buffer, finish, err = whole.subBuffer(offset, h.size)
	default:
		buffer, finish, err = whole.alignedCopy(offset, h.size)
	}
	if err != nil {
		release()
		return nil, nil, err
	}
	return buffer, func(succeeded bool) error {
		defer release()
		return finish(succeeded)
	}, nil
}

func (b *Buffer) subBuffer(offset, size int64) (*Buffer, func(bool) error, error) {
	mem, err := b.mem.Sub(offset, size)
	finish := func(bool) error {
		mem.Release()
		return nil
	}
	return &Buffer{mem: mem, size: size, account: b.account}, finish, b.Device().Fault(err)
}

func (b *Buffer) alignedCopy(offset, size int64) (*Buffer, func(bool) error, error) {
	b.Device().ForgetCeiling()
	aligned, err := b.Device().AllocForCaller(context.Background(), size)
	if err != nil {
		return nil, nil, err
	}
	if err := aligned.CopyFrom(0, b, offset, size); err != nil {
		aligned.Release()
		return nil, nil, err
	}
	return aligned, func(succeeded bool) error {
		defer aligned.Release()
		if !succeeded {
			return nil
		}
		return b.CopyFrom(offset, aligned, 0, size)
	}, nil
}

// Close waits for the borrowers. It then releases the buffer, unless h is only a view. It does nothing if the Handle is nil
// or closed.
func (h *Handle) Close() {
	if h == nil {
		return
	}
	h.buffer.Close(func(buffer *Buffer) {
		if h.owner == nil {
			h.cleanup.Stop()
			buffer.Release()
		}
	})
}
