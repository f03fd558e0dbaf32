package schedule

import (
	"math"
	"slices"
	"time"
)

type state uint8

const (
	pending state = iota // nobody is working on it, though somebody was
	running
	done
)

// onHost is the device number of a task that runs on the host.
const onHost = -1

// A task is a range of the input, and stands for the candidates that start in it.
type task[Result any] struct {
	from, to int64 // in bits
	state    state
	device   int // that runs it or did it, or onHost

	// size is what the task counts against the limit of the host or of its device. On a device it is bytes of output,
	// which are only an estimate while the task is running. On the host it is 1 for a decoded candidate.
	size int64

	claim   int64     // while it is running, the id of the worker's Claim
	started time.Time // of that Claim, if it is a device's
	result  Result    // once it is done
}

// A usage is the sum of the sizes of the tasks of the host, or of one device.
type usage struct{ running, done int64 }

// A taskList covers the input from the chain's position to the frontier, in order and without gaps. No work has been
// done on the input past the frontier. Every change goes through replace, which keeps the sums right.
type taskList[Result any] struct {
	list     []task[Result]
	frontier int64

	pending  int
	onHost   usage
	onDevice []usage

	discarded []Result // of the done tasks that have been removed, until takeDiscarded
}

// replace puts other tasks in the place of list[i:j].
func (l *taskList[Result]) replace(i, j int, with ...task[Result]) {
	for k := i; k < j; k++ {
		l.count(&l.list[k], -1)
		if l.list[k].state == done {
			l.discarded = append(l.discarded, l.list[k].result)
		}
	}
	for k := range with {
		l.count(&with[k], 1)
	}
	l.list = slices.Replace(l.list, i, j, with...)
}

// count adds a task to the sums if sign is 1, and takes it out of them if sign is -1.
func (l *taskList[Result]) count(t *task[Result], sign int) {
	if t.state == pending {
		l.pending += sign
		return
	}
	sums := &l.onHost
	if t.device != onHost {
		sums = &l.onDevice[t.device]
	}
	if t.state == running {
		sums.running += int64(sign) * t.size
	} else {
		sums.done += int64(sign) * t.size
	}
}

// takeDiscarded returns the results that have been removed. The slice is reused when the next one is.
func (l *taskList[Result]) takeDiscarded() []Result {
	results := l.discarded
	l.discarded = l.discarded[:0]
	return results
}

// unclaimed returns the first range that nobody has claimed, and its index in the list. That is a pending task, or else
// all that is past the frontier. If the index is 0 the range is urgent: the consumer cannot go on until it is done.
func (l *taskList[Result]) unclaimed() (from, to int64, index int) {
	if l.pending == 0 {
		return l.frontier, math.MaxInt64, len(l.list)
	}
	index = slices.IndexFunc(l.list, func(t task[Result]) bool { return t.state == pending })
	return l.list[index].from, l.list[index].to, index
}

// claim adds a task that covers the start of the unclaimed range.
func (l *taskList[Result]) claim(t task[Result]) {
	_, to, i := l.unclaimed()
	switch {
	case i == len(l.list):
		l.replace(i, i, t)
		l.frontier = t.to
	case t.to < to:
		l.replace(i, i+1, t, task[Result]{from: t.to, to: to, state: pending})
	default:
		l.replace(i, i+1, t)
	}
}

// find returns the index of the task that a Claim is running, or -1 if nobody wants its work any more.
func (l *taskList[Result]) find(c *Claim) int {
	for i := range l.list {
		if l.list[i].claim == c.id {
			return i
		}
	}
	return -1
}

// handBack makes task i pending, joins it with any pending neighbours, and returns the index of the joined task.
func (l *taskList[Result]) handBack(i int) int {
	j := i + 1
	if i > 0 && l.list[i-1].state == pending {
		i--
	}
	if j < len(l.list) && l.list[j].state == pending {
		j++
	}
	l.replace(i, j, task[Result]{from: l.list[i].from, to: l.list[j-1].to, state: pending})
	return i
}

// handBackAll hands back every task that matches.
func (l *taskList[Result]) handBackAll(matches func(*task[Result]) bool) {
	for i := 0; i < len(l.list); i++ {
		if l.list[i].state != pending && matches(&l.list[i]) {
			i = l.handBack(i)
		}
	}
}

// dropBefore makes the list start at a bit.
func (l *taskList[Result]) dropBefore(bit int64) {
	passed := 0
	for passed < len(l.list) && l.list[passed].to <= bit {
		passed++
	}
	if passed > 0 {
		l.replace(0, passed)
	}
	if len(l.list) > 0 {
		l.list[0].from = max(l.list[0].from, bit)
	}
	l.frontier = max(l.frontier, bit)
}
