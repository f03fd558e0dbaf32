package bench

import (
	"context"
	"fmt"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/hostmem"
	"github.com/blocksort/blocksort/ocl"
)

// The kinds of host memory.
const (
	pinnedMemory   = "pinned"   // the driver's own
	ordinaryMemory = "ordinary" // a Go slice, handed to the driver
	stagedMemory   = "staged"   // a Go slice, copied through pinned buffers as the library does it
)

// The directions of a copy.
const (
	ToDevice       = "to"
	FromDevice     = "from"
	BothWays       = "both"
	BetweenDevices = "between"
)

// Transfer is the settings of the benchmark of copies to, from and between devices.
type Transfer struct {
	Devices     []*ocl.Device
	MemoryLimit int64 // on each device, or 0
	Size        int64 // bytes for each device and direction
	Runs        int
}

// A TransferResult is the speed of one set of copies that ran at the same time.
type TransferResult struct {
	Devices   []int     `json:"devices"` // indices into Transfer.Devices
	Memory    string    `json:"memory"`
	Direction string    `json:"direction"`
	Rate      float64   `json:"gb_per_s"` // of all devices and directions together
	Seconds   []float64 `json:"seconds"`  // of each run
}

// Run measures every kind of copy.
func (b *Transfer) Run(ctx context.Context) ([]TransferResult, error) {
	copies := 0 // of the data, in the host's memory
	for _, d := range b.Devices {
		copies += 2
		if !d.Info().GPU {
			copies += 2 // the buffers of a CPU's device
		}
	}
	if err := hostmem.Check(float64(copies) * float64(b.Size)); err != nil {
		return nil, fmt.Errorf("timing copies of %d bytes %w", b.Size, err)
	}
	var links []*link
	for i, d := range b.Devices {
		l, err := newLink(ctx, (*gpu.Device)(d).Account(b.MemoryLimit), i, b.Size)
		if err != nil {
			return nil, err
		}
		defer l.close()
		links = append(links, l)
	}
	var results []TransferResult
	for _, c := range transferCases(ctx, links) {
		result, err := b.measure(ctx, c)
		if err != nil {
			return nil, err
		}
		results = append(results, result)
	}
	return results, nil
}

// A transferCase is a trial, with what the report says about it.
type transferCase struct {
	links             []*link
	memory, direction string
	trial             trial
}

// transferCases lists the copies of each device alone, of all devices at once, between each two devices, and between
// all devices at once in pairs.
func transferCases(ctx context.Context, links []*link) (cases []transferCase) {
	var sets [][]*link
	for _, l := range links {
		sets = append(sets, []*link{l})
	}
	if len(links) > 1 {
		sets = append(sets, links)
	}
	for _, set := range sets {
		for _, memory := range []string{pinnedMemory, ordinaryMemory, stagedMemory} {
			for _, direction := range []string{ToDevice, FromDevice, BothWays} {
				cases = append(cases, transferCase{set, memory, direction, copying(ctx, set, memory, direction)})
			}
		}
	}

	addExchange := func(set ...*link) {
		cases = append(cases, transferCase{set, pinnedMemory, BetweenDevices, exchanging(ctx, set...)})
	}
	for i, a := range links {
		for _, b := range links[i+1:] {
			addExchange(a, b)
		}
	}
	if paired := links[:len(links)/2*2]; len(paired) > 2 {
		addExchange(paired...)
	}
	return cases
}

// measure runs a case once to warm up, checks what that run copied, and then times it.
func (b *Transfer) measure(ctx context.Context, c transferCase) (TransferResult, error) {
	result := TransferResult{Memory: c.memory, Direction: c.direction}
	for _, l := range c.links {
		result.Devices = append(result.Devices, l.number)
		if err := l.reset(ctx); err != nil {
			return result, err
		}
	}
	if err := c.trial.run(); err != nil {
		return result, err
	}
	if err := c.trial.check(); err != nil {
		return result, err
	}
	seconds, err := timeRuns(b.Runs, c.trial.run)
	if err != nil {
		return result, err
	}
	result.Seconds = seconds
	result.Rate = float64(b.Size) * float64(c.trial.moved) / gigabyte / Median(seconds)
	return result, nil
}
