//go:build amd64 || arm64

package cl

import (
	"sync"
	"syscall"
	"unsafe"
)

// sigaction is Linux's struct sigaction, as the system call takes it.
type sigaction struct{ handler, flags, restorer, mask uintptr }

const (
	lastStandardSignal = 31
	ignoreSignal       = 1 // SIG_IGN; SIG_DFL is 0
)

var handlers struct {
	sync.Mutex
	guards int                               // calls of keepSignalHandlers whose restore has not run yet
	saved  [lastStandardSignal + 1]sigaction // as they were before the first of those calls
}

// keepSignalHandlers saves the process's signal handlers, and returns a function that puts back those that a driver
// has replaced in the meantime. PoCL's LLVM installs handlers of its own, under which a nil dereference that Go would
// have recovered from kills the process.
func keepSignalHandlers() (restore func()) {
	handlers.Lock()
	defer handlers.Unlock()
	handlers.guards++
	if handlers.guards == 1 {
		for signal := 1; signal <= lastStandardSignal; signal++ {
			swapHandler(signal, nil, &handlers.saved[signal])
		}
	}
	return restoreSignalHandlers
}

func restoreSignalHandlers() {
	handlers.Lock()
	defer handlers.Unlock()
	handlers.guards--
	goHandler := handlers.saved[syscall.SIGSEGV].handler
	for signal := 1; signal <= lastStandardSignal; signal++ {
		var now sigaction
		swapHandler(signal, nil, &now)
		// A change to SIG_DFL, SIG_IGN or Go's handler was made by the program itself, through os/signal, and must stay.
		if now.handler > ignoreSignal && now.handler != goHandler {
			swapHandler(signal, &handlers.saved[signal], nil)
		}
	}
}

// swapHandler stores a signal's action in *old, and sets it to *next. Either pointer may be nil.
func swapHandler(signal int, next, old *sigaction) {
	_, _, _ = syscall.RawSyscall6(syscall.SYS_RT_SIGACTION, uintptr(signal),
		uintptr(unsafe.Pointer(next)), uintptr(unsafe.Pointer(old)), unsafe.Sizeof(sigaction{}.mask), 0, 0)
}
