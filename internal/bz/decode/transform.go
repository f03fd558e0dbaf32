package decode

import (
	"cmp"
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/blocksort/blocksort/internal/bz/decode/device"
	"github.com/blocksort/blocksort/internal/bz/decode/host"
	"github.com/blocksort/blocksort/internal/bz/decode/schedule"
	"github.com/blocksort/blocksort/internal/bz/reference"
	"github.com/blocksort/blocksort/internal/caller"
	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/place"
	"github.com/blocksort/blocksort/internal/workers"
)

// An Inverse is one of the two inverse transforms, in both its forms.
type Inverse struct {
	onHost   func(*host.Decoder, device.Transform)
	onDevice func(*device.Engine, context.Context, []device.Transform) error
}

// The inverse transforms.
var (
	InverseMTF = Inverse{
		func(_ *host.Decoder, t device.Transform) { reference.InverseMTF(t.Dst, t.Src) },
		(*device.Engine).InverseMTF,
	}
	InverseBWT = Inverse{
		func(d *host.Decoder, t device.Transform) { d.InverseBWT(t.Dst, t.Src, t.Origin) },
		(*device.Engine).InverseBWT,
	}
)

// Run transforms the blocks where the configuration says.
func (inverse Inverse) Run(config Config, blocks []device.Transform) error {
	choice, err := config.Choice.OrEnvironment()
	if err != nil {
		return err
	}
	size := 0
	for _, block := range blocks {
		size += len(block.Src)
	}
	// Transforms share the decoder's workload, which counts compressed bytes.
	work := int64(size / schedule.TypicalExpansion)
	return place.Call{Context: config.Context, Choice: choice, OnFallback: config.OnFallback}.Run(
		func() (*gpu.Device, error) { return workload.Load().GPUFor(work, config.Threads()) },
		func(devices []*gpu.Device) error { return inverse.runOnDevices(config, devices, blocks) },
		func() error { return inverse.runOnHost(config, blocks, size) })
}

// runOnDevices gives an equal number of blocks to each of the batches that the devices can run at once.
func (inverse Inverse) runOnDevices(config Config, devices []*gpu.Device, blocks []device.Transform) error {
	var engines []*device.Engine // one for each batch
	for _, d := range devices {
		engine := device.EngineFor(d, config.MemoryLimit)
		for range engine.Plan().Workers {
			engines = append(engines, engine)
		}
	}
	group, ctx := errgroup.WithContext(config.Context)
	for i, engine := range engines {
		chunk := blocks[len(blocks)*i/len(engines) : len(blocks)*(i+1)/len(engines)]
		if len(chunk) == 0 {
			continue
		}
		group.Go(func() error {
			// Building the kernels takes seconds and cannot be interrupted, so a cancelled call leaves it behind.
			_, err := caller.Await(ctx, func() (struct{}, error) { return struct{}{}, engine.Prepare() })
			if err := cmp.Or(ctx.Err(), err); err != nil {
				return err
			}
			return inverse.onDevice(engine, ctx, chunk)
		})
	}
	return group.Wait()
}

// runOnHost transforms blocks that have `size` bytes in all.
func (inverse Inverse) runOnHost(config Config, blocks []device.Transform, size int) error {
	team := workers.NewTeam(config.Context, config.Concurrency)
	team.Each(len(blocks), size, func(i int) {
		if team.Err() == nil {
			scratch := scratchPool.Get().(*hostScratch)
			defer scratchPool.Put(scratch)
			inverse.onHost(&scratch.decoder, blocks[i])
		}
	})
	return team.Err()
}
