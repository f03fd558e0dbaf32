// Package schedule decides where and when each part of a Writer's input is encoded.
//
// The input becomes a list of tasks, which the caller takes in order. On the host the caller cuts the blocks, and adds a
// task for each. A device makes its own cuts, so there the caller only says how much input it has kept, and a worker
// claims a span of it. The next span starts after that one's last whole block, so it can be claimed only when the device
// has reported the cut. That comes early in a batch, and the rest of the batch overlaps with the following ones.
//
// A [Schedule] is a state machine with no lock, goroutine, clock or I/O in it. Events go in, and decisions come out.
package schedule

import "slices"

// tasksPerThread lets each thread of the host go on to another block while an earlier one is still being encoded.
const tasksPerThread = 2

// A Position is a place in the input at which a block starts.
type Position struct {
	Offset   int64
	Overhang int
}

// A Task is a stretch of the input that is encoded in one place. W is the type of its text and its results.
type Task[W any] struct {
	From     Position // the overhang is known only on a device
	Size     int64    // on a device, first of the span, and from the cut on of its whole blocks
	Last     bool     // the stream ends with it
	OnDevice bool     // it is a span of the kept input, which beside a device the host may claim too

	Work W     // belongs to whoever has claimed the Task, and to the caller once it is done
	Err  error // why it failed, once it is done

	state state
	bits  int64 // of the blocks that have been placed
}

type state int

const (
	waiting state = iota // for a thread of the host
	cutting              // running on a device, which has not reported the cut yet
	running
	done
	dropped // no longer in the list, so its worker's reports are ignored
)

// A Schedule is the tasks of one Writer.
type Schedule[W any] struct {
	threads int
	sizing  sizing

	tasks     []*Task[W] // in order, with no gaps
	next      Position   // where the next task will start
	kept      int64      // on devices, the offset just past the input that has arrived
	takenBits int64      // of the stream's blocks that the caller has taken
	onHost    bool
	ending    bool // no more input will come in this stream
	failed    bool // a task has failed, so no further span is of any use
}

// New returns a Schedule that is on the host, where so many threads may work for it at once. A full block has blockText
// bytes of text.
func New[W any](threads int, blockText int64) Schedule[W] {
	return Schedule[W]{threads: threads, sizing: sizing{blockText: blockText, ratio: 1}, onHost: true}
}

// A Step is what the caller can do about the first task.
type Step int

// The steps.
const (
	Finished Step = iota // there is no task, and none will come without more input
	Wait                 // for a worker
	Encode               // claim the task with ClaimForCaller, and encode it
	Take                 // the task is done: call Pop, or if it has failed Rewind
)

// Next returns the caller's next step, and for Take the task.
func (s *Schedule[W]) Next() (Step, *Task[W]) {
	switch {
	case len(s.tasks) == 0 && !s.WantsDevice():
		return Finished, nil
	case len(s.tasks) == 0:
		return Wait, nil
	case s.tasks[0].state == done:
		return Take, s.tasks[0]
	case s.callerEncodes():
		return Encode, nil
	}
	return Wait, nil
}

// Pop removes the first task, which is done.
func (s *Schedule[W]) Pop() {
	s.takenBits += s.tasks[0].bits
	s.tasks = slices.Delete(s.tasks, 0, 1)
}

// Place is a worker's report that its task's next blocks take so many bits. It returns how many bits of the stream's blocks
// come before those. That is too few if an earlier task has not reported all of its own yet.
func (s *Schedule[W]) Place(t *Task[W], bits int64) (start int64) {
	start = s.takenBits + t.bits
	for _, earlier := range s.tasks[:max(slices.Index(s.tasks, t), 0)] {
		start += earlier.bits
	}
	t.bits += bits
	return start
}

// Done is a worker's report that a task has ended, with an error if it failed.
func (s *Schedule[W]) Done(t *Task[W], err error) {
	if t.state == dropped {
		return
	}
	t.state, t.Err = done, err
	s.failed = s.failed || err != nil
}

// EndStream says that the input so far is all of the stream. The caller then takes tasks until the step is Finished.
func (s *Schedule[W]) EndStream() { s.ending = true }

// BeginStream follows EndStream, once the step is Finished.
func (s *Schedule[W]) BeginStream() { s.ending, s.next.Overhang, s.takenBits = false, 0, 0 }

// Rewind drops all tasks and goes back to the host. It returns the position from which the caller must cut blocks again.
func (s *Schedule[W]) Rewind() Position {
	s.next = s.start()
	for _, t := range s.tasks {
		t.state = dropped
	}
	s.tasks, s.onHost, s.failed = nil, true, false
	return s.next
}

// start returns where the input begins that the caller has not taken yet.
func (s *Schedule[W]) start() Position {
	if len(s.tasks) > 0 {
		return s.tasks[0].From
	}
	return s.next
}
