package decode

import (
	"cmp"
	"fmt"
	"time"

	"github.com/blocksort/blocksort/internal/bz/decode/device"
	"github.com/blocksort/blocksort/internal/gpu"
)

// A route is where a pipeline's tasks go: to its shares of devices, or with none to the host.
type route struct {
	chosen    bool
	automatic bool // the library picks, and may go back to the host
	reported  bool // the caller has been told that it did
	shares    []*share
	density   density
	backlog   backlog // for the automatic choice
	reserved  int64   // of allWindows

	rescuer *share      // the device that is to take over the head task from a slow one
	alarm   *time.Timer // for when that is due

	tinyBlocks bool  // the last was decoded in less time than it takes to wake a worker
	starved    int64 // the input's size when a crew last found no whole candidate in it
}

func (r *route) onHost() bool { return len(r.shares) == 0 }

// chooseRoute follows the caller's choice, before the first read.
func (p *Pipeline) chooseRoute() error {
	if p.route.chosen {
		return nil
	}
	choice, err := p.config.Choice.OrEnvironment()
	p.route.chosen, p.route.automatic = true, choice.Automatic()
	p.useDevices(choice.Devices...)
	return err
}

func (p *Pipeline) useDevices(devices ...*gpu.Device) {
	p.route.density = typicalDensity
	for _, d := range devices {
		c := crewOf(device.EngineFor(d, p.config.MemoryLimit))
		s := &share{crew: c, plan: c.engine.Plan(), pace: firstPace}
		c.clients.Add(1)
		c.lanes.Store(int32(s.plan.Workers))
		p.route.shares = append(p.route.shares, s)
	}
}

// requireDevice is for output that stays on a device: there is no going back to the host.
func (p *Pipeline) requireDevice() error {
	if err := p.chooseRoute(); err != nil {
		return err
	}
	if p.route.onHost() && p.route.automatic {
		var best *gpu.Device
		p.unlocked(func() { best = gpu.Best() })
		if best != nil && p.route.onHost() {
			p.useDevices(best)
		}
	}
	if p.route.automatic = false; p.route.onHost() {
		return fmt.Errorf("%w: there is no device to leave the output on", gpu.ErrDevice)
	}
	return nil
}

func (p *Pipeline) leaveRoute() {
	for _, s := range p.route.shares {
		s.crew.clients.Add(-1)
	}
	p.route.shares, p.route.automatic = nil, false
	p.route.backlog.update(0, 0)
	p.route.reserve(0)
}

// deviceFailed goes on on the host if the library chose the device. If not, the error is the consumer's.
func (p *Pipeline) deviceFailed(err error) {
	if p.route.automatic {
		p.stats.Fallback = err
		p.leaveRoute()
	} else if !p.route.onHost() {
		p.deviceErr = cmp.Or(p.deviceErr, err)
	}
}

// reportFallback is for the consumer. It tells the caller, once, that the host has taken over.
func (p *Pipeline) reportFallback() {
	if reason := p.stats.Fallback; reason != nil && !p.route.reported {
		p.route.reported = true
		p.unlocked(func() { p.config.reportFallback(reason) })
	}
}

// offerWork calls on the crews that could claim a task now.
func (p *Pipeline) offerWork() {
	from, _, urgent := p.tasks.unclaimed()
	starved := p.route.starved == p.input.size && p.input.err == nil
	if p.err != nil || p.stats.Level == 0 || from >= p.input.size*8 || p.tasks.pending == 0 && starved {
		return
	}
	// What the consumer needs next, it decodes itself.
	if p.config.Concurrency > 1 && !urgent && !p.route.tinyBlocks && p.hostHasRoom(false) {
		hostCrew.offer(p)
	}
	for _, s := range p.route.shares {
		if p.worthABatch(s) {
			s.crew.offer(p)
		}
	}
}
