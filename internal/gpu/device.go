// Package gpu is what all kinds of job share on a device: its context, programs, queues, memory budget and staging
// buffers. All of these are cached or pooled, so a second call builds and allocates nothing.
//
// Everything here is safe for concurrent use, except that a Queue belongs to one goroutine at a time.
package gpu

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/blocksort/blocksort/internal/cl"
	"github.com/blocksort/blocksort/internal/hostmem"
)

// ErrDevice matches every error that is the device's fault, and not the input's.
var ErrDevice = errors.New("device error")

// A Device is an OpenCL device. Its context is opened at its first use.
type Device struct {
	info       cl.Device
	traits     Traits
	trusted    bool
	miscompile *strings.Replacer // for tests; see MiscompilingTwin

	opening sync.Mutex
	context *cl.Context

	programs         programCache
	knownAnswers     sync.Map     // from a key to its *knownAnswer
	uncachedPrograms atomic.Int32 // from Build, and not yet freed
	queues           queuePool
	budget           budget
	staging          stagingPool
	largeStaging     stagingPool
	profile          atomic.Pointer[profile] // nil unless Profile is timing commands
}

func newDevice(info cl.Device) *Device {
	d := &Device{info: info, traits: traitsOf(&info), trusted: isTrusted(&info)}
	d.budget.ledger.limit = firstBudget(&info, hostmem.Limit)
	d.staging = stagingPool{device: d, size: StagingSize, most: maxPinned}
	d.largeStaging = stagingPool{device: d, size: LargeStagingSize, most: maxLargePinned}
	return d
}

// firstBudget leaves a tenth of a device's memory to the driver and the display. An integrated GPU may report all of the
// host's memory as its own, so it leaves at least half of that to the host.
func firstBudget(info *cl.Device, hostMemory func() int64) int64 {
	budget := info.Memory / 10 * 9
	if info.GPU && info.Integrated {
		return min(budget, hostMemory()/2)
	}
	return budget
}

// Twin returns a second Device for the same hardware, with its own context, budget and pools. It lets tests and
// benchmarks act as if there were several devices.
func (d *Device) Twin() *Device { return newDevice(d.info) }

// Info returns the properties that the driver reports.
func (d *Device) Info() *cl.Device { return &d.info }

func (d *Device) String() string { return d.info.Name }

// Open returns the device's context. A failure is not remembered: a card that is busy now may be free later.
func (d *Device) Open() (cl.Context, error) {
	d.opening.Lock()
	defer d.opening.Unlock()
	if d.context == nil {
		if err := checkVariables(); err != nil {
			return cl.Context{}, d.Fault(err)
		}
		context, err := d.info.NewContext()
		if err != nil {
			return context, d.Fault(err)
		}
		d.context = &context
	}
	return *d.context, nil
}

// Fault marks err as the device's fault: the result names the device and matches ErrDevice. For nil it returns nil.
func (d *Device) Fault(err error) error {
	if err == nil || errors.Is(err, ErrDevice) {
		return err
	}
	return fmt.Errorf("%w: %s: %w", ErrDevice, d, err)
}

// Usage is what callers have taken from a device and not given back.
type Usage struct {
	Bytes    int64
	Queues   int
	Staging  int
	Programs int
}

// Usage returns what is in use now. Tests find leaks with it.
func (d *Device) Usage() Usage {
	return Usage{
		Bytes:    d.budget.read((*ledger).inUse),
		Queues:   int(d.queues.lent.Load()),
		Staging:  int(d.staging.lent.Load() + d.largeStaging.lent.Load()),
		Programs: int(d.uncachedPrograms.Load()),
	}
}
