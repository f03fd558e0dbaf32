package encode

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/blocksort/blocksort/internal/bz/encode/device"
	"github.com/blocksort/blocksort/internal/bz/encode/schedule"
	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/place"
	"github.com/blocksort/blocksort/internal/workers"
)

// A deviceCrew is the workers of one engine. Each runs one batch at a time, made of tasks from any number of Pipelines.
type deviceCrew struct {
	*workers.Crew[*dispatcher]
	engines
	plan atomic.Pointer[device.Plan] // the encoder's latest
}

var deviceCrews sync.Map // from engines to *deviceCrew

func crewsOf(devices []*gpu.Device, config *Config) []*deviceCrew {
	crews := make([]*deviceCrew, len(devices))
	for i, d := range devices {
		c := &deviceCrew{engines: enginesFor(d, config)}
		c.Crew = workers.NewCrew(func() int { return c.plan.Load().Workers }, func(*workers.Crew[*dispatcher]) { c.runBatch() })
		found, _ := deviceCrews.LoadOrStore(c.engines, c)
		crews[i] = found.(*deviceCrew)
		d.ForgetCeiling()
		crews[i].replan()
	}
	return crews
}

// replan asks the engine how much fits, which changes with the budget and with the caller's own buffers.
func (c *deviceCrew) replan() *device.Plan {
	plan := c.encoder.Plan()
	c.plan.Store(&plan)
	return &plan
}

// limitsOf returns the limits for a Pipeline that may keep so many bytes. Any of the crews must be able to take any span.
func limitsOf(crews []*deviceCrew, memory int64) schedule.Limits {
	limits := schedule.Limits{BatchText: math.MaxInt32, BatchInput: math.MaxInt32, Memory: memory}
	for _, c := range crews {
		plan := c.plan.Load()
		limits.BatchText = min(limits.BatchText, plan.Input)
		limits.BatchInput = min(limits.BatchInput, plan.MaxInput)
		limits.Workers += plan.Workers
	}
	return limits
}

// runBatch fills a batch from the Pipelines that are waiting, and encodes it.
func (c *deviceCrew) runBatch() {
	d := c.encoder.Device()
	refusals := d.Refusals()
	tasks := c.fillBatch()
	if len(tasks) == 0 {
		return
	}
	measured := workload.Load().MeasureGPU(d)
	fault := c.encode(tasks)
	if errors.Is(fault, gpu.ErrNoMemory) && d.Refusals() > refusals {
		// The spans were sized for memory that the device has turned out not to have.
		measured(0)
		for _, t := range tasks {
			t.handBack()
		}
		return
	}
	for _, t := range tasks {
		t.noteResult(fault)
	}
	checkBatch(c.checker, tasks)
	measured(c.textWorthMeasuring(tasks))
	for _, t := range tasks {
		t.dispatcher.finish(t.task, d.Fault(t.fault))
	}
}

func (c *deviceCrew) encode(tasks []*deviceTask) error {
	if err := passKnownAnswer(c.encoder); err != nil {
		return err
	}
	spans := make([]*device.Span, len(tasks))
	for i, t := range tasks {
		t.span.Place = t.place
		spans[i] = &t.span
	}
	// A batch serves many callers, so the end of one caller's context must not stop it.
	return c.encoder.Encode(context.Background(), spans, func() {
		for _, t := range tasks {
			t.reportCut()
		}
	})
}

// textWorthMeasuring returns how many bytes of text a batch has encoded, or 0 if it was mostly empty.
func (c *deviceCrew) textWorthMeasuring(tasks []*deviceTask) (text int64) {
	for _, t := range tasks {
		if t.fault == nil {
			text += t.span.TextLength
		}
	}
	if text < c.plan.Load().Input/place.LeastMeasuredPart {
		return 0
	}
	return text
}

func (c *deviceCrew) fillBatch() (tasks []*deviceTask) {
	plan := c.replan()
	// The first span may be long, if its Pipeline expects many byte runs. The others only fill up an ordinary batch.
	for room, used := plan.MaxInput, int64(0); room > 0 && len(tasks) < plan.Spans; {
		d, ok := c.Next()
		if !ok {
			break
		}
		t := c.claim(d, room)
		if t == nil {
			break
		}
		tasks = append(tasks, t)
		used += t.size
		room = plan.Input - used
	}
	return tasks
}

// claim takes a span of at most `room` bytes from a Pipeline, or returns nil.
func (c *deviceCrew) claim(d *dispatcher, room int64) (claimed *deviceTask) {
	d.update(func() {
		if d.ctx.Err() != nil || !slices.Contains(d.crews, c) {
			return
		}
		t := d.schedule.ClaimForDevice(room)
		if t == nil {
			return
		}
		r := newResult(t.Size, c.encoder.Device())
		t.Work.result = r
		claimed = &deviceTask{dispatcher: d, task: t, size: t.Size, span: device.Span{
			Input: d.startReading(t), Level: d.level, Overhang: t.From.Overhang, Last: t.Last,
			Blocks: r.blocks, Output: r.data,
		}}
	})
	return claimed
}
