package bzcmd

import (
	"context"
	"errors"
	"io"

	"golang.org/x/sync/semaphore"
)

// errPostponed ends a job that was waiting for its turn when the disk became full. The job will be run again.
var errPostponed = errors.New("postponed")

// A turn is what a job waits for before it does anything that must happen in the files' order. The wait ends when
// every earlier job has ended, or when the schedule postpones the job.
type turn struct {
	waiting context.Context // is done when the wait has ended
	endWait context.CancelCauseFunc
}

func newTurn() turn {
	waiting, endWait := context.WithCancelCause(context.Background())
	return turn{waiting, endWait}
}

// Only the first call of give or postpone has an effect.
func (t turn) give()     { t.endWait(nil) }
func (t turn) postpone() { t.endWait(errPostponed) }

// await returns nil when the turn has come, or else errPostponed.
func (t turn) await() error {
	<-t.waiting.Done()
	if context.Cause(t.waiting) == errPostponed {
		return errPostponed
	}
	return nil
}

// A reservation is one job's part of a pool of memory.
type reservation struct {
	pool  *semaphore.Weighted
	bytes int64
}

// growTo waits until the job may hold so many bytes. A job whose turn has come needs nothing from the pool, so it never
// waits for the later jobs, which may be waiting for it.
func (r *reservation) growTo(bytes int64, t turn) error {
	if bytes <= r.bytes {
		return nil
	}
	if r.pool.Acquire(t.waiting, bytes-r.bytes) != nil {
		return t.await()
	}
	r.bytes = bytes
	return nil
}

func (r *reservation) release() { r.pool.Release(r.bytes) }

// A turnWriter holds back what is written to it until its turn comes. A write that would take it past its limit waits
// for the turn.
type turnWriter struct {
	w     io.Writer
	turn  turn
	limit int64
	held  []byte
	err   error // the first error
}

func (t *turnWriter) Write(p []byte) (n int, err error) {
	if t.turn.waiting.Err() == nil && int64(len(t.held)+len(p)) <= t.limit {
		t.held = append(t.held, p...)
		return len(p), nil
	}
	if t.Flush() == nil {
		n, t.err = t.w.Write(p)
	}
	return n, t.err
}

// Flush waits for the turn and writes what is held. It returns the error of any write that has failed.
func (t *turnWriter) Flush() error {
	if t.err == nil {
		t.err = t.turn.await()
	}
	if t.err == nil && len(t.held) > 0 {
		_, t.err = t.w.Write(t.held)
		t.held = nil
	}
	return t.err
}
