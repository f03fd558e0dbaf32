package decode

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/blocksort/blocksort/internal/bz/decode/device"
	"github.com/blocksort/blocksort/internal/bz/format"
)

// A deviceCrew is the lanes of an engine.
type deviceCrew struct {
	crew
	engine  *device.Engine
	lanes   atomic.Int32
	clients atomic.Int64 // pipelines that share the engine's memory
}

var deviceCrews sync.Map // from *device.Engine to *deviceCrew

func crewOf(engine *device.Engine) *deviceCrew {
	c := &deviceCrew{engine: engine}
	c.hire(func() int { return max(int(c.lanes.Load()), 1) }, c.runBatch)
	found, _ := deviceCrews.LoadOrStore(engine, c)
	return found.(*deviceCrew)
}

// A share is one pipeline's part in one device.
type share struct {
	crew *deviceCrew
	plan device.Plan
	pace pace

	expected, held int64 // bytes of output, of running tasks and of done ones
}

// A density is what the last blocks were like. It sizes the next task.
type density struct {
	expansion     float64 // bytes out for each byte in
	bytesPerBlock float64 // compressed
}

var typicalDensity = density{expansion: 4, bytesPerBlock: 200_000}

// A load is the tasks of one call of the engine, and what more would fit.
type load struct {
	plan   device.Plan
	spans  []device.Span
	shares []*share // of the spans
	bytes  int64
	blocks float64
}

func (c *deviceCrew) runBatch() {
	b := load{plan: c.engine.Plan()}
	c.lanes.Store(int32(b.plan.Workers))
	for b.bytes, b.blocks = b.plan.Input, float64(b.plan.Blocks); b.bytes > 2*device.Overlap && b.blocks >= 1; {
		p := c.next()
		if p == nil {
			break
		}
		p.claimForDevice(c, &b)
	}
	if len(b.spans) == 0 {
		return
	}
	// A batch belongs to no one caller. Those who have left have no room, which ends it.
	start := time.Now()
	err := c.engine.Decode(context.Background(), b.spans)
	for i, span := range b.spans {
		span.Client.(*task).finish(b.shares[i], (span.To-span.From)/8, time.Since(start), err)
	}
}

// allowance returns how many more bytes of output the device may hold for the pipeline. The task that the consumer
// needs next always has some.
func (p *Pipeline) allowance(s *share, taken int64, urgent bool) int64 {
	whole := s.plan.Output / max(s.crew.clients.Load(), 1)
	toLimit := p.config.MaxOutput - p.stats.Output
	if urgent {
		return max(min(max(whole-taken, whole/4), toLimit), 1)
	}
	return min(whole, toLimit) - taken
}

// worthABatch reports whether the device should start on the unclaimed input. A batch takes milliseconds however
// small it is, so unless the consumer is waiting, input and room are left to gather.
func (p *Pipeline) worthABatch(s *share) bool {
	from, _, urgent := p.tasks.unclaimed()
	if urgent && p.route.rescuer != nil {
		return s == p.route.rescuer
	}
	gathered := p.input.size-from/8 >= min(s.plan.Input, p.window())/4 || p.input.err != nil || p.tasks.pending > 0
	return urgent || gathered && p.allowance(s, s.held+s.expected, false) > p.allowance(s, 0, false)/8
}

func (p *Pipeline) claimForDevice(c *deviceCrew, b *load) {
	p.mu.Lock()
	defer p.mu.Unlock()
	i := slices.IndexFunc(p.route.shares, func(s *share) bool { return s.crew == c })
	if i < 0 || p.deviceErr != nil || p.config.Context.Err() != nil {
		return
	}
	s, in, last := p.route.shares[i], &p.input, p.route.density
	if s.plan = b.plan; !p.worthABatch(s) {
		return
	}
	from, to, urgent := p.tasks.unclaimed()
	room := float64(p.allowance(s, s.held+s.expected, urgent))
	bytes := min(b.bytes-device.Overlap-1, int64(min(room/last.expansion, b.blocks*last.bytesPerBlock))+1)
	if len(p.route.shares) > 1 {
		bytes = min(bytes, s.pace.most)
	}
	to = min(to, from+bytes*8)
	if to = min(to, in.settled(to)); from >= to {
		p.route.starved = in.size
		return
	}

	t, claimed := p.claim(to), float64(to-from)/8
	t.share, t.started, t.size = s, time.Now(), int64(claimed*last.expansion)
	if urgent {
		p.route.rescuer = nil
		p.progress.Broadcast() // the consumer now has a task to watch
	}
	blocks := max(claimed/last.bytesPerBlock, 1)
	s.expected, s.pace.batches = s.expected+t.size, s.pace.batches+1
	span := device.Span{Client: t, From: from, To: to, End: in.reach(from, to)}
	span.Expected = max(t.size, int64(blocks)*format.LevelBytes) // however small, a block needs room for its tables
	b.spans, b.shares = append(b.spans, span), append(b.shares, s)
	b.bytes, b.blocks = b.bytes-span.Size(), b.blocks-blocks
	p.offerWork()
}

// reach returns the byte before which the candidates of a range must end. Where magic numbers are dense, ranges are
// short, and it pays to look for the last that the device would let a block hold.
func (in *input) reach(from, to int64) int64 {
	end := min(in.size, to/8+device.Overlap)
	if to-from > device.Overlap*8 {
		return end
	}
	for range device.MaxFalseMagics + 1 {
		next, ok := in.nextBlockMagic(to, end*8)
		if !ok {
			return end
		}
		to = next + 1
	}
	return min(to/8+seam+1, end)
}
