package encode

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	decoding "github.com/blocksort/blocksort/internal/bz/decode/device"
	"github.com/blocksort/blocksort/internal/bz/encode/device"
	"github.com/blocksort/blocksort/internal/bz/encode/schedule"
	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/place"
	"github.com/blocksort/blocksort/internal/workers"
)

// engines are what one Pipeline uses of a device.
type engines struct {
	encoder *device.Engine
	checker *decoding.Engine // nil if the host checks the blocks, or nobody does
}

// DivideMemory divides a limit on a device's memory between encoding and checking. If it is too small for both, checking
// gets 0, and is left to the host.
func DivideMemory(limit int64) (forEncoding, forChecking int64) {
	forChecking = max(limit/3, decoding.LeastMemory)
	if limit-forChecking < device.LeastMemory {
		return limit, 0
	}
	return limit - forChecking, forChecking
}

func enginesFor(d *gpu.Device, config *Config) engines {
	forEncoding, forChecking := DivideMemory(config.MemoryLimit)
	switch check := config.Check || !d.Trusted(); {
	case check && config.MemoryLimit == 0:
		return engines{device.EngineFor(d, 0), decoding.EngineFor(d, 0)}
	case check && forChecking > 0:
		return engines{device.EngineFor(d, forEncoding), decoding.EngineFor(d, forChecking)}
	}
	return engines{encoder: device.EngineFor(d, config.MemoryLimit)}
}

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
		d.uploading++
		claimed = &deviceTask{dispatcher: d, task: t, size: t.Size, span: device.Span{
			Input: d.kept.slices(t.From.Offset, t.From.Offset+t.Size), Level: d.level, Overhang: t.From.Overhang, Last: t.Last,
			Blocks: r.blocks, Output: r.data,
		}}
	})
	return claimed
}

// A deviceTask is a task that is running on a device, as one span of a batch.
type deviceTask struct {
	dispatcher *dispatcher
	task       *task
	size       int64 // of the span
	span       device.Span
	uploaded   bool   // nothing reads the span's input any longer
	inputCRC   uint32 // the host's CRC of the input that the blocks hold, if the device is untrusted
	fault      error
}

// errNoBlock keeps a faulty device from being given the same span for ever.
var errNoBlock = errors.New("it found no block in input that must hold one")

func (t *deviceTask) reportCut() {
	defer t.endUpload()
	if t.span.Taken == 0 && (t.span.Last || t.size >= format.MaxSize) {
		t.fault = errNoBlock
		return
	}
	cut := schedule.Cut{Size: t.span.Taken, Text: t.span.TextLength, Overhang: t.span.NextOverhang}
	t.dispatcher.update(func() { t.dispatcher.schedule.Cut(t.task, cut) })
	if t.untrusted() {
		t.inputCRC = crcOfStart(t.span.Input, t.span.Taken)
	}
}

func (t *deviceTask) untrusted() bool { return !t.task.Work.result.by.Trusted() }

func (t *deviceTask) place(bits int64) (start int64) {
	t.dispatcher.update(func() { start = t.dispatcher.schedule.Place(t.task, bits) })
	return start
}

// endUpload tells the dispatcher, once, that the engine is done with the span's input.
func (t *deviceTask) endUpload() {
	if t.uploaded {
		return
	}
	t.uploaded, t.span.Input = true, nil
	t.dispatcher.update(func() {
		t.dispatcher.uploading--
		t.dispatcher.changed.Notify()
	})
}

// handBack makes the span unclaimed again. The engine must not have reported its cut.
func (t *deviceTask) handBack() {
	t.endUpload()
	t.dispatcher.update(func() {
		t.dispatcher.schedule.HandBack(t.task)
		t.dispatcher.changed.Notify()
	})
}

// noteResult keeps what the batch made of the span, or the batch's fault.
func (t *deviceTask) noteResult(fault error) {
	t.endUpload()
	if fault != nil {
		t.fault = fault
	}
	r := t.task.Work.result
	r.blocks, r.data = t.span.Blocks, t.span.Output
	if t.fault == nil && t.untrusted() && crcOfBlocks(r.blocks) != t.inputCRC {
		t.fault = errOtherInput
	}
}
