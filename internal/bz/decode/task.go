package decode

import (
	"math"
	"slices"
	"time"

	"github.com/blocksort/blocksort/internal/bz/decode/device"
	"github.com/blocksort/blocksort/internal/bz/decode/host"
)

type taskState int

const (
	pending taskState = iota // handed back, or to be done again
	running
	done
	dropped
)

// A task is the candidates that start in a range of bits.
type task struct {
	pipeline *Pipeline
	from, to int64
	state    taskState
	hostWork
	deviceWork
}

// On the host a task has one candidate at most.
type hostWork struct {
	start, end int64         // its first bit, and the byte before which it should end
	decoded    *host.Decoded // nil unless it is good
}

func (w *hostWork) hasCandidate() bool { return w.end > 0 }

type deviceWork struct {
	share    *share
	started  time.Time
	blocks   []device.Result // those that the chain has not passed
	output   *device.Output
	size     int64 // of the output: a guess while the task is running
	download *download
}

// A taskList tiles the input from the chain's place to the frontier.
type taskList struct {
	list     []*task
	frontier int64
	spare    []*task // passed host tasks, which no worker knows any more

	pending, running int
	onHost           int // running or done
}

func (l *taskList) head() *task {
	if len(l.list) == 0 {
		return nil
	}
	return l.list[0]
}

// unclaimed returns the first range that nobody is working on, and whether the consumer needs it next.
func (l *taskList) unclaimed() (from, to int64, urgent bool) {
	if l.pending == 0 {
		return l.frontier, math.MaxInt64, len(l.list) == 0
	}
	i := l.firstPending()
	return l.list[i].from, l.list[i].to, i == 0
}

func (l *taskList) firstPending() int {
	return slices.IndexFunc(l.list, func(t *task) bool { return t.state == pending })
}

func (l *taskList) reuse() *task {
	if len(l.spare) == 0 {
		return new(task)
	}
	t := l.spare[len(l.spare)-1]
	l.spare = l.spare[:len(l.spare)-1]
	return t
}

// claim makes a running task of the unclaimed range, up to a bit.
func (p *Pipeline) claim(to int64) *task {
	l := &p.tasks
	l.running++
	t := l.reuse()
	*t = task{pipeline: p, from: l.frontier, to: to, state: running}
	if l.pending == 0 {
		l.list, l.frontier = append(l.list, t), to
		return t
	}
	i := l.firstPending()
	rest := l.list[i]
	if t.from, rest.from = rest.from, to; rest.from < rest.to {
		l.list = slices.Insert(l.list, i, t)
	} else {
		l.list[i] = t
		l.pending--
	}
	return t
}

// handBack makes a task pending again, as one with its pending neighbours.
func (l *taskList) handBack(t *task) {
	t.free()
	t.state = pending
	l.pending++
	i := slices.Index(l.list, t)
	for _, right := range []int{i + 1, i} {
		if right > 0 && right < len(l.list) && l.list[right-1].state == pending && l.list[right].state == pending {
			l.list[right-1].to = l.list[right].to
			l.list = slices.Delete(l.list, right, right+1)
			l.pending--
		}
	}
}

// free gives up the task's results, and takes it out of all counts.
func (t *task) free() {
	l := &t.pipeline.tasks
	switch t.state {
	case pending:
		l.pending--
	case running:
		l.running--
	case done, dropped:
	}
	if t.share != nil {
		t.freeOutput()
	}
	if t.hasCandidate() {
		l.onHost--
	}
	if t.decoded != nil {
		blockPool.Put(t.decoded)
	}
	t.state, t.hostWork, t.deviceWork = dropped, hostWork{}, deviceWork{}
}

// dropPassed drops the tasks and the input that the chain has passed. A running task stays, since it reads the input.
func (p *Pipeline) dropPassed() {
	l, bit := &p.tasks, p.stats.Bit
	for t := l.head(); t != nil && t.to <= bit && t.state != running; t = l.head() {
		if t.hasCandidate() {
			l.spare = append(l.spare, t)
		}
		t.free()
		l.list = slices.Delete(l.list, 0, 1)
	}
	l.frontier = max(l.frontier, bit)
	if t := l.head(); t != nil && t.state == pending {
		t.from = max(t.from, bit)
	} else if t != nil && t.state == running {
		bit = min(bit, t.from)
	}
	p.input.dropBefore(bit / 8)
	p.space.Signal()
}

func (p *Pipeline) dropTasks() {
	for _, t := range p.tasks.list {
		t.free()
	}
	p.tasks.list = nil
}

// redo hands back the done tasks that share an output, or with nil all that a device did.
func (p *Pipeline) redo(output *device.Output) {
	for _, t := range slices.Clone(p.tasks.list) {
		if t.state == done && t.share != nil && (output == nil || t.output == output) {
			p.tasks.handBack(t)
		}
	}
}
