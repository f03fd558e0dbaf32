package cl

import (
	"sync"
	"sync/atomic"
)

// The simulator Oclgrind 21.10 can crash if two calls overlap, such as two builds, or a kernel and the release of any buffer.
var (
	oclgrind     atomic.Pointer[driver] // once it has been discovered
	oclgrindCall sync.Mutex
)

// beginCall waits until the driver may be called. Call end when that call has returned.
func (d *driver) beginCall() (end func()) {
	if d != oclgrind.Load() {
		return func() {}
	}
	oclgrindCall.Lock()
	return oclgrindCall.Unlock
}
