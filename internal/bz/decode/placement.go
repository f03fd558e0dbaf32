package decode

import (
	"fmt"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/blocksort/blocksort/internal/bz/decode/device"
	"github.com/blocksort/blocksort/internal/bz/decode/schedule"
	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/place"
)

// workload is all the decoding in the process whose placement is automatic. Its unit is a byte of compressed input.
var workload atomic.Pointer[place.Workload]

func init() {
	// A thread decodes about 25 MB of compressed input a second, and a GPU takes a third of a second to start. Both
	// constants are for each thread: the input that it decodes while a GPU starts, and the least for which a GPU that
	// has started is faster.
	const startCost, leastForGPU = 8 << 20, 256 << 10
	threads := int64(runtime.GOMAXPROCS(0))
	workload.Store(&place.Workload{
		Prepare: prepare, StartCost: startCost, StartAt: threads * startCost, HalfLife: time.Second, UseAt: threads * leastForGPU,
		HostRate: 25e6,
	})
}

func prepare(d *gpu.Device) error { return device.EngineFor(d, 0).Prepare() }

// PreferDevice is for tests. Until undo, automatic placement takes this device for work of any size, and has already
// tried to start it.
func PreferDevice(d *gpu.Device) (undo func()) { return PreferDeviceFrom(d, 0) }

// PreferDeviceFrom is PreferDevice for work of at least so many bytes of input.
func PreferDeviceFrom(d *gpu.Device, least int64) (undo func()) {
	w := &place.Workload{Prepare: prepare, UseAt: least}
	w.Start(d)
	old := workload.Swap(w)
	return func() { workload.Store(old) }
}

// PretendSpeedup is for tests, after PreferDevice. The device counts as so many times as fast as the host.
func PretendSpeedup(speedup float64) { workload.Load().PretendSpeedup(speedup) }

// A placement carries out the policy of package place for one Pipeline, on the consumer's goroutine. An automatic
// Pipeline starts on the host, and may move to the GPU once. From then on it divides the work as the workload's
// verdict says, unless the GPU fails.
type placement struct {
	config     *Config
	dispatcher *dispatcher

	chosen    bool
	automatic bool
	named     bool          // the caller has named the devices
	devices   []*gpu.Device // that were named, or moved to
	verdict   place.Verdict // that the schedule follows
	reported  bool          // OnFallback has been called

	backlog    *place.Backlog
	sourceSize int64 // as far as is known
	reviewed   int64 // the size of the input at the last review
}

func newPlacement(config *Config, d *dispatcher) placement {
	return placement{config: config, dispatcher: d, backlog: &place.Backlog{Workload: workload.Load(), Serial: config.Serial, Threads: config.Threads()}}
}

// choose follows the caller's choice, the first time that it is called.
func (p *placement) choose() error {
	if p.chosen {
		return nil
	}
	choice, err := p.config.Choice.OrEnvironment()
	p.chosen, p.automatic, p.named = true, choice.Automatic(), len(choice.Devices) > 0
	if p.named {
		p.moveTo(choice.Devices)
	}
	return err
}

func (p *placement) moveTo(devices []*gpu.Device) {
	p.devices = devices
	crews := make([]*deviceCrew, len(devices))
	for i, d := range devices {
		crews[i] = crewOf(device.EngineFor(d, p.config.MemoryLimit))
	}
	p.dispatcher.useDevices(crews, p.automatic)
}

// onHost reports whether the Pipeline's work is, or has gone back, on the host.
func (p *placement) onHost() bool { return len(p.devices) == 0 || p.dispatcher.fallbackReason() != nil }

// learnSourceSize asks the source for its size. It is called only when reading ahead begins, so the size of a file of
// which the caller reads just the first block does not count toward starting the GPU.
func (p *placement) learnSourceSize(f *feed) {
	if p.automatic {
		p.sourceSize = f.source.Size()
		p.reviewed = 0 // so that the next review counts it
	}
}

// review updates an automatic Pipeline's backlog when its input has grown, and moves it to the GPU once that is faster.
// `offset` is the chain's position, in bytes.
func (p *placement) review(f *feed, offset int64) {
	if !p.automatic || f.view.Size == p.reviewed {
		return
	}
	if p.dispatcher.fallbackReason() != nil {
		p.endAutomatic()
		return
	}
	p.reviewed = f.view.Size
	d, err := p.backlog.Update(max(f.view.Size-f.start, p.sourceSize), offset-f.start)
	switch {
	case len(p.devices) > 0: // it has moved already
		p.follow(p.backlog.Verdict())
	case err != nil: // the GPU failed to start
		p.dispatcher.fallback.Store(new(err))
	case d != nil:
		p.moveTo([]*gpu.Device{d})
	}
}

var divisions = map[place.Verdict]schedule.Division{
	place.OnlyGPU: schedule.DevicesAlone, place.Both: schedule.HostBeside, place.OnlyHost: schedule.HostAlone,
}

func (p *placement) follow(verdict place.Verdict) {
	if verdict != p.verdict {
		p.verdict = verdict
		p.dispatcher.divide(divisions[verdict])
	}
}

// endAutomatic stops the reviews, and takes the Pipeline's work out of the workload.
func (p *placement) endAutomatic() {
	p.automatic = false
	p.backlog.Withdraw()
}

// requireDevice is for output that must stay on a device. From now on there is no fallback.
func (p *placement) requireDevice() error {
	if err := p.choose(); err != nil {
		return err
	}
	if p.automatic {
		p.endAutomatic()
		p.dispatcher.forbidFallback()
		p.follow(place.OnlyGPU)
		if best := place.Devices(gpu.Choice{}); len(p.devices) == 0 && len(best) > 0 {
			p.moveTo(best)
		}
	}
	if p.onHost() {
		return fmt.Errorf("%w: there is no device to leave the output on", gpu.ErrDevice)
	}
	return nil
}

// reportFallback calls OnFallback, once, if the host has taken over.
func (p *placement) reportFallback() {
	if reason := p.dispatcher.fallbackReason(); reason != nil && !p.reported && p.config.OnFallback != nil {
		p.reported = true
		p.config.OnFallback(reason)
	}
}
