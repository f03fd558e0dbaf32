// Package decode is the pipeline that turns a bzip2 source into checked blocks, in order.
//
// A block's end is known only once it is decoded, so blocks can be decoded side by side only by guessing where they
// start. Every magic number is such a guess, a candidate. The input is cut into tasks, each a range of bits, and
// crews of workers claim tasks as they get free: a host worker one candidate, a device's lane hundreds, from any
// number of pipelines. Workers never wait for a consumer or a source. What they cannot finish they hand back.
//
// The consumer's own goroutine follows the chain: from a stream's header to the first block, from each block's end
// to the next. Only a candidate at exactly that bit is real, and the others are dropped with their errors. When a
// real one has no good result, the consumer decodes it on the host, and that has the last word. So a device can cost
// time but never a byte, and each kind of damage has one message, whatever found it.
//
// The compressed bytes are kept until the chain has passed them. That is what lets a task be done again, when its
// output was taken back for someone else's sake or its device failed.
package decode

import (
	"context"
	"io"
	"slices"
	"sync"
	"weak"

	"github.com/blocksort/blocksort/internal/gpu"
)

// Stats is a pipeline's progress.
type Stats struct {
	Position   // where the chain stands
	HostBlocks int64
	Devices    []*gpu.Device
	Fallback   error
}

// A Pipeline decodes one source. Peek, Commit and the like are for one goroutine, the consumer.
//
// Its unexported methods are called with mu held, but for the workers' ways in: copyInput, claimForDevice and wake.
// Those that wait, read or decode unlock it meanwhile.
type Pipeline struct {
	config Config

	mu       sync.Mutex
	progress sync.Cond   // the consumer waits for input or a result
	space    sync.Cond   // the background reader waits for the consumer
	unwatch  func() bool // set while the context's end would wake the consumer

	input   input
	tasks   taskList
	current current
	route   route
	stats   Stats

	consumed  bool  // a block has been committed
	deviceErr error // a named device failed: results that are in may still be delivered
	err       error // the end, of whatever kind
}

// New makes a pipeline, whose source starts at the byte of config.From. It reads nothing yet.
func New(from io.Reader, config Config) *Pipeline {
	start, src := config.From.Bit/8, &source{Reader: from}
	p := &Pipeline{config: config, input: input{source: weak.Make(src), kept: src, base: start, size: start}}
	p.stats.Position, p.tasks.frontier = config.From, config.From.Bit
	p.progress.L, p.space.L = &p.mu, &p.mu
	return p
}

// Stats may be called from any goroutine.
func (p *Pipeline) Stats() Stats {
	p.mu.Lock()
	defer p.mu.Unlock()
	stats := p.stats
	stats.Devices = slices.Clone(stats.Devices)
	return stats
}

// Abort ends the pipeline with an error, unless it has ended. It does not wait.
func (p *Pipeline) Abort(err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	_ = p.end(err)
}

// Close ends the pipeline, and waits for a pending read of the source, unless the context is cancelled.
func (p *Pipeline) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	_ = p.end(ErrClosed)
	p.err = ErrClosed
	p.awaitRead()
}

// end frees everything, and returns the error that the pipeline ended with. Workers that are still busy find that
// nobody wants their results.
func (p *Pipeline) end(err error) error {
	if p.err != nil {
		return p.err
	}
	p.err = err
	p.input.free()
	p.current.free()
	p.dropTasks()
	p.leaveRoute()
	p.stopWatching()
	p.space.Broadcast()
	return err
}

// fail is end for the consumer, whose caller may then want to seek and try another format.
func (p *Pipeline) fail(err error) error {
	if err = p.end(err); !p.consumed {
		p.awaitRead()
	}
	return err
}

// wait unlocks the pipeline until there is progress, or returns the context's error.
func (p *Pipeline) wait() error {
	ctx := p.config.Context
	if ctx.Done() != nil && p.unwatch == nil {
		p.unwatch = context.AfterFunc(ctx, p.wake)
	}
	if ctx.Err() == nil {
		p.progress.Wait()
	}
	return ctx.Err()
}

func (p *Pipeline) wake() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.progress.Broadcast()
}

// stopWatching lets go of the context, which may outlive the pipeline by far.
func (p *Pipeline) stopWatching() {
	if p.unwatch != nil {
		p.unwatch()
		p.unwatch = nil
	}
}

// unlocked runs slow work with the pipeline unlocked.
func (p *Pipeline) unlocked(work func()) {
	p.mu.Unlock()
	defer p.mu.Lock()
	work()
}
