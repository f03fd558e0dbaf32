// Package caller is the one place where the library calls the readers and writers that its caller gave it.
//
// That code is not ours, and may do anything: return a count that is out of range, return an error that looks like one
// of ours, panic, call runtime.Goexit, or never return. Often it runs on one of our goroutines, where a panic would
// end the process. So every way in which a read can fail becomes an [*Error], which travels through the library like
// any other error but matches none. The public function that the caller is waiting in then passes it to [Surface].
package caller

import (
	"errors"
	"fmt"
	"io"
	"runtime"
	"runtime/debug"
)

// An Error is a failure of the caller's code. It has no Unwrap on purpose: a source may return io.ErrUnexpectedEOF, or
// the damage of another bzip2 file, and that must not be taken for damage of the file that we are decoding.
type Error struct {
	returned   error // the code returned this error,
	panicValue any   // or panicked with this value, or with neither it called runtime.Goexit
}

func (e *Error) Error() string {
	switch {
	case e.returned != nil:
		return e.returned.Error()
	case e.panicValue != nil:
		return fmt.Sprint("the caller's code panicked: ", e.panicValue)
	}
	return "the caller's code called runtime.Goexit"
}

// Surface makes a failure of the caller's code happen on the current goroutine, as if the code had run there. It
// returns the code's own error, panics with the same value, or calls runtime.Goexit. Any other error passes through.
func Surface(err error) error {
	failure, ok := err.(*Error)
	switch {
	case !ok:
		return err
	case failure.panicValue != nil:
		panic(failure.panicValue)
	case failure.returned == nil:
		runtime.Goexit()
	}
	return failure.returned
}

// Returned reports whether err says that the caller's code returned an error that matches target.
func Returned(err, target error) bool {
	failure, ok := err.(*Error)
	return ok && errors.Is(failure.returned, target)
}

// wrap marks an error as the caller's. Only a bare io.EOF is the source's end, as package io says.
func wrap(err error) error {
	if _, marked := err.(*Error); marked || err == nil || err == io.EOF {
		return err
	}
	return &Error{returned: err}
}

// catchPanic must be deferred. It turns a panic into *err.
func catchPanic(err *error) {
	switch value := recover().(type) {
	case nil:
	case runtime.Error:
		*err = &Error{panicValue: &tracedError{value, debug.Stack()}}
	default:
		*err = &Error{panicValue: value}
	}
}

// A tracedError is a runtime.Error, such as a nil dereference, with the stack on which it happened. Without that stack
// the second panic would not show where the bug is.
type tracedError struct {
	cause runtime.Error
	stack []byte
}

func (e *tracedError) Error() string {
	return fmt.Sprintf("%v\n\nfirst raised in %s", e.cause, e.stack)
}
func (e *tracedError) Unwrap() error { return e.cause }
func (e *tracedError) RuntimeError() {}
