package device

import (
	"context"
	"fmt"

	"github.com/blocksort/blocksort/internal/gpu"
)

// A Plan is a job's launches on one device, and the scratch that they need. It may be used many times.
type Plan struct {
	Scratch ScratchSizes
	enqueue func(q *gpu.Queue, data Data, scratch Scratch)
}

// Plan lays the job out for a device. It builds and allocates nothing.
func (j Job) Plan(d *gpu.Device) (Plan, error) {
	if j.Len > MaxLen && (j.Algorithm != Bitonic || j.stable() || j.Segments != nil) {
		return Plan{}, fmt.Errorf("%w: %d, where the most is %d", ErrTooLong, j.Len, MaxLen)
	}
	j.Checks = j.Checks.on(d)
	s := j.on(d)
	if s.checked() {
		return s.withChecks(s.plan()), nil
	}
	return s.plan(), nil
}

// Enqueue adds commands that sort the data in place to a queue of the plan's device. They run after the queue's earlier
// commands, and may still be running on return, so the data and the scratch must be kept until the queue has finished.
// Errors are left on the queue. The first use of a program also waits for it to be built.
//
// Enqueue waits for the queue only in these cases:
//
//   - The radix and bucket sorts survey long input (see [SurveyedFrom]), unless the job has NoSurvey. They read back a
//     sample, and if that looks sorted or reversed, whether the keys really are. After a survey, the MSD radix sort
//     reads back whether it succeeded, and the stable radix sort reads back its counts if it may skip a pass.
//   - The quicksort and the bucket sort upload their first range, and after each round read back how many ranges are
//     left. A quicksort of structs that goes too deep also reads back those ranges.
//   - The sample sort, which Auto may choose after a survey, uploads its roots and reads back how many leaves it has.
//   - A sort that is checked reads back the outcome.
//   - A job with segments uploads their bounds, if the host has them. With Auto it reads back how many there are of each
//     length, and the long ones get the sample sort.
//
// So without segments and checks, the bitonic sort never waits, and neither does Radix or Auto with short input or NoSurvey.
func (p Plan) Enqueue(q *gpu.Queue, data Data, scratch Scratch) { p.enqueue(q, data, scratch) }

// Run sorts the data on a queue of its own, and waits for it.
func (p Plan) Run(data Data, scratch Scratch) error {
	q := data.Keys.Device().Queue()
	p.Enqueue(q, data, scratch)
	return q.Close()
}

// Sort is Run with scratch from an account. The context can end only the wait for that memory: a sort that stopped half
// way would leave some of the data in the scratch.
func (p Plan) Sort(ctx context.Context, account *gpu.Account, data Data) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if p.Scratch.Total() == 0 {
		return p.Run(data, Scratch{})
	}
	buffers, err := account.Alloc(ctx, p.Scratch.List()...)
	if err != nil {
		return err
	}
	defer buffers.Release()
	return p.Run(data, p.Scratch.Assign(buffers))
}

// A sorter is a job on a device, with its Tuning filled in.
type sorter struct {
	Job
	device *gpu.Device
}

func (j Job) on(d *gpu.Device) sorter {
	if j.Tuning == nil {
		j.Tuning = tuningOf(d.Traits())
	}
	return sorter{j, d}
}

// plan picks the way to sort. The functions in positions.go reduce the job to simpler jobs, and call plan again for
// those.
func (s sorter) plan() Plan {
	switch {
	case s.EmptyValues:
		return planEmptyValues(s)
	case s.Numbered:
		return planNumbered(s)
	case s.nothingToSort():
		return Plan{enqueue: func(*gpu.Queue, Data, Scratch) {}}
	case !s.Segments.Whole() && s.Algorithm != Auto:
		return planSegmentsByLabels(s)
	case !s.Segments.Whole() && s.ValueSize <= maxSampleValueSize:
		return planSegments(s)
	case s.Algorithm != Auto && s.Algorithm != Radix:
		return newEntrySorter(s).plan()
	case !s.Segments.Whole() || s.Order.Size+s.ValueSize > MaxPairSize:
		return planLargeValues(s)
	}
	return planRadix(s)
}
