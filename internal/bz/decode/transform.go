package decode

import (
	"cmp"
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"github.com/blocksort/blocksort/internal/bz/decode/device"
	"github.com/blocksort/blocksort/internal/bz/decode/host"
	"github.com/blocksort/blocksort/internal/bz/reference"
	"github.com/blocksort/blocksort/internal/gpu"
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
	if len(choice.Devices) > 0 {
		return inverse.runOnDevices(config, choice.Devices, blocks)
	}
	if choice.Automatic() {
		var size float64
		for _, block := range blocks {
			size += float64(len(block.Src))
		}
		d, err := automatic.Load().deviceFor(config.Context, int64(size/typicalDensity.expansion))
		if d != nil {
			if err = inverse.runOnDevices(config, []*gpu.Device{d}, blocks); !errors.Is(err, gpu.ErrDevice) {
				return err
			}
		}
		if err != nil {
			config.reportFallback(err)
		}
	}
	return inverse.runOnHost(config, blocks)
}

// runOnDevices gives each device's lanes an equal number of blocks.
func (inverse Inverse) runOnDevices(config Config, devices []*gpu.Device, blocks []device.Transform) error {
	var lanes []*device.Engine
	for _, d := range devices {
		engine := device.EngineFor(d, config.MemoryLimit)
		for range engine.Plan().Workers {
			lanes = append(lanes, engine)
		}
	}
	group, ctx := errgroup.WithContext(config.Context)
	for i, engine := range lanes {
		if part := blocks[len(blocks)*i/len(lanes) : len(blocks)*(i+1)/len(lanes)]; len(part) > 0 {
			group.Go(func() error {
				if err := unlessCancelled(ctx, engine.Prepare); err != nil {
					return err
				}
				return inverse.onDevice(engine, ctx, part)
			})
		}
	}
	return group.Wait()
}

func (inverse Inverse) runOnHost(config Config, blocks []device.Transform) error {
	var group errgroup.Group
	group.SetLimit(config.Threads())
	for _, block := range blocks {
		if config.Context.Err() != nil {
			break
		}
		work := func() error {
			scratch := takeThread()
			defer scratch.release()
			inverse.onHost(&scratch.decoder, block)
			return nil
		}
		if config.Serial {
			_ = work()
		} else {
			group.Go(work)
		}
	}
	_ = group.Wait()
	return config.Context.Err()
}

// unlessCancelled waits for work that cannot be interrupted, such as a build, or leaves it to end by itself.
func unlessCancelled(ctx context.Context, work func() error) error {
	result := make(chan error, 1)
	go func() { result <- work() }()
	select {
	case err := <-result:
		return cmp.Or(ctx.Err(), err)
	case <-ctx.Done():
		return ctx.Err()
	}
}
