// Package device encodes bzip2 blocks with the OpenCL kernels in kernels/bzip2/encode, whose input.cl gives an
// overview. Its bytes are those of package reference.
//
// An Engine runs batches, and encode.go lists the steps of one. This package has the transfers and the first stages:
// the cuts, the byte runs and the CRC. Package bwt then sorts, and package entropy does the rest. Every number that is
// read back from the device is checked before it is used.
//
// A batch has a queue and a workspace of its own, and its steps run one after another. Transfers and kernels overlap
// because the caller runs several batches at once.
package device

import (
	"context"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/blocksort/blocksort/internal/bz/encode/device/bwt"
	"github.com/blocksort/blocksort/internal/bz/encode/device/entropy"
	"github.com/blocksort/blocksort/internal/gpu"
)

// An Engine encodes on one device, within one memory limit. All callers with that limit share it.
type Engine struct {
	device  *gpu.Device
	account *gpu.Account
	tuning  atomic.Pointer[Tuning]
	planted atomic.Pointer[Stage] // by PlantFault
}

var engines gpu.PerLimit[*Engine]

// LeastMemory is enough to encode any one block, in whole MiB.
var LeastMemory = gpu.DivideUp(fullShape(1).memory(), 1<<20) << 20

// EngineFor returns the engine for a limit of at least LeastMemory. A limit of 0 means a quarter of the device's
// memory.
func EngineFor(d *gpu.Device, limit int64) *Engine {
	if limit == 0 {
		limit = max(d.Info().Memory/4, LeastMemory)
	}
	return engines.Get(d, limit, func(account *gpu.Account) *Engine {
		e := &Engine{device: d, account: account}
		e.Tune(TuningOf(d.Traits()))
		return e
	})
}

// Device returns the engine's device.
func (e *Engine) Device() *gpu.Device { return e.device }

// Tune replaces the engine's tuning, for tests and measurements.
func (e *Engine) Tune(t Tuning) { e.tuning.Store(&t) }

// Prepare opens the device and builds the kernels, which the first batch would otherwise wait for.
func (e *Engine) Prepare() error {
	var builds errgroup.Group
	for _, source := range []gpu.Source{e.tuning.Load().Source(), bwt.Source(e.device.Traits()), entropy.Source()} {
		builds.Go(func() error {
			_, err := e.device.Program(source)
			return err
		})
	}
	return builds.Wait()
}

// withBatch calls work with a new batch, and frees it afterwards. Its workspace is at least of the shape `wanted`, or
// else the largest that the plan allows.
func (e *Engine) withBatch(ctx context.Context, wanted shape, work func(*batch) error) error {
	b := &batch{ctx: ctx, engine: e, tuning: e.tuning.Load()}
	var err error
	b.program, err = e.device.Program(b.tuning.Source())
	if err != nil {
		return err
	}
	err = gpu.Replan(func() error {
		if err := e.account.CheckRoom("encoding", LeastMemory); err != nil {
			return err
		}
		return b.allocate(ctx, e.account, e.Plan().shapeFor(wanted))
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
