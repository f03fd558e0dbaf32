package atomicfile

import (
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"
)

// watchSignals arranges that a signal which ends the process first removes the uncommitted files.
var watchSignals = sync.OnceFunc(func() {
	caught := make(chan os.Signal, 1)
	for _, s := range []os.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM} {
		if !signal.Ignored(s) { // a signal that is ignored, as under nohup, stays ignored
			signal.Notify(caught, s)
		}
	}
	go func() { dieBy(<-caught) }()
})

// Abandon removes every uncommitted file, in a process that is about to end. From then on Create, Commit and Discard
// never return. So a goroutine whose file was removed under it blocks before it can report that as an error.
func Abandon() {
	mu.Lock()
	for f := range uncommitted {
		f.remove()
	}
}

// dieBy removes the uncommitted files, and ends the process by the signal itself. A shell leaves a loop only if the
// command in it died of the signal.
func dieBy(s os.Signal) {
	Abandon()
	signal.Reset(s)
	if self, err := os.FindProcess(os.Getpid()); err == nil && self.Signal(s) == nil {
		time.Sleep(time.Second) // the signal arrives asynchronously
	}
	os.Exit(1) // Windows has no signals to send, and a container's first process does not die of them
}
