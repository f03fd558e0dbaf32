package cl

import "unsafe"

// A Context is an OpenCL context with one device in it. It lasts as long as the process.
type Context struct {
	handle
	device    uintptr
	poclOnCPU bool
}

// NewContext opens the device.
func (d *Device) NewContext() (Context, error) {
	defer keepSignalHandlers()()
	const contextPlatform = 0x1084
	properties := [...]uintptr{contextPlatform, d.platform, 0}
	id := d.id
	h, err := d.driver.create(createContext, uintptr(unsafe.Pointer(&properties)), 1, uintptr(unsafe.Pointer(&id)), 0, 0)
	return Context{handle: h, device: id, poclOnCPU: d.isPoCLOnCPU()}, err
}

// A Mem is a buffer. As a kernel's argument, the zero Mem is a null pointer.
type Mem struct{ handle }

const (
	memReadWrite    = 1 << 0
	memAllocHostPtr = 1 << 4
)

// NewBuffer makes a buffer on the device. A driver may allocate the memory only at its first use, and fail then.
func (c Context) NewBuffer(size int64) (Mem, error) { return c.newBuffer(memReadWrite, size) }

// NewHostBuffer makes a buffer in host memory that the driver pins.
func (c Context) NewHostBuffer(size int64) (Mem, error) {
	return c.newBuffer(memReadWrite|memAllocHostPtr, size)
}

func (c Context) newBuffer(flags uintptr, size int64) (Mem, error) {
	h, err := c.driver.create(createBuffer, c.id, flags, uintptr(size), 0)
	return Mem{h}, err
}

// Sub makes a buffer of a part of m, which must not be such a part itself. The offset is a multiple of the device's
// Alignment, and the size is not 0.
func (m Mem) Sub(offset, size int64) (Mem, error) {
	const createTypeRegion = 0x1220
	region := [2]uintptr{uintptr(offset), uintptr(size)}
	h, err := m.driver.create(createSubBuffer, m.id, memReadWrite, createTypeRegion, uintptr(unsafe.Pointer(&region)))
	return Mem{h}, err
}

// Release frees the buffer once the commands that use it have ended.
func (m Mem) Release() { m.release(releaseMemObject) }
