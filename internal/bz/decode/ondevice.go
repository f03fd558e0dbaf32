package decode

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/blocksort/blocksort/internal/bz/decode/device"
	"github.com/blocksort/blocksort/internal/bz/decode/input"
	"github.com/blocksort/blocksort/internal/bz/decode/schedule"
	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/place"
	"github.com/blocksort/blocksort/internal/workers"
)

// A deviceCrew is the workers of one engine. Each runs one batch at a time, made of tasks from any number of Pipelines.
type deviceCrew struct {
	*workers.Crew[*dispatcher]
	engine    *device.Engine
	plan      atomic.Pointer[device.Plan] // the engine's latest
	pipelines atomic.Int64                // how many Pipelines use the engine, each with an equal quota
}

var deviceCrews sync.Map // from *device.Engine to *deviceCrew

func crewOf(engine *device.Engine) *deviceCrew {
	c := &deviceCrew{engine: engine}
	c.Crew = workers.NewCrew(func() int { return c.plan.Load().Workers }, func(*workers.Crew[*dispatcher]) { c.runBatch() })
	found, _ := deviceCrews.LoadOrStore(engine, c)
	crew := found.(*deviceCrew)
	engine.Device().ForgetCeiling()
	crew.replan()
	return crew
}

// replan asks the engine how much fits, which changes with the budget and with the caller's own buffers.
func (c *deviceCrew) replan() *device.Plan {
	plan := c.engine.Plan()
	c.plan.Store(&plan)
	return &plan
}

// quota returns what one Pipeline may use of the device.
func (c *deviceCrew) quota() schedule.Quota {
	plan, pipelines := c.plan.Load(), max(c.pipelines.Load(), 1)
	return schedule.Quota{
		BatchInput: plan.Input,
		Window:     int64(plan.Workers+1) * plan.Input / pipelines, // a batch for each worker, and one being read
		Output:     plan.Output / pipelines,
	}
}

// runBatch fills a batch from the Pipelines that are waiting, and decodes it.
func (c *deviceCrew) runBatch() {
	var tasks []*deviceTask
	var spans []device.Span
	plan := c.replan()
	// bytes and blocks are the room left in the batch. A further task needs room for one block and the input after it.
	for bytes, blocks := plan.Input, float64(plan.Blocks); bytes > 2*format.MaxOrdinaryCompressed && blocks >= 1; {
		d, ok := c.Next()
		if !ok {
			break
		}
		// The last candidate of a task needs the input after it too, and a task may start inside a byte.
		if task, span := c.claim(d, bytes-format.MaxOrdinaryCompressed-1, blocks); task != nil {
			tasks, spans = append(tasks, task), append(spans, span)
			bytes -= span.Size()
			blocks -= task.claim.Blocks
		}
	}
	if len(tasks) == 0 {
		return
	}
	// A batch serves many callers, so no caller's context may cancel it. Instead a cancelled task reports a Room of 0,
	// and the engine skips the rest of its span.
	measured := workload.Load().MeasureGPU(c.engine.Device())
	fault := c.engine.Decode(context.Background(), spans)
	measured(inputWorthMeasuring(tasks, plan))
	for _, task := range tasks {
		task.finish(fault)
	}
}

// inputWorthMeasuring returns how many bytes of input a batch has decoded, or 0 if it was mostly empty. A batch is full
// when it has all the input or all the output that it can hold.
func inputWorthMeasuring(tasks []*deviceTask, plan *device.Plan) int64 {
	var input, output int64
	for _, task := range tasks {
		input += (task.decoded.through - task.claim.From) / 8
		output += task.decoded.output
	}
	if input < plan.Input/place.LeastMeasuredPart && output < plan.Capacity/place.LeastMeasuredPart {
		return 0
	}
	return input
}

// claim takes a task from a Pipeline, or returns nil. `bytes` and `blocks` are the room left in the batch.
func (c *deviceCrew) claim(d *dispatcher, bytes int64, blocks float64) (*deviceTask, device.Span) {
	d.mu.Lock()
	defer d.mu.Unlock()
	number := slices.Index(d.crews, c)
	if number < 0 || d.ctx.Err() != nil {
		return nil, device.Span{}
	}
	d.schedule.SetQuota(number, c.quota())
	claim, ok := d.schedule.ClaimForDevice(number, bytes, blocks, time.Now())
	if !ok {
		return nil, device.Span{}
	}
	if len(d.crews) > 1 {
		d.changed.Notify() // so that a waiting consumer sets a timer for when this task is overdue
	}
	d.offerWork()

	end := d.input.Reach(claim.From, claim.To, device.MaxFalseMagics)
	task := &deviceTask{dispatcher: d, device: c.engine.Device(), claim: claim, input: d.input.Excerpt(claim.From/8, end)}
	task.decoded.through = claim.From
	// A workspace holds one block for each LevelBytes of its capacity, so even a tiny block must count as that much.
	expected := max(claim.Output, int64(claim.Blocks)*format.LevelBytes)
	return task, device.Span{Client: task, From: claim.From, To: claim.To, End: end, Expected: expected}
}

// A deviceTask is a task that is running on a device. It is the engine's client for one span of a batch, and passes
// what the engine says on to the schedule.
type deviceTask struct {
	dispatcher *dispatcher
	device     *gpu.Device
	claim      schedule.DeviceClaim
	input      input.Excerpt
	decoded    struct{ through, output int64 } // the bit up to which it has delivered, and the bytes that gave
}

// CopyInput implements device.Client.
func (t *deviceTask) CopyInput(dst []byte, offset int64) { t.input.CopyTo(dst, offset) }

// Room implements device.Client.
func (t *deviceTask) Room() int64 {
	d := t.dispatcher
	if d.ctx.Err() != nil {
		return 0
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.schedule.Room(&t.claim)
}

// Deliver implements device.Client. It cuts the candidates into results that each take one download.
func (t *deviceTask) Deliver(candidates []device.Result, output *device.Output, through int64) {
	var parts []schedule.Part[result]
	for more := true; more; more = len(candidates) > 0 {
		count, size := oneDownload(candidates)
		part := schedule.Part[result]{To: through, Candidates: count, Output: size}
		part.Result.fromDevice = newDeviceResult(t.device, candidates[:count], output)
		candidates = candidates[count:]
		if len(candidates) > 0 {
			part.To = candidates[0].Start
		}
		parts = append(parts, part)
		t.decoded.output += size
	}
	t.decoded.through = through
	for _, refused := range t.report(parts) {
		refused.Result.free()
	}
}

func (t *deviceTask) report(parts []schedule.Part[result]) (refused []schedule.Part[result]) {
	d := t.dispatcher
	d.mu.Lock()
	defer d.mu.Unlock()
	d.changed.Notify()
	return d.schedule.Deliver(&t.claim, parts)
}

// finish reports the end of the task's batch, and the device's fault if it had one.
func (t *deviceTask) finish(fault error) {
	t.input.Release()
	d := t.dispatcher
	d.mu.Lock()
	defer d.mu.Unlock()
	d.schedule.DeviceDone(&t.claim, time.Now())
	if fault != nil {
		d.deviceFailed(fault)
	}
	d.changed.Notify()
	d.offerWork()
}
