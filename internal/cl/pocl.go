package cl

import (
	"cmp"
	"sync"
)

// PoCL's CPU devices run kernels as machine code inside this process, where they can kill it in two ways. This file
// prevents both, and does nothing for any other device.
//
// First, PoCL 3.1 keeps the loaded kernels in one cache for the whole process, with a count of each entry's users
// (lib/CL/devices/common.c). A launch counts itself in an entry that matches its kernel, its work-group size and the
// width of its grid. When it ends, pocl_release_dlhandle_cache looks the entry up again, but ignores the width. So a
// launch that is wider than any before gets a new entry, from which the narrower launches that are still running then
// subtract too. An assertion aborts the process when that count would fall below zero. We therefore let no two launches
// overlap.
//
// Second, an integer division by zero raises SIGFPE on amd64, although OpenCL C says that it only gives an unspecified
// value. See tolerateDivisionFaults.

// isPoCLOnCPU reports whether the device needs the precautions of this file.
func (d *Device) isPoCLOnCPU() bool { return d.Platform == PoCLPlatform && !d.GPU }

// poclLaunch is held from queueing a kernel on any of PoCL's CPU devices until that kernel has ended.
var poclLaunch sync.Mutex

// launchOnPoCL calls enqueue, which queues a kernel on q, and waits for that kernel to end.
func (q Queue) launchOnPoCL(enqueue func() error) error {
	poclLaunch.Lock()
	defer poclLaunch.Unlock()
	stop := tolerateDivisionFaults()
	defer stop()
	enqueueErr := enqueue()
	return cmp.Or(enqueueErr, q.wait())
}
