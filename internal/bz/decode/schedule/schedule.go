// Package schedule decides which range of a bzip2 input is decoded where, and when.
//
// A [Schedule] is a state machine. It has no lock, goroutine, clock or I/O: its methods are events or questions, and
// its owner carries out the answers. It does not look inside a result either, so a test can drive it through any order
// of events with results of its own.
//
// The input ahead of the chain is cut into tasks. A task is in one of three states:
//
//	running  A worker has claimed it.
//	done     It holds the worker's result, until the chain has passed it.
//	pending  It must be claimed again, because its worker stopped early, failed or was too slow, or its result was lost.
//
// Three rules make this safe. Workers always claim the first unclaimed range, so a gap is filled before new work is
// begun. The host and each device have a limit on the results that they hold, so memory is bounded however slow the
// consumer is. And the range that the consumer is waiting for, which is called urgent, may be claimed beyond that
// limit, so results further ahead can never stall it.
package schedule

import "iter"

// Input is what a Schedule needs to know about the bytes that have been read. Package input's Finder documents the
// methods. Their answers change only when the input grows.
type Input interface {
	Extent() (size int64, end error)
	ReadAhead() int64
	CompleteBefore(consumer, enough int64) int64
	FirstCandidate(from, before int64) (start, end int64, ok bool)
}

// Config is what does not change in a Schedule's life.
type Config struct {
	Input Input
	// Start is the bit at which the chain starts, and Output is the bytes of output before that.
	Start, Output int64
	// MaxOutput is the most output that is wanted, counted from the start of the file.
	MaxOutput int64
	// Threads is how many candidates the host may decode at once.
	Threads int
}

// A Schedule is the tasks of one pipeline. Its work goes to the host until UseDevices. It is not safe for concurrent
// use.
//
// A Result is whatever a worker makes of a task. Once a Schedule has accepted one, it gives it back exactly once, as
// discarded, so that the owner can free it. Only Advance, Redo and Stop discard. The slice that they return is valid
// until the next call of one of them.
type Schedule[Result any] struct {
	config Config
	tasks  taskList[Result]
	claims int64 // how many have been made

	position   int64 // the chain's, in bits
	outputLeft int64 // before MaxOutput
	begun      bool  // the consumer has asked for a block, so the input is known to be bzip2
	stopped    bool

	host    hostState
	devices deviceState
}

// A Claim is a worker's hold on a task.
type Claim struct {
	// From and To are the bits between which the candidates start.
	From, To int64

	id int64
}

// New returns a Schedule with no tasks.
func New[Result any](config Config) Schedule[Result] {
	s := Schedule[Result]{config: config}
	s.Advance(config.Start, config.Output)
	return s
}

// A Step is what the consumer should do to get the block at the chain's position.
type Step int

// The steps.
const (
	Take       Step = iota // the first task is done, and its result is all that is known of the block
	Read                   // wait for more input, since the block is not complete
	DecodeHere             // claim the block for the host, and decode it
	Wait                   // for a worker
	Fail                   // with the Schedule's Fault
)

// Next returns the consumer's next step, and for Take the result. The chain must stand at a block's magic number.
func (s *Schedule[Result]) Next() (step Step, result Result) {
	s.begun = true
	tasks := s.tasks.list
	switch {
	case len(tasks) > 0 && tasks[0].state == done:
		return Take, tasks[0].result
	case len(tasks) > 0 && tasks[0].state == running:
		return Wait, result
	case s.devices.fault != nil:
		return Fail, result
	case !s.claimable():
		return Read, result
	case s.hostHasRoom(true):
		return DecodeHere, result
	}
	return Wait, result
}

// Done yields the results of the tasks at the front of the list that are done, in order.
func (s *Schedule[Result]) Done() iter.Seq[Result] {
	return func(yield func(Result) bool) {
		for i := range s.tasks.list {
			if t := &s.tasks.list[i]; t.state != done || !yield(t.result) {
				return
			}
		}
	}
}

// Advance is the event that the chain has moved to `bit`, with `output` bytes of output before it. The tasks that it
// has passed are dropped, even if they are running.
func (s *Schedule[Result]) Advance(bit, output int64) (discarded []Result) {
	s.position, s.outputLeft = bit, s.config.MaxOutput-output
	s.tasks.dropBefore(bit)
	return s.tasks.takeDiscarded()
}

// Redo is the event that some results have turned out to be lost or wrong. Their tasks become pending.
func (s *Schedule[Result]) Redo(isBad func(Result) bool) (discarded []Result) {
	s.tasks.handBackAll(func(t *task[Result]) bool { return t.state == done && isBad(t.result) })
	return s.tasks.takeDiscarded()
}

// Stop is the event that the consumer has ended or was cancelled. All tasks are dropped, and nothing more can be claimed.
// Workers must still report the claims that they hold.
func (s *Schedule[Result]) Stop() (discarded []Result) {
	s.stopped = true
	s.tasks.replace(0, len(s.tasks.list))
	return s.tasks.takeDiscarded()
}

// Window returns how many bytes of input ahead of the chain would keep all workers busy.
func (s *Schedule[Result]) Window() int64 {
	const perThread = 1 << 20
	if s.OnHost() {
		return int64(s.config.Threads) * perThread
	}
	var window int64
	for i := range s.devices.list {
		window += s.devices.list[i].Window
	}
	return min(window, s.outputLeft)
}

// claimable reports whether there is unclaimed input whose candidates are complete.
func (s *Schedule[Result]) claimable() bool {
	from, _, _ := s.tasks.unclaimed()
	return s.begun && !s.stopped && s.devices.fault == nil && from < s.config.Input.CompleteBefore(s.position, from)
}

// newClaim returns a Claim for a range.
func (s *Schedule[Result]) newClaim(from, to int64) Claim {
	s.claims++
	return Claim{From: from, To: to, id: s.claims}
}
