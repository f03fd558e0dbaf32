package decode

import (
	"sync/atomic"

	"github.com/blocksort/blocksort/internal/bz/decode/device"
)

// Eager says that the consumer means to go on to the end without returning to its caller, so reading ahead may start
// at once, and in full.
func (p *Pipeline) Eager() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.input.eager = true
}

// Pause is for an eager consumer that returns to its caller after all. If it has consumed nothing, the source is left
// alone until its next call.
func (p *Pipeline) Pause() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.consumed {
		p.input.eager = false
		p.awaitRead()
	}
}

// startReadingAhead starts the background reader, if the caller's habits allow it by now and it can be of use.
func (p *Pipeline) startReadingAhead() {
	in := &p.input
	allowed := p.consumed || in.eager && in.size-p.config.From.Bit/8 >= pageSize
	if in.background || !allowed || in.err != nil || p.config.Serial && p.route.onHost() {
		return
	}
	if src := in.source.Value(); src != nil {
		src.file = asFile(src.Reader)
	}
	in.background = true
	go p.readAhead()
}

func (p *Pipeline) readAhead() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for in := &p.input; p.err == nil && in.err == nil && p.config.Context.Err() == nil; {
		if paused := !p.consumed && !in.eager; (paused || p.windowFull()) && in.size >= in.needed {
			p.space.Wait()
			continue
		}
		in.reading = true
		p.read()
	}
}

// windowFull reports whether enough has been read ahead to keep the workers busy.
func (p *Pipeline) windowFull() bool { return p.input.size-p.stats.Bit/8 >= p.window() }

// allWindows is the sum of the windows of all pipelines on devices.
var allWindows atomic.Int64

// window returns how many bytes to read ahead of the chain.
func (p *Pipeline) window() int64 {
	const (
		least       = 3 * device.Overlap
		forAThread  = 1 << 20
		forDevices  = 1 << 30  // in the whole process; a pipeline leaves a third of what is free to later ones
		firstWindow = 32 << 20 // it grows as a consumer that may stop shows that it wants the rest
		growth      = 16
	)
	if p.route.onHost() {
		return least + int64(p.config.Threads())*forAThread
	}
	var window int64
	for _, s := range p.route.shares {
		window += int64(s.plan.Workers+1) * s.plan.Input / max(s.crew.clients.Load(), 1)
	}
	if !p.input.eager {
		window = min(window, firstWindow+(p.stats.Bit-p.config.From.Bit)/8*growth)
	}
	free := forDevices - allWindows.Load() + p.route.reserved
	window = max(min(window, free/3*2, p.config.MaxOutput-p.stats.Output), least)
	// What has been read stays until it is consumed, however the window has shrunk since.
	p.route.reserve(max(window, p.input.size-p.stats.Bit/8))
	return window
}

func (r *route) reserve(bytes int64) {
	allWindows.Add(bytes - r.reserved)
	r.reserved = bytes
}
