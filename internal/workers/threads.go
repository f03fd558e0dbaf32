// Package workers shares the host's threads between all the work in the process, whatever its kind.
//
// There are GOMAXPROCS threads, and code that computes for long holds one while it does. A [Team] spreads one call's
// loops over them. A [Crew] serves jobs that go on between their callers' calls, such as decoding ahead.
package workers

import (
	"math"
	"runtime"
	"sync"
)

// free holds an element for each thread that is not in use. Its elements take no memory. It is not made at the first
// use, since a channel that is made in a testing/synctest bubble is fatal outside it.
var free = make(chan struct{}, math.MaxInt32)

var threads = sync.OnceValue(func() int {
	count := runtime.GOMAXPROCS(0)
	for range count {
		free <- struct{}{}
	}
	return count
})

// Threads returns how many threads there are. The number is fixed at the first use of this package.
func Threads() int { return threads() }

// TakeThread waits for a free thread, which the caller holds until ReleaseThread. Meanwhile the caller must only
// compute: waiting for other work that needs a thread could deadlock.
func TakeThread() {
	threads()
	<-free
}

// ReleaseThread frees a thread that TakeThread gave.
func ReleaseThread() { free <- struct{}{} }
