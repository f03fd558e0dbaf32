package external

import (
	"bufio"
	"io"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/blocksort/blocksort/cmd/internal/filesort/item"
)

// A task makes one part of the output. It need not check its writes, since w keeps their error.
type task func(w *bufio.Writer) error

func gathering(sorted item.Sorted, start, end int) task {
	return func(w *bufio.Writer) error {
		sorted.Gather(w, start, end)
		return nil
	}
}

// relay runs tasks on several workers at once, and writes their output in the order in which they were claimed. One worker
// at a time calls claim with its own number, and a nil task is the end.
//
// A worker collects its task's output in a buffer, and writes that once the task before has finished. If the buffer fills
// up sooner, the task stops until then.
func relay(out io.Writer, workers, bufferSize int, claim func(worker int) (task, error)) error {
	r := &relayState{out: out, claim: claim, latest: make(chan struct{})}
	close(r.latest)
	var running sync.WaitGroup
	for worker := range workers {
		running.Go(func() { r.work(worker, bufferSize) })
	}
	running.Wait()
	return r.err()
}

type relayState struct {
	out     io.Writer
	failure atomic.Pointer[error] // the first

	claiming sync.Mutex
	claim    func(worker int) (task, error)
	latest   chan struct{} // closed when the task that was claimed last has finished
}

func (r *relayState) err() error {
	if err := r.failure.Load(); err != nil {
		return *err
	}
	return nil
}

func (r *relayState) fail(err error) {
	if err != nil {
		r.failure.CompareAndSwap(nil, &err)
	}
}

func (r *relayState) work(worker, bufferSize int) {
	w := bufio.NewWriterSize(nil, bufferSize)
	for {
		run, turn, finished := r.next(worker)
		if run == nil {
			return
		}
		w.Reset(turnWriter{r, turn})
		r.fail(run(w))
		r.fail(w.Flush())
		<-turn
		close(finished)
		// The writes are the limit on many cores. So the next worker gets this thread, and does not wait for another to wake up.
		runtime.Gosched()
	}
}

// next claims a task. turn is closed when the one before has finished.
func (r *relayState) next(worker int) (run task, turn, finished chan struct{}) {
	r.claiming.Lock()
	defer r.claiming.Unlock()
	if r.err() != nil {
		return nil, nil, nil
	}
	run, err := r.claim(worker)
	if run == nil || err != nil {
		r.fail(err)
		return nil, nil, nil
	}
	turn, r.latest = r.latest, make(chan struct{})
	return run, turn, r.latest
}

// A turnWriter waits for its turn before it writes.
type turnWriter struct {
	*relayState
	turn <-chan struct{}
}

func (w turnWriter) Write(p []byte) (int, error) {
	<-w.turn
	if err := w.err(); err != nil {
		return 0, err
	}
	return w.out.Write(p)
}
