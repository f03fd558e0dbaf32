// Package device decodes bzip2 blocks with the OpenCL kernels in kernels/bzip2/decode, whose block.cl gives an
// overview.
//
// The device answers one question about each candidate: is it a good block? It keeps the output of those that are. It
// is for the host to say why any other candidate is bad, or whether it is bad at all.
//
// An Engine runs batches. decode.go lists the steps of one, input.go lays out its input, and deliver.go its output.
// Each stage's launches have a file of their own. Every number that is read back from the device is checked before it
// is used, in state.go and magic.go.
package device

import (
	"context"
	"sync/atomic"

	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/gpu"
)

// An Engine decodes on one device, within one memory limit. All callers with that limit share it.
type Engine struct {
	device    *gpu.Device
	account   *gpu.Account
	admission *admission
	tuning    atomic.Pointer[Tuning]
	planted   atomic.Pointer[Stage] // by PlantFault
}

var engines gpu.PerLimit[*Engine]

// LeastMemory is enough to decode any one block: the smallest workspace and the largest output, in whole MiB.
var LeastMemory = gpu.DivideUp(memoryFor(leastCapacity)+withRounding(format.MaxSize), 1<<20) << 20

// EngineFor returns the engine for a limit of at least LeastMemory. A limit of 0 means a quarter of the device's
// memory, up to 16 GiB.
func EngineFor(d *gpu.Device, limit int64) *Engine {
	if limit == 0 {
		limit = max(min(d.Info().Memory/4, 16<<30), LeastMemory)
	}
	return engines.Get(d, limit, func(account *gpu.Account) *Engine {
		e := &Engine{device: d, account: account, admission: newAdmission()}
		e.Tune(TuningOf(d.Traits()))
		return e
	})
}

// Device returns the engine's device.
func (e *Engine) Device() *gpu.Device { return e.device }

// Account returns the account that the engine's memory limit applies to.
func (e *Engine) Account() *gpu.Account { return e.account }

// Tune replaces the engine's tuning, for tests and measurements.
func (e *Engine) Tune(t Tuning) { e.tuning.Store(&t) }

// Prepare opens the device and builds the kernels, which the first batch would otherwise wait for.
func (e *Engine) Prepare() error {
	_, err := e.device.Program(e.tuning.Load().Source())
	return err
}

// withBatch calls work with a batch that has no blocks yet, and frees it afterwards. The batch's workspace is sized for
// `input` bytes of input and `output` bytes of output.
func (e *Engine) withBatch(ctx context.Context, input, output int64, work func(*batch) error) error {
	b := &batch{ctx: ctx, engine: e, tuning: e.tuning.Load()}
	var err error
	b.program, err = e.device.Program(b.tuning.Source())
	if err != nil {
		return err
	}
	err = gpu.Replan(func() error {
		if err := e.account.CheckRoom("decoding", LeastMemory); err != nil {
			return err
		}
		b.plan = e.Plan()
		return b.allocate(ctx, e.account, b.plan.capacityFor(input, output))
	}, e.device)
	if err != nil {
		return err
	}
	defer b.all.Release()
	b.queue = e.device.Queue()
	err = work(b)
	if queueErr := b.queue.Close(); queueErr != nil {
		return queueErr
	}
	return err
}
