// Package decode is the pipeline that turns a bzip2 source into checked blocks, in order.
//
// A block's end is known only once it has been decoded, so blocks can be decoded in parallel only by guessing where
// they start. Every magic number is such a guess, a candidate. Data moves one way through five parts:
//
//  1. Package input reads the source, and keeps the bytes until the chain has passed them.
//  2. Package schedule cuts the input into tasks, and decides where and when each is decoded.
//  3. Workers decode the tasks: on the host one candidate at a time (onhost.go), and on a device hundreds, from any
//     number of pipelines (ondevice.go). They never wait for a consumer or a source.
//  4. Package chain knows where the next real block starts. All other candidates are dropped, with their errors.
//  5. The consumer, which is the caller's goroutine, takes the result for that place (block.go).
//
// If a real block has no good result, the consumer decodes it again on the host, and that answer is final. So a device
// that wrongly refuses a block only slows decoding down, and each kind of damage has one message, wherever it was first
// noticed. As the input is kept, any task can be done again: after its device has failed, or after its output was
// evicted.
//
// A [Pipeline] is the consumer's side, and needs no lock. The only state that it shares with workers is in its
// dispatcher, which is the schedule behind a lock.
package decode

import (
	"fmt"
	"io"
	"io/fs"
	"runtime"

	"github.com/blocksort/blocksort/internal/bz/decode/chain"
	"github.com/blocksort/blocksort/internal/bz/decode/input"
	"github.com/blocksort/blocksort/internal/place"
)

// ErrClosed is the error of a Pipeline after Close.
var ErrClosed = fmt.Errorf("bzip2: %w", fs.ErrClosed)

// A Pipeline decodes one source, and each public Reader has one. It is for one goroutine at a time, the consumer,
// except that any may call Stats.
//
// Its first error is its end: everything is freed, and each later call returns the same error. A failure of the source
// is a *caller.Error, which the public function must pass to caller.Surface. A Pipeline that is dropped frees everything
// too, so the consumer must keep it reachable while it uses a Block's Data.
type Pipeline struct {
	config     Config
	feed       feed
	dispatcher *dispatcher
	placement  placement
	chain      chain.Chain
	current    current
	progress   progress

	err     error
	cleanup runtime.Cleanup
}

// resources is what must be released when a Pipeline ends, because workers or the process's limits refer to it. None of
// it points back to the Pipeline. So a Pipeline that the caller drops becomes unreachable, and its cleanup releases
// these.
type resources struct {
	dispatcher *dispatcher
	input      *input.Input
	backlog    *place.Backlog
}

func (r resources) release() {
	r.dispatcher.stop() // first, so that no worker claims input that is gone
	r.input.Close()
	r.backlog.Withdraw()
}

// New returns a Pipeline of a source that starts at the byte which holds config.From. It reads nothing yet.
func New(source io.Reader, config Config) *Pipeline {
	p := &Pipeline{config: config, chain: chain.New(config.From, config.Rules)}
	p.dispatcher = newDispatcher(&p.config)
	p.feed = newFeed(source, &p.config, p.dispatcher)
	p.placement = newPlacement(&p.config, p.dispatcher)
	p.progress.moveTo(config.From)
	p.cleanup = runtime.AddCleanup(p, resources.release, p.resources())
	return p
}

func (p *Pipeline) resources() resources {
	return resources{p.dispatcher, p.feed.input, p.placement.backlog}
}

// Stats may be called from any goroutine.
func (p *Pipeline) Stats() Stats {
	stats := p.progress.snapshot()
	stats.Fallback = p.dispatcher.fallbackReason()
	return stats
}

// Err returns the error with which the Pipeline has ended, or nil.
func (p *Pipeline) Err() error { return p.err }

// Eager says that the consumer means to go on to the end without returning to its caller, so reading ahead may start
// at once, and in full.
func (p *Pipeline) Eager() { p.feed.eager = true }

// Pause undoes Eager, for a consumer that returns to its caller before the end. If no block has been committed, it
// stops reading ahead and waits for any pending read, so that the caller may use the source. Otherwise it does nothing.
func (p *Pipeline) Pause() {
	if p.feed.anyCommitted {
		return
	}
	p.feed.eager, p.feed.readingAhead = false, false
	if p.err == nil {
		p.advance()
	}
	p.feed.input.AwaitIdle()
}

// Abort ends the Pipeline with an error, unless it has ended. It does not wait. The results of workers that are still
// busy are freed when they arrive.
func (p *Pipeline) Abort(err error) {
	if p.err != nil {
		return
	}
	p.err = err
	p.cleanup.Stop()
	p.progress.moveTo(p.chain.Position)
	p.resources().release()
	p.feed.free()
	p.current.free()
}

// Close ends the Pipeline, and waits for a pending read of the source, unless the context has ended.
func (p *Pipeline) Close() {
	p.Abort(ErrClosed)
	p.err = ErrClosed
	p.feed.input.AwaitIdle()
}

// fail is Abort for an error that is about to reach the caller. Before the first block is committed, the caller may
// go on to seek in the source and try another format, so no read may be left pending.
func (p *Pipeline) fail(err error) {
	p.Abort(err)
	if !p.feed.anyCommitted {
		p.feed.input.AwaitIdle()
	}
}

// advance tells the other parts where the chain stands, so that they drop what it has passed and work further ahead.
func (p *Pipeline) advance() {
	at := p.chain.Position
	p.progress.moveTo(at)
	p.placement.review(&p.feed, at.Bit/8)
	window, onDevice := p.dispatcher.advance(at, &p.feed.view)
	p.feed.advance(at.Bit/8, window, onDevice)
}
