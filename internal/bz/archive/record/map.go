package record

import (
	"context"
	"io"
	"sync"
	"sync/atomic"

	"github.com/blocksort/blocksort/internal/bz/decode/chain"
	"github.com/blocksort/blocksort/internal/caller"
)

// Results are delivered in order, so the workers can run ahead of the oldest task by only so many tasks and bytes each.
// Sixteen workers then hold about a quarter of a device's pinned staging buffers.
const (
	tasksPerWorker = 4
	bytesPerWorker = 8 << 20
)

// maxWorkers bounds the queue's size. A Job that asks for more gets these.
const maxWorkers = 1 << 16

// A Source yields consecutive views of the output.
type Source interface {
	// Take returns the next view, which is not empty. Any error is the end. After io.EOF and chain.ErrTrailingData the
	// output was whole.
	Take() (View, error)
	// Starved reports whether Take would wait for input that may be long in coming.
	Starved() bool
}

// A Job is a function to run over the chunks of a source.
type Job[T any] struct {
	Context   context.Context
	Source    Source
	Delimiter string // not empty
	MaxSize   int    // of a record; no view is longer
	Workers   int    // at least 1
	Work      func(Chunk) (T, error)
}

// A task is the chunks that end in one view. One worker runs them all, since most tasks have a chunk of a single record.
type task[T any] struct {
	chunks  []Chunk
	release func() // of the view

	done    chan struct{} // closed once the fields below are set
	results []T           // of the chunks before any that failed
	err     error
}

func (t *task[T]) size() (size int64) {
	for _, chunk := range t.chunks {
		size += int64(len(chunk.Data))
	}
	return size
}

func (t *task[T]) isDone() bool {
	select {
	case <-t.done:
		return true
	default:
		return false
	}
}

// A run is a Job in progress. The workers use only Job, unclaimed and stopping. The rest is the consumer's, which takes
// turns at making tasks and at delivering their results.
type run[T any] struct {
	Job[T]
	unclaimed chan *task[T] // its capacity is the most tasks that may be pending
	stopping  atomic.Bool

	cutter       cutter
	pending      []*task[T] // not yet delivered, in order
	pendingBytes int64
	started      int // how many workers
	workers      sync.WaitGroup
}

// Run passes each chunk and its result to yield, in order and on the caller's goroutine, until yield returns false. A
// chunk's bytes are valid until yield has returned. An error comes after the results of all chunks before it, and a panic
// in Work is a *caller.Error. No call of Work outlasts Run.
func (j Job[T]) Run(yield func(Chunk, T) bool) error {
	j.Workers = min(j.Workers, maxWorkers)
	r := &run[T]{
		Job:       j,
		unclaimed: make(chan *task[T], tasksPerWorker*j.Workers),
		cutter:    cutter{delimiter: []byte(j.Delimiter), maxSize: j.MaxSize},
	}
	defer r.stop()
	var end error // of the source
	for end == nil || len(r.pending) > 0 {
		if end == nil && r.shouldTake() {
			end = r.takeView()
		} else if more, err := r.deliverOldest(yield); !more {
			return err
		}
	}
	if end == io.EOF {
		return nil
	}
	return end
}

// shouldTake reports whether to take another view, and not to deliver the oldest task first.
func (r *run[T]) shouldTake() bool {
	if len(r.pending) == 0 {
		return true
	}
	hasRoom := len(r.pending) < cap(r.unclaimed) && r.pendingBytes < bytesPerWorker*int64(r.Workers)
	return hasRoom && !r.pending[0].isDone() && !r.Source.Starved()
}

// takeView makes a task of the records that end in the next view. Any error is the source's end.
func (r *run[T]) takeView() error {
	view, end := r.Source.Take()
	switch end {
	case nil:
		chunks, err := r.cutter.cut(view)
		r.submit(chunks, view.Release)
		return err
	case io.EOF, chain.ErrTrailingData:
		chunks, err := r.cutter.finish()
		if err != nil {
			return err
		}
		r.submit(chunks, func() {})
	}
	return end
}

func (r *run[T]) submit(chunks []Chunk, release func()) {
	if len(chunks) == 0 {
		release()
		return
	}
	t := &task[T]{chunks: chunks, release: release, done: make(chan struct{})}
	r.pending = append(r.pending, t)
	r.pendingBytes += t.size()
	r.unclaimed <- t
	if r.started < r.Workers {
		r.started++
		r.workers.Go(r.serve)
	}
}

// deliverOldest waits for the oldest task, yields its results, and returns whether the run goes on.
func (r *run[T]) deliverOldest(yield func(Chunk, T) bool) (more bool, err error) {
	t := r.pending[0]
	select {
	case <-t.done:
	case <-r.Context.Done():
	}
	if err := r.Context.Err(); err != nil {
		return false, err
	}
	for i, result := range t.results {
		if !yield(t.chunks[i], result) {
			return false, nil
		}
	}
	t.release()
	r.pendingBytes -= t.size()
	r.pending[0], r.pending = nil, r.pending[1:]
	return t.err == nil, t.err
}

// serve is the life of a worker. It finishes every task that it claims. Tasks are claimed in order, so when one fails,
// all those before it are still finished.
func (r *run[T]) serve() {
	for !r.stopping.Load() {
		t, ok := <-r.unclaimed
		if !ok {
			return
		}
		if t.err = caller.Call(func() error { return r.workOn(t) }); t.err != nil {
			r.stopping.Store(true)
		}
		close(t.done)
	}
}

func (r *run[T]) workOn(t *task[T]) error {
	for _, chunk := range t.chunks {
		result, err := r.Work(chunk)
		if err != nil {
			return err
		}
		t.results = append(t.results, result)
	}
	return nil
}

// stop waits for the tasks that are running, and releases every view.
func (r *run[T]) stop() {
	r.stopping.Store(true)
	close(r.unclaimed)
	r.workers.Wait()
	for _, t := range r.pending {
		t.release()
	}
}
