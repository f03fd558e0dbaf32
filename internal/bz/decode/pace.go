package decode

import (
	"slices"
	"time"
)

// A pace is how fast one of several devices has been for a pipeline. Blocks are delivered in order, so a slow device
// must not be given much, and must lose what it has when the consumer gets there and a faster one is idle.
type pace struct {
	batches int   // tasks of this pipeline that the device is at work on, wanted or not
	most    int64 // compressed bytes in its next task

	bytes int64 // of its last task
	took  time.Duration
}

// firstPace starts a device on a block or two, and lets it take over from another after a guess at a batch's time.
var firstPace = pace{most: 256 << 10, bytes: 256 << 10, took: 250 * time.Millisecond}

const paceStep = 4

// finished notes the end of a task. One that was delivered whole earns the device a larger one.
func (p *pace) finished(bytes int64, took time.Duration, whole bool) {
	p.batches, p.took = p.batches-1, took
	if whole {
		p.bytes, p.most = max(bytes, firstPace.bytes), max(p.most, bytes*paceStep)
	}
}

// patience returns how long another device may take over so many bytes before this one had better do them.
func (p *pace) patience(bytes int64) time.Duration {
	return time.Duration(2 * float64(p.took) * max(float64(bytes)/float64(p.bytes), 1))
}

// relieve hands the head task back if it is overdue. If it will be later, the consumer is woken then.
//
// A device counts as idle if it has no task of this pipeline's, so the rescuer may first have to finish other callers'
// batches. That costs only time, since no batch waits for a consumer or a source.
func (p *Pipeline) relieve() {
	t := p.tasks.head()
	if len(p.route.shares) < 2 || t == nil || t.state != running || t.share == nil {
		return
	}
	bytes := (t.to - t.from) / 8
	idle := slices.DeleteFunc(slices.Clone(p.route.shares), func(s *share) bool { return s.pace.batches > 0 })
	if len(idle) == 0 {
		return
	}
	best := slices.MinFunc(idle, func(a, b *share) int { return int(a.pace.patience(bytes) - b.pace.patience(bytes)) })
	if left := best.pace.patience(bytes) - time.Since(t.started); left > 0 {
		if p.route.alarm == nil {
			p.route.alarm = time.AfterFunc(left, p.wake)
		}
		p.route.alarm.Reset(left)
		return
	}
	t.share.pace.most = max(bytes/paceStep, firstPace.most)
	// The slow device still knows t, so another task takes its place.
	again := &task{pipeline: p, from: t.from, to: t.to, state: dropped}
	p.tasks.list[0], p.route.rescuer = again, best
	t.free()
	p.tasks.handBack(again)
	p.offerWork()
}
