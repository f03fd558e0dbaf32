package decode

import (
	"github.com/blocksort/blocksort/internal/bz/decode/chain"
	"github.com/blocksort/blocksort/internal/bz/decode/device"
	"github.com/blocksort/blocksort/internal/gpu"
)

// This file is for a consumer that works on the bytes where they were decoded.

// Inspect makes the host's threads call a function on each block that they decode from now on, while its bytes are in
// their cache. What it returns becomes the Block's Inspection. It must only compute, and must not keep the bytes. It is
// not called for a block that is too large for a host.Decoded, or that the consumer has to decode again.
func (p *Pipeline) Inspect(inspect func(data []byte) any) { p.dispatcher.inspect.Store(&inspect) }

// A Stretch is consecutive real blocks that have not been committed, and whose bytes stand end to end on a device.
type Stretch struct {
	Buffer       *gpu.Buffer // each use must stand between its PreventEviction and AllowEviction
	Offset, Size int
	Blocks       int
	Account      *gpu.Account // that the Pipeline's memory limit on that device applies to
	Named        bool         // the caller has named the device

	output *device.Output
	end    chain.Chain // just past the last block
}

// Release must follow the last use of the Buffer, on any goroutine. The Stretch can still be committed.
func (s *Stretch) Release() { s.output.Release() }

// NextStretch returns the blocks that follow an earlier Stretch, or with nil the chain's position. It has at most `room`
// bytes, and unless it is one block, at most `size`. It never waits, and returns nil if no device has the first of those
// blocks ready.
func (p *Pipeline) NextStretch(after *Stretch, size int, room int64) *Stretch {
	s := &Stretch{end: p.chain, Named: p.placement.named}
	if after != nil {
		s.end = after.end
	}
	if p.err != nil {
		return nil
	}
	p.advance() // for a view that has the input of all results
	for _, r := range p.resultsFrom(s.end.Bit) {
		if !s.extend(r, &p.feed.view, size, room) {
			break
		}
	}
	if s.output == nil {
		return nil
	}
	s.output.Retain()
	s.Buffer, s.Account = s.output.Buffer, device.EngineFor(s.output.Buffer.Device(), p.config.MemoryLimit).Account()
	return s
}

// resultsFrom returns the devices' results that are ready, and have a candidate at or after a bit.
func (p *Pipeline) resultsFrom(bit int64) (results []*deviceResult) {
	p.dispatcher.eachDone(func(r result) bool {
		if d := r.fromDevice; d != nil && len(d.candidates) > 0 && d.candidates[len(d.candidates)-1].Start >= bit {
			results = append(results, d)
		}
		return true
	})
	return results
}

// extend adds a result's real blocks to the Stretch, by following a copy of the chain. It reports whether the next result
// may add more. Whatever is unusual ends the Stretch, and is left for Peek to deal with.
func (s *Stretch) extend(r *deviceResult, in chain.Input, size int, room int64) (more bool) {
	for _, c := range r.candidates {
		next := s.end
		if need, err := next.ToBlock(in); need != 0 || err != nil || c.Start > next.Bit {
			return false
		}
		if c.Start < next.Bit {
			continue // it is inside a real block, or before the Stretch
		}
		isUsual := c.Verdict == device.Good && next.CheckLength(c.Length) == nil
		isAdjacent := s.output == nil || s.output == r.output && c.Offset == s.Offset+s.Size
		fits := int64(s.Size+c.Size) <= room && (s.Blocks == 0 || s.Size+c.Size <= size)
		if !isUsual || !isAdjacent || !fits {
			return false
		}
		if s.output == nil {
			s.output, s.Offset = r.output, c.Offset
		}
		next.Pass(c.End, c.Size, c.CRC)
		s.end = next
		s.Size += c.Size
		s.Blocks++
	}
	return true
}

// CommitStretch moves the chain past a Stretch, which must start at the chain's position.
func (p *Pipeline) CommitStretch(s *Stretch) {
	p.chain = s.end
	p.committed(s.Buffer.Device())
}

// Await waits for a channel to be closed. If the context ends first, so does the Pipeline.
func (p *Pipeline) Await(done <-chan struct{}) error {
	select {
	case <-done:
	case <-p.config.Context.Done():
		p.fail(p.config.Context.Err())
	}
	return p.err
}

// RejectDevices reports a fault that the consumer's own work on a device has met. If the host may take over, it decodes
// all that has not been committed. Otherwise the fault is the error of the next Peek.
func (p *Pipeline) RejectDevices(fault error) {
	_ = p.dispatcher.rejectDevices(fault) // the schedule keeps the error
	p.current.forget()
}
