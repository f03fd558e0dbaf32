package decode

import (
	"context"
	"io"
	"io/fs"
	"math"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/blocksort/blocksort/internal/bz/decode/device"
	"github.com/blocksort/blocksort/internal/gpu"
)

// A chooser decides between the host and the GPU for pipelines that leave it to the library. They all start on the
// host. The GPU is opened in the background when there is more work than the host would finish in the time that
// takes, and is then used when there is enough work waiting to fill a batch.
type chooser struct {
	openAt, useAt int64 // in compressed bytes

	waiting atomic.Int64 // in all automatic pipelines

	mu      sync.Mutex
	demand  float64 // compressed bytes, whose weight halves each second
	since   time.Time
	opening bool

	opened atomic.Pointer[opened]
}

type opened struct {
	device *gpu.Device // nil if there is no GPU
	err    error
}

var automatic atomic.Pointer[chooser]

func init() {
	// A thread decodes about 25 MB of compressed input a second.
	const openForAThread, useForAThread = 8 << 20, 256 << 10
	threads := int64(runtime.GOMAXPROCS(0))
	automatic.Store(&chooser{openAt: threads * openForAThread, useAt: threads * useForAThread})
}

// PreferDevice is for tests. Until undo, the library picks the device as its GPU, for work of any size, and has
// already tried to open it.
func PreferDevice(d *gpu.Device) (undo func()) {
	c := &chooser{opening: true, since: time.Now()}
	c.open(d)
	old := automatic.Swap(c)
	return func() { automatic.Store(old) }
}

// demanded notes new work, and reports whether the caller should now open the GPU.
func (c *chooser) demanded(bytes int64) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	const retryAfter = time.Minute // a card that was busy may be free by then
	if result := c.opened.Load(); c.opening && (result == nil || result.err == nil || time.Since(c.since) < retryAfter) {
		return false
	}
	now := time.Now()
	c.demand, c.since = c.demand*math.Exp2(-now.Sub(c.since).Seconds())+float64(bytes), now
	if c.opening = c.demand >= float64(c.openAt); c.opening {
		c.opened.Store(nil)
	}
	return c.opening
}

func (c *chooser) open(d *gpu.Device) {
	result := &opened{device: d}
	if d != nil {
		result.err = device.EngineFor(d, 0).Prepare()
	}
	c.opened.Store(result)
}

// deviceFor returns the GPU for a job that cannot move to it part way, or nil. It may wait for the GPU to open. The
// error is why the GPU that it would have returned did not open.
func (c *chooser) deviceFor(ctx context.Context, bytes int64) (*gpu.Device, error) {
	if c.demanded(bytes) {
		_ = unlessCancelled(ctx, func() error {
			c.open(gpu.Best())
			return nil
		})
	}
	if result := c.opened.Load(); result != nil && bytes >= c.useAt {
		if result.err != nil {
			return nil, result.err
		}
		return result.device, nil
	}
	return nil, nil
}

// A backlog is what one pipeline has told the chooser.
type backlog struct {
	chooser        *chooser
	total, waiting int64
	sized          bool // the source has been asked for its size
}

// update returns how much the total has grown.
func (c *backlog) update(total, waiting int64) (added int64) {
	if c.chooser == nil {
		c.chooser = automatic.Load()
	}
	c.chooser.waiting.Add(waiting - c.waiting)
	added = max(total-c.total, 0)
	c.total, c.waiting = c.total+added, waiting
	return added
}

// reroute moves an automatic pipeline to the GPU when that pays. No read of the source is pending.
func (p *Pipeline) reroute(src *source) {
	if !p.route.automatic {
		return
	}
	in, backlog := &p.input, &p.route.backlog
	start := p.config.From.Bit / 8
	total := max(backlog.total, in.size-start)
	if in.background && !backlog.sized { // by now it is clear that the caller is not just sniffing
		total, backlog.sized = max(total, sizeOf(src.Reader)), true
	}
	added, c := backlog.update(total, start+total-p.stats.Bit/8), backlog.chooser
	if c.demanded(added) && (!p.config.Serial || gpu.Best() != nil) {
		go func() { c.open(gpu.Best()) }()
	}
	result := c.opened.Load()
	switch {
	case !p.route.onHost() || result == nil || result.device == nil || c.waiting.Load() < c.useAt:
	case result.err != nil:
		p.deviceFailed(result.err)
	default:
		p.useDevices(result.device)
	}
}

// sizeOf returns roughly how much a source holds, or 0 if it does not say.
func sizeOf(source io.Reader) int64 {
	switch source := source.(type) {
	case interface{ Size() int64 }:
		if size := source.Size(); size < 1<<50 { // a larger one only stands for "to the end"
			return size
		}
	case interface{ Stat() (fs.FileInfo, error) }:
		if info, err := source.Stat(); err == nil && info.Mode().IsRegular() {
			return info.Size()
		}
	}
	return 0
}
