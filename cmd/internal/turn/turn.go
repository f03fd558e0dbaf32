// Package turn lets a command run the jobs of many files at once, while the user sees the same as if they ran in order.
package turn

import (
	"context"
	"errors"
	"io"
)

// ErrPostponed ends the wait of a job whose turn will not come.
var ErrPostponed = errors.New("postponed")

// A Turn is what a job waits for before it does anything that must happen in the files' order. Only the first call of Give
// or Postpone has an effect.
type Turn struct {
	Waiting context.Context // is done when the wait has ended
	endWait context.CancelCauseFunc
}

// New returns a Turn that has not come.
func New() Turn {
	waiting, endWait := context.WithCancelCause(context.Background())
	return Turn{waiting, endWait}
}

// Give says that every earlier job has ended.
func (t Turn) Give() { t.endWait(nil) }

// Postpone makes the job give up if it needs its turn.
func (t Turn) Postpone() { t.endWait(ErrPostponed) }

// Await returns nil when the turn has come, or else ErrPostponed.
func (t Turn) Await() error {
	<-t.Waiting.Done()
	if context.Cause(t.Waiting) == ErrPostponed {
		return ErrPostponed
	}
	return nil
}

// heldPerSlot is how much output a job may hold back for each of its slots.
const heldPerSlot = 1 << 20

// A Writer holds back what is written to it until its turn comes. A write that would take it past its limit waits for the
// turn.
type Writer struct {
	w     io.Writer
	turn  Turn
	limit int64
	held  []byte
	err   error // the first error
}

// Writer returns a Writer to w, for a job of a weight.
func (t Turn) Writer(w io.Writer, weight int64) *Writer {
	return &Writer{w: w, turn: t, limit: weight * heldPerSlot}
}

func (t *Writer) Write(p []byte) (n int, err error) {
	if t.turn.Waiting.Err() == nil && int64(len(t.held)+len(p)) <= t.limit {
		t.held = append(t.held, p...)
		return len(p), nil
	}
	if t.Flush() == nil {
		n, t.err = t.w.Write(p)
	}
	return n, t.err
}

// Flush waits for the turn and writes what is held. It returns the error of any write that has failed.
func (t *Writer) Flush() error {
	if t.err == nil {
		t.err = t.turn.Await()
	}
	if t.err == nil && len(t.held) > 0 {
		_, t.err = t.w.Write(t.held)
		t.held = nil
	}
	return t.err
}
