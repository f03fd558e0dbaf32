// Package blockwise runs one transform of package bzip2/transform on a batch of blocks, on the host or on devices.
package blockwise

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/blocksort/blocksort/internal/bz/option"
	"github.com/blocksort/blocksort/internal/caller"
	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/place"
	"github.com/blocksort/blocksort/internal/workers"
)

// A Block is one block's input and output.
type Block struct {
	Dst, Src []byte // of equal length, from 1 to format.MaxLength
	Origin   int    // a row of the last column: the BWT sets it, and its inverse reads it
}

// An Engine is the decoder's or the encoder's, on one device.
type Engine interface {
	// Prepare builds the kernels.
	Prepare() error
}

// A Direction is what the decoder's transforms, or the encoder's, have in common.
type Direction[E Engine] struct {
	// Workload returns the workload that automatic placement counts the transforms toward.
	Workload func() *place.Workload
	// EngineFor returns a device's engine within a memory limit, and how many batches that can run at once.
	EngineFor func(d *gpu.Device, limit int64) (engine E, batches int)
}

// A Transform is one transform, in both its forms.
type Transform[E Engine] struct {
	Direction[E]
	// BytesPerUnit is how many bytes take the host as long as one unit of the Workload does.
	BytesPerUnit int

	OnHost   func(*Block)
	OnDevice func(E, context.Context, []Block) error
}

// Run transforms the blocks where the configuration says.
func (t Transform[E]) Run(config option.Common, blocks []Block) error {
	choice, err := config.Choice.OrEnvironment()
	if err != nil {
		return err
	}
	size := 0
	for _, block := range blocks {
		size += len(block.Src)
	}
	return place.Call{Context: config.Context, Choice: choice, OnFallback: config.OnFallback}.Run(
		func() (*gpu.Device, error) { return t.pickGPU(config, size) },
		func(devices []*gpu.Device) error {
			if !gpu.AllTrusted(devices) {
				return t.runChecked(config, devices, blocks, size)
			}
			return t.runOnDevices(config, devices, blocks)
		},
		func() error { return t.runOnHost(config, blocks, size) })
}

// pickGPU never picks an untrusted GPU. A transform has no CRC, so the host would have to do all the work again.
func (t Transform[E]) pickGPU(config option.Common, size int) (*gpu.Device, error) {
	d, err := t.Workload().GPUFor(int64(size/t.BytesPerUnit), config.Threads())
	if d != nil && !d.Trusted() {
		return nil, nil
	}
	return d, err
}

// runChecked is runOnDevices for devices of which one is untrusted. It holds the results against the host's.
func (t Transform[E]) runChecked(config option.Common, devices []*gpu.Device, blocks []Block, size int) error {
	want := slices.Clone(blocks)
	for i := range want {
		want[i].Dst = make([]byte, len(want[i].Src))
	}
	if err := t.runOnHost(config, want, size); err != nil {
		return err
	}
	if err := t.runOnDevices(config, devices, blocks); err != nil {
		return err
	}
	for i, block := range blocks {
		if !bytes.Equal(block.Dst, want[i].Dst) || block.Origin != want[i].Origin {
			return fmt.Errorf("%w: the result for block %d differs from the host's", gpu.ErrDevice, i)
		}
	}
	return nil
}

// runOnDevices gives an equal number of blocks to each of the batches that the devices can run at once.
func (t Transform[E]) runOnDevices(config option.Common, devices []*gpu.Device, blocks []Block) error {
	var engines []E // one for each batch
	for _, d := range devices {
		engine, batches := t.EngineFor(d, config.MemoryLimit)
		for range batches {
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
			return t.OnDevice(engine, ctx, chunk)
		})
	}
	return group.Wait()
}

// runOnHost transforms blocks that have `size` bytes in all.
func (t Transform[E]) runOnHost(config option.Common, blocks []Block, size int) error {
	team := workers.NewTeam(config.Context, config.Concurrency)
	team.Each(len(blocks), size, func(i int) {
		if team.Err() == nil {
			t.OnHost(&blocks[i])
		}
	})
	return team.Err()
}
