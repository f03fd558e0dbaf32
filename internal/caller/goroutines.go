package caller

import (
	"context"
	"sync"
)

// Go runs work, which calls the caller's code, on a new goroutine. If that code ends the goroutine with
// runtime.Goexit, so that work never returns, Go calls exited there with an [*Error] that says so.
func Go(work func(), exited func(error)) {
	go func() {
		returned := false
		defer func() {
			if !returned {
				exited(&Error{})
			}
		}()
		work()
		returned = true
	}()
}

// Each runs work for each number below count, all at once, and returns their errors in order.
func Each(count int, work func(i int) error) []error {
	errs := make([]error, count)
	var running sync.WaitGroup
	running.Add(count)
	for i := range count {
		finish := func(err error) {
			errs[i] = err
			running.Done()
		}
		Go(func() { finish(work(i)) }, finish)
	}
	running.Wait()
	return errs
}

// A Pending is work that cannot be interrupted, on a goroutine of its own.
type Pending[T any] struct {
	done  chan struct{}
	value T
	err   error
}

// Start runs work on a new goroutine.
func Start[T any](work func() (T, error)) *Pending[T] {
	p := &Pending[T]{done: make(chan struct{})}
	finish := func(value T, err error) {
		p.value, p.err = value, err
		close(p.done)
	}
	var none T
	Go(func() { finish(work()) }, func(err error) { finish(none, err) })
	return p
}

// Wait returns the work's result. If ctx ends first, it returns the context's error, and leaves the work to end by itself.
func (p *Pending[T]) Wait(ctx context.Context) (T, error) {
	select {
	case <-p.done:
		return p.value, p.err
	case <-ctx.Done():
		var none T
		return none, ctx.Err()
	}
}

// Await is Start and then Wait.
func Await[T any](ctx context.Context, work func() (T, error)) (T, error) {
	return Start(work).Wait(ctx)
}

// Call runs a function of the caller's on a new goroutine, and waits for it. Its error comes back unchanged, and a panic
// or runtime.Goexit comes back as an [*Error]. It is for goroutines of ours that must survive the call.
func Call(function func() error) error {
	return Each(1, func(int) (err error) {
		defer catchPanic(&err)
		return function()
	})[0]
}
