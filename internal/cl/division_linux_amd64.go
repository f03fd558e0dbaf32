package cl

import (
	"sync"
	"sync/atomic"
	"syscall"
)

// PoCL installs a SIGFPE handler that steps over a faulting division. We cannot leave that one in place, for two
// reasons. It also steps over divisions in Go's assembly code, which must panic. And in PoCL 3.1 it gets the length of
// an instruction wrong if the divisor is in memory at an offset from RBP or R13, and resumes in the middle of the next.
// So division_linux_amd64.s has a handler of our own, which passes every other SIGFPE on to Go's.

// The handler reads these two.
var (
	kernelIsRunning atomic.Uint32 // 1 while a kernel runs on one of PoCL's CPU devices
	nextHandler     uintptr       // the handler that ours replaced, which is normally Go's
)

// tolerateDivisionFaults makes an integer division that faults outside Go's code do nothing, until stop is called. The
// caller holds poclLaunch.
func tolerateDivisionFaults() (stop func()) {
	installDivisionHandler()
	kernelIsRunning.Store(1)
	return func() { kernelIsRunning.Store(0) }
}

var installDivisionHandler = sync.OnceFunc(func() {
	wrapSignalHandler(syscall.SIGFPE, divisionHandlerAddress(), &nextHandler)
})

// divisionHandlerAddress returns the address of the handler, which follows C's calling convention.
func divisionHandlerAddress() uintptr

// wrapSignalHandler puts wrapper in front of a signal's handler, whose address it first stores in *wrapped. The flags
// stay as they are, so the wrapper runs on the alternate signal stack if Go's handler did. It does nothing if the signal
// has no handler.
func wrapSignalHandler(signal syscall.Signal, wrapper uintptr, wrapped *uintptr) {
	// A build on another thread may have a driver's handler in place just now. The saved one is the process's own.
	defer keepSignalHandlers()()
	handlers.Lock()
	defer handlers.Unlock()
	action := &handlers.saved[signal]
	if action.handler <= ignoreSignal {
		return
	}
	*wrapped = action.handler
	action.handler = wrapper
	swapHandler(int(signal), action, nil)
}
