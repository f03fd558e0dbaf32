package decode

import (
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/blocksort/blocksort/internal/bz/decode/device"
	"github.com/blocksort/blocksort/internal/bz/decode/host"
	"github.com/blocksort/blocksort/internal/bz/format"
	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/workers"
)

const tinyBlock = 256 // bytes

var hostCrew crew

func init() {
	hostCrew.hire(workers.Threads, func() {
		if p := hostCrew.next(); p != nil {
			p.mu.Lock()
			defer p.mu.Unlock()
			p.workOnHost()
		}
	})
}

type hostScratch struct {
	decoder host.Decoder
	input   []byte
}

var (
	scratchPool = sync.Pool{New: func() any { return new(hostScratch) }}
	blockPool   = sync.Pool{New: func() any { return new(host.Decoded) }}
)

// takeThread waits for one of the host's threads.
func takeThread() *hostScratch {
	workers.TakeThread()
	return scratchPool.Get().(*hostScratch)
}

func (s *hostScratch) release() {
	scratchPool.Put(s)
	workers.ReleaseThread()
}

// decodeOnHost decodes the block that starts at a bit, from the input before a byte. The pipeline is unlocked
// meanwhile.
func (p *Pipeline) decodeOnHost(start, end int64) (block *host.Decoded, err error) {
	p.unlocked(func() {
		scratch := takeThread()
		defer scratch.release()
		size := int(end - start/8)
		scratch.input = slices.Grow(scratch.input[:0], size)[:size]
		p.copyInput(scratch.input, start/8)
		block = blockPool.Get().(*host.Decoded)
		if err = scratch.decoder.Decode(scratch.input, int(start%8), block); err != nil {
			blockPool.Put(block)
			block = nil
		}
	})
	return block, err
}

// hostHasRoom reports whether another candidate may be started on the host. Two for each thread keep the threads
// busy while the consumer waits for a slow one.
func (p *Pipeline) hostHasRoom(urgent bool) bool {
	most := p.config.Threads()
	return p.route.onHost() && p.tasks.running < most && (urgent || p.tasks.onHost <= 2*most)
}

// workOnHost decodes the next candidate, and reports whether it got any further.
func (p *Pipeline) workOnHost() bool {
	t := p.claimForHost()
	if t == nil {
		return false
	}
	if t.hasCandidate() {
		p.offerWork()
		block, _ := p.decodeOnHost(t.start, t.end) // if a bad one is real, the consumer finds out why
		if t.state != running {
			return true
		}
		t.decoded, p.route.tinyBlocks = block, block != nil && block.Size < tinyBlock
	}
	t.state = done
	p.tasks.running--
	p.progress.Broadcast()
	p.offerWork()
	return true
}

// claimForHost claims the input as far as the end of the next candidate, guessing that the magic number after it is
// real. So no bit is decoded twice on a guess, however many false ones there are.
func (p *Pipeline) claimForHost() *task {
	from, to, urgent := p.tasks.unclaimed()
	if p.err != nil || p.config.Context.Err() != nil || !p.hostHasRoom(urgent) {
		return nil
	}
	in := &p.input
	if to = min(to, in.settled(from)); from >= to {
		p.route.starved = in.size
		return nil
	}
	start, ok := in.nextBlockMagic(from, to)
	if !ok {
		return p.claim(to)
	}
	end := min(in.size, start/8+device.Overlap)
	if next, ok := in.nextMagic(start+1, end*8); ok {
		to, end = min(to, next), gpu.DivideUp(next, 8)
	}
	t := p.claim(min(to, end*8))
	t.start, t.end = start, end
	p.tasks.onHost++
	return t
}

// decodeAlone decodes the block at the chain's place with no guess about its end, from more and more input.
func (p *Pipeline) decodeAlone() (*host.Decoded, error) {
	const earlyTries = 64 // after which a block full of false magic numbers must wait for its input to double
	in, first := &p.input, p.stats.Bit/8
	for end, tries := first+4<<10, 0; ; tries++ {
		end = min(end, in.size, first+format.MaxCompressed)
		block, err := p.decodeOnHost(p.stats.Bit, end)
		if !errors.Is(err, io.ErrUnexpectedEOF) {
			return block, err
		}
		if end == first+format.MaxCompressed {
			return nil, format.ErrCompressed
		}
		wanted := min(end+(end-first), first+format.MaxCompressed)
		if err := p.awaitMore(end, wanted, tries < earlyTries); err != nil {
			return nil, err
		}
		if in.size == end {
			return nil, p.truncated()
		}
		end = wanted
	}
}

// awaitMore waits for the input to reach a size. If it may return early, a magic number past `end` is enough: the
// block may end there, and the source may have no more to give until it has been delivered.
func (p *Pipeline) awaitMore(end, size int64, early bool) error {
	for in := &p.input; early && in.size < size && in.err == nil; {
		if _, ok := in.nextMagic(end*8, in.size*8); ok {
			return nil
		}
		end = max(end, in.size-seam)
		if err := p.awaitInput(in.size + 1); err != nil {
			return err
		}
	}
	return p.awaitInput(size)
}
