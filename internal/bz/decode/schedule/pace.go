package schedule

import "time"

// A pace is how fast one of several devices has been. Blocks are delivered in order, so one slow device could hold up
// all the others. Two things prevent that. A device starts with small tasks, and gets larger ones only by finishing
// them. And if the consumer is waiting for a task that an idle device would have done twice over by now, the idle
// device takes it over.
type pace struct {
	claims   int   // that the device has not finished, whether or not their tasks are still wanted
	maxBytes int64 // of input, in its next task

	lastBytes int64 // of input, in its last whole task
	lastTime  time.Duration
}

// firstPace starts a device on a block or two, with a guess at the time of a batch.
var firstPace = pace{maxBytes: 256 << 10, lastBytes: 256 << 10, lastTime: 250 * time.Millisecond}

// paceStep is the factor by which a device's tasks grow or shrink.
const paceStep = 4

// finish notes the end of a claim of `bytes` of input, and whether the device delivered all of it.
func (p *pace) finish(bytes int64, took time.Duration, whole bool) {
	p.claims--
	p.lastTime = took
	if whole {
		p.lastBytes = max(bytes, firstPace.lastBytes)
		p.maxBytes = max(p.maxBytes, bytes*paceStep)
	}
}

// timeLimit returns twice the time that the device would probably take for `bytes` of input. While this device is idle,
// another device's task of that size is overdue after this time.
func (p *pace) timeLimit(bytes int64) time.Duration {
	return time.Duration(2 * float64(p.lastTime) * max(float64(bytes)/float64(p.lastBytes), 1))
}

// fastestIdle returns the device without claims that would finish `bytes` of input soonest, or nil. It may still be
// busy with other pipelines' batches, but that costs only time, since no batch waits for a consumer or a source.
func (d *deviceState) fastestIdle(bytes int64) (fastest *device) {
	for i := range d.list {
		if other := &d.list[i]; other.pace.claims == 0 && (fastest == nil || other.pace.timeLimit(bytes) < fastest.pace.timeLimit(bytes)) {
			fastest = other
		}
	}
	return fastest
}

// Tick is the event that time has passed while the consumer's step is Wait. If the task that it waits for is overdue, that
// becomes pending for an idle device. If it will be overdue later, Tick returns how long that is from now, and otherwise 0.
func (s *Schedule[Result]) Tick(now time.Time) (timeout time.Duration) {
	if len(s.devices.list) < 2 || len(s.tasks.list) == 0 {
		return 0
	}
	first := &s.tasks.list[0]
	if first.state != running || first.device == onHost {
		return 0
	}
	bytes := (first.to - first.from) / 8
	replacement := s.devices.fastestIdle(bytes)
	if replacement == nil {
		return 0
	}
	if left := replacement.pace.timeLimit(bytes) - now.Sub(first.started); left > 0 {
		return left
	}
	s.devices.list[first.device].pace.maxBytes = max(bytes/paceStep, firstPace.maxBytes)
	s.devices.replacement = replacement
	s.tasks.handBack(0)
	return 0
}
