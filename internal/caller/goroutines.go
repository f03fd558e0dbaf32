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

// Await runs work that cannot be interrupted on a new goroutine, and waits for it. If ctx ends first, it returns the
// context's error, and leaves the work to end by itself.
func Await[T any](ctx context.Context, work func() (T, error)) (T, error) {
	type outcome struct {
		value T
		err   error
	}
	done := make(chan outcome, 1)
	Go(func() {
		value, err := work()
		done <- outcome{value, err}
	}, func(err error) { done <- outcome{err: err} })

	select {
	case result := <-done:
		return result.value, result.err
	case <-ctx.Done():
		var none T
		return none, ctx.Err()
	}
}

// Call runs a function of the caller's on a new goroutine, and waits for it. Its error comes back unchanged, and a panic
// or runtime.Goexit comes back as an [*Error]. It is for goroutines of ours that must survive the call.
func Call(function func() error) error {
	return Each(1, func(int) (err error) {
		defer catchPanic(&err)
		return function()
	})[0]
}
