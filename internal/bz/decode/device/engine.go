// Package device decodes bzip2 blocks with OpenCL kernels. Each stage has a file, as in package host.
//
// The device answers one question about a candidate block: is it good? For a good one it keeps the output. Why
// another is bad, or whether it is bad at all, is for the host to say.
package device

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/gpu"
)

// An Engine decodes on one device, within one memory limit. All callers with that limit share it.
type Engine struct {
	device  *gpu.Device
	account *gpu.Account
	tuning  atomic.Pointer[Tuning]
	turns   turns
	planted atomic.Pointer[Stage]
}

type engineKey struct {
	device *gpu.Device
	limit  int64
}

var engines sync.Map // from engineKey to *Engine

// LeastMemory is what one block can need: the smallest workspace, and the largest output.
var LeastMemory = gpu.DivideUp(roomFor(leastCapacity)+padded(format.MaxSize), 1<<20) << 20

// EngineFor returns the engine for a limit of at least LeastMemory. A limit of 0 is a quarter of the device's
// memory, up to 16 GiB.
func EngineFor(d *gpu.Device, limit int64) *Engine {
	if limit == 0 {
		limit = max(min(d.Info().Memory/4, 16<<30), LeastMemory)
	}
	key := engineKey{d, limit}
	found, ok := engines.Load(key)
	if !ok {
		e := &Engine{device: d, account: d.Account(limit)}
		e.turns.changed.L = &e.turns.mu
		e.Tune(tunings[d.Class()])
		found, _ = engines.LoadOrStore(key, e)
	}
	return found.(*Engine)
}

// Device returns the engine's device.
func (e *Engine) Device() *gpu.Device { return e.device }

// Tune replaces the table's numbers, for tests and measurements.
func (e *Engine) Tune(t Tuning) { e.tuning.Store(&t) }

// Prepare opens the device and builds the kernels, which the first batch would otherwise wait for.
func (e *Engine) Prepare() error {
	_, err := e.device.Program(e.tuning.Load().Source())
	return err
}

// A Plan shares an engine's memory out between its lanes' workspaces and the output that waits for consumers.
type Plan struct {
	Workers int   // how many calls of Decode fit at once
	Input   int64 // the most bytes that the spans of one batch may have, by Span.Size
	Blocks  int   // how many candidates one batch takes
	Output  int64 // how many bytes of output fit

	capacity      int64
	largestOutput int64 // the most that goes into one buffer
}

// Plan makes a plan for the memory that the user's own buffers leave.
func (e *Engine) Plan() Plan {
	const (
		lanesShare   = 0.6
		smallestLane = 16 << 20 // of capacity; below it, one larger lane is faster than two
	)
	t, room := e.tuning.Load(), e.account.Room()
	forLanes := min(int64(float64(room)*lanesShare), room-padded(format.MaxSize))
	lanes := t.Workers
	for lanes > 1 && capacityIn(forLanes/int64(lanes)) < min(smallestLane, t.Capacity) {
		lanes--
	}
	// The slots are the largest buffer, at under five bytes for each byte of capacity.
	capacity := max(min(capacityIn(forLanes/int64(lanes)), t.Capacity, e.device.Info().MaxBuffer/5), leastCapacity)
	output := room - int64(lanes)*roomFor(capacity)
	return Plan{
		Workers: lanes, Input: inputFor(capacity), Blocks: blocksFor(capacity),
		Output:   output / 2, // a buffer may be half empty
		capacity: capacity, largestOutput: max(min(capacity*5/4, output/8), format.MaxSize),
	}
}

// Decode runs one batch. It delivers the candidates of each span in order, and may stop early in any of them, when
// the batch or the client has no more room. It does get on with the first span, if that has room.
func (e *Engine) Decode(ctx context.Context, spans []Span) error {
	var input, expected int64
	for _, span := range spans {
		input, expected = input+span.Size(), expected+span.Expected
	}
	return e.withBatch(ctx, input, expected, func(b *batch) error { return b.decode(spans) })
}

// withBatch lends work a queue and a workspace, no larger than it takes for so many bytes in and out.
func (e *Engine) withBatch(ctx context.Context, input, output int64, work func(*batch) error) error {
	if room := e.account.Room(); room < LeastMemory {
		return e.device.Fault(fmt.Errorf("%w: decoding needs %d MiB, and the budget has %d MiB left",
			gpu.ErrNoMemory, LeastMemory>>20, max(room, 0)>>20))
	}
	b := &batch{ctx: ctx, engine: e, plan: e.Plan(), tuning: e.tuning.Load()}
	var err error
	if b.program, err = e.device.Program(b.tuning.Source()); err != nil {
		return err
	}
	// Few sizes, far apart, so that the pool has the right one.
	const step = 8
	capacity := b.plan.capacity
	for capacity/step >= max(output, leastCapacity) && inputFor(capacity/step) >= input {
		capacity /= step
	}
	if err := b.allocate(ctx, e.account, capacity); err != nil {
		return err
	}
	defer b.all.Release()
	b.queue = e.device.Queue()
	err = work(b)
	if errors.Is(err, errCrowded) {
		err = nil
	}
	if queueErr := b.queue.Close(); queueErr != nil {
		return queueErr
	}
	return err
}
