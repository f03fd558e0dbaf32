// Package workers shares the host's threads between all the work in the process, whatever its kind.
//
// There are GOMAXPROCS threads, and code that computes for long holds one while it does. A [Team] spreads one call's
// loops over them. A [Crew] serves jobs that go on between their callers' calls, such as decoding ahead.
package workers

import (
	"runtime"
	"sync"
)

// taken holds an element for each thread that is in use.
var taken = sync.OnceValue(func() chan struct{} { return make(chan struct{}, runtime.GOMAXPROCS(0)) })

// Threads returns how many threads there are. The number is fixed at the first use of this package.
func Threads() int { return cap(taken()) }

// TakeThread waits for a free thread, which the caller holds until ReleaseThread. Meanwhile the caller must only
// compute: waiting for other work that needs a thread could deadlock.
func TakeThread() { taken() <- struct{}{} }

// ReleaseThread frees a thread that TakeThread gave.
func ReleaseThread() { <-taken() }
