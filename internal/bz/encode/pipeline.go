// Package encode is the pipeline that turns a Writer's input into bzip2 streams.
//
// Data moves one way through four parts:
//
//  1. The caller's goroutine takes the input (input.go and source.go). On the host it collapses the byte runs and cuts
//     the blocks at once, and keeps no input. For a device it keeps the input, mostly in pages (kept.go).
//  2. Package schedule makes tasks of the blocks or of the kept input, and decides when each is encoded.
//  3. Workers encode the tasks: on the host one block at a time (onhost.go), and on a device hundreds, from any number of
//     pipelines (ondevice.go). Beside a slow GPU the host takes spans too (beside.go). Workers check the blocks if that
//     is asked for, or if the device is untrusted (check.go). They never wait for a caller.
//  4. The caller's goroutine takes the tasks in order, joins their bits, and writes them (output.go).
//
// A task's input is kept until its blocks have been written. So if a device fails, the caller can cut it again on the
// host (moving.go). Both give the same bytes, so the output does not show it.
//
// A [Pipeline] is the caller's side, and needs no lock. The only state that it shares with workers is in its dispatcher,
// which is the schedule behind a lock.
package encode

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"runtime"

	"github.com/blocksort/blocksort/internal/bz/decode"
	"github.com/blocksort/blocksort/internal/bz/encode/host"
	"github.com/blocksort/blocksort/internal/bz/encode/schedule"
	"github.com/blocksort/blocksort/internal/place"
)

// ErrClosed is the error of a Pipeline after Close.
var ErrClosed = fmt.Errorf("bzip2: %w", fs.ErrClosed)

// errInterrupted is the error of a Pipeline after the caller's own code has panicked, or called runtime.Goexit, inside one
// of its methods.
var errInterrupted = errors.New("bzip2: an earlier call of the Writer did not return")

// A Pipeline encodes to one destination. It is for one goroutine at a time, the caller's, except that any may call Stats.
//
// Its first error is its end: everything is freed, nothing more is written, and each later call returns the same error.
// A Pipeline that is dropped frees everything too.
type Pipeline struct {
	config     Config
	dispatcher *dispatcher
	placement  placement
	cutter     *host.Cutter // nil while devices make the cuts
	accepted   int64        // bytes of input
	output     output

	err     error
	closed  bool // by a Close that succeeded; err cannot tell, since a destination may return ErrClosed too
	cleanup runtime.Cleanup
}

// holdings is what a Pipeline has taken of the process's limits. It does not point to the Pipeline, so a Pipeline that is
// dropped becomes unreachable, and its cleanup can release this.
type holdings struct {
	dispatcher *dispatcher
	backlog    *place.Backlog
}

func (h holdings) release() {
	h.dispatcher.stop()
	h.backlog.Withdraw()
}

// New returns a Pipeline that has written nothing yet. Unless onBlock is nil, it is told of each block that is written, as
// a decoder would describe it.
func New(destination io.Writer, config Config, onBlock func(decode.Block)) *Pipeline {
	p := &Pipeline{config: config, cutter: host.NewCutter(config.Level, 0)}
	p.dispatcher = newDispatcher(&p.config)
	p.placement = newPlacement(&p.config)
	p.output = output{config: &p.config, destination: destination, onBlock: onBlock}
	p.cleanup = runtime.AddCleanup(p, holdings.release, p.holdings())
	return p
}

func (p *Pipeline) holdings() holdings { return holdings{p.dispatcher, p.placement.backlog} }

// Stats may be called from any goroutine.
func (p *Pipeline) Stats() Stats { return p.output.progress.snapshot() }

// Failure returns the error that has ended the Pipeline. It is nil if none has, or if Close has succeeded.
func (p *Pipeline) Failure() error {
	if p.closed {
		return nil
	}
	return p.err
}

// Whole reports whether the destination holds all the input, in one or more whole streams.
func (p *Pipeline) Whole() bool {
	at := p.output.at
	return at.Streams > 0 && at.Level == 0 && at.Output == p.accepted
}

// Flush writes all the input so far and ends its stream, unless the destination is Whole already.
func (p *Pipeline) Flush() error {
	return p.call(func() error {
		if p.Whole() {
			return nil
		}
		if err := p.writeAllBlocks(); err != nil {
			return err
		}
		return p.output.endStream()
	})
}

// Close is Flush, and then ends the Pipeline. If that succeeds, so does any further Close.
func (p *Pipeline) Close() error {
	if p.closed {
		return nil
	}
	err := p.Flush()
	p.closed = err == nil
	p.Abort(ErrClosed)
	return err
}

// Abort ends the Pipeline with an error, unless it has ended. It does not wait. Workers that are still busy find that
// nobody wants their results.
func (p *Pipeline) Abort(err error) {
	if p.err != nil {
		return
	}
	p.err = err
	p.cleanup.Stop()
	p.holdings().release()
	p.cutter = nil
	p.output.free()
}

// call does the work of a method that the caller has called. If the work fails, or does not return, the Pipeline ends. So
// a deferred Close cannot complete a stream that has a gap.
func (p *Pipeline) call(work func() error) error {
	if p.err == nil {
		if err := cmp.Or(p.config.Context.Err(), p.placement.choose()); err != nil {
			p.Abort(err)
		}
	}
	if p.err != nil {
		return p.err
	}
	err := errInterrupted
	defer func() {
		if err != nil {
			p.Abort(err)
		}
	}()
	err = work()
	return err
}

// writeAllBlocks has the rest of the stream's input encoded, and writes its blocks.
func (p *Pipeline) writeAllBlocks() error {
	p.dispatcher.endStream()
	for {
		// The cutter may get its input only in this loop, if a device fails.
		if p.cutter != nil && p.cutter.Size() > 0 {
			if err := p.addBlock(true); err != nil {
				return err
			}
		}
		if p.dispatcher.beginStreamIfFinished() {
			return nil
		}
		if err := p.writeNext(); err != nil {
			return err
		}
	}
}

// writeNext waits for the first task, and writes its blocks.
func (p *Pipeline) writeNext() error {
	t, err := p.dispatcher.awaitFirst()
	if t == nil {
		return err
	}
	return p.take(t)
}

// writeIfReady writes the first task's blocks if it is done, and reports whether it was.
func (p *Pipeline) writeIfReady() (ready bool, err error) {
	step, t := p.dispatcher.next()
	if step != schedule.Take {
		return false, nil
	}
	return true, p.take(t)
}

// writeAllReady writes tasks until the first is not done.
func (p *Pipeline) writeAllReady() (err error) {
	for ready := true; ready && err == nil; {
		ready, err = p.writeIfReady()
	}
	return err
}

// take writes the blocks of the first task, which is done, or deals with its failure.
func (p *Pipeline) take(t *task) error {
	switch {
	case t.Err != nil && t.OnDevice && p.placement.automatic:
		return p.fallBack(t.Err)
	case t.Err != nil:
		return t.Err
	}
	p.dispatcher.pop(t)
	err := p.output.write(t.Work.result)
	t.Work.result.recycle()
	if err != nil || !t.OnDevice || t.Last {
		return err
	}
	return p.followVerdict()
}
