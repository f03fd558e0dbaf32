package encode

import (
	"runtime"
	"sync/atomic"
	"time"

	"github.com/blocksort/blocksort/internal/bz/encode/device"
	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/place"
)

// workload is all the encoding in the process whose placement is automatic. Its unit is a byte of input.
var workload atomic.Pointer[place.Workload]

func init() {
	// Estimates: a thread encodes 30 MB a second, a GPU takes a third of a second to start, and its smallest batch
	// takes as long as a thread does for 256 KiB.
	const hostRate, startCost, useAt = 30e6, 10 << 20, 256 << 10
	threads := int64(runtime.GOMAXPROCS(0))
	workload.Store(&place.Workload{
		Prepare: prepare, StartCost: startCost, StartAt: threads * startCost, HalfLife: time.Second, UseAt: useAt,
		HostRate: hostRate,
	})
}

// leastForGPU is the input below which a Pipeline stays on the host, however much work the others have waiting. The host
// encodes that much in less time than a batch takes.
const leastForGPU = 16 << 10

func prepare(d *gpu.Device) error {
	engine := device.EngineFor(d, 0)
	if err := engine.Prepare(); err != nil {
		return err
	}
	return passKnownAnswer(engine)
}

// PreferDevice is for tests. Until undo, automatic placement takes this device as soon as useAt bytes are waiting, and
// has already tried to start it.
func PreferDevice(d *gpu.Device, useAt int64) (undo func()) {
	w := &place.Workload{Prepare: prepare, UseAt: useAt}
	w.Start(d)
	old := workload.Swap(w)
	return func() { workload.Store(old) }
}

// A placement carries out the policy of package place for one Pipeline, on the caller's goroutine. An automatic Pipeline
// starts on the host, and may move to the GPU. It moves back if that proves too slow, or for good if it fails.
type placement struct {
	config *Config

	chosen    bool
	named     []*gpu.Device // by the caller, until the Pipeline has moved to them
	automatic bool          // and the GPU has not failed
	moved     bool          // to the GPU

	backlog  *place.Backlog
	expected int64 // the size of the input, as far as is known
}

func newPlacement(config *Config) placement {
	return placement{config: config, backlog: &place.Backlog{Workload: workload.Load(), Serial: config.Serial, Threads: config.Threads()}}
}

// expect notes that the input will reach a size.
func (p *placement) expect(size int64) { p.expected = max(p.expected, size) }

// choose follows the caller's choice, the first time that it is called. The error is for a bad BLOCKSORT_DEVICE.
func (p *placement) choose() error {
	if p.chosen {
		return nil
	}
	choice, err := p.config.Choice.OrEnvironment()
	p.chosen, p.automatic, p.named = true, choice.Automatic(), choice.Devices
	return err
}

// review returns the devices that the Pipeline must move to now, if any.
func (p *placement) review(accepted int64, out *output) (devices []*gpu.Device) {
	if !p.automatic {
		devices, p.named = p.named, nil
		return devices
	}
	d, fault := p.backlog.Update(max(p.expected, accepted), out.at.Output)
	switch {
	case p.moved:
		// The update only keeps the process's count of waiting work right.
	case fault != nil:
		p.giveUp(fault, &out.progress)
	case d != nil && max(p.expected, accepted) >= leastForGPU:
		p.moved = true
		return []*gpu.Device{d}
	}
	return nil
}

// verdict says where a Pipeline that is on devices should work from now on.
func (p *placement) verdict() place.Verdict {
	if !p.automatic {
		return place.OnlyGPU
	}
	return p.backlog.Verdict()
}

// giveUp leaves the rest of the work to the host, and tells the caller why.
func (p *placement) giveUp(fault error, progress *progress) {
	p.automatic = false
	p.backlog.Withdraw()
	progress.setFallback(fault)
	if p.config.OnFallback != nil {
		p.config.OnFallback(fault)
	}
}
