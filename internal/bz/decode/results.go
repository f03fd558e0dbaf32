package decode

import (
	"slices"
	"time"

	"github.com/blocksort/blocksort/internal/bz/decode/device"
	"github.com/blocksort/blocksort/internal/gpu"
)

// A task that runs on a device is the engine's client: the batch takes its input from it, and leaves its results there.

// CopyInput implements device.Client.
func (t *task) CopyInput(dst []byte, offset int64) { t.pipeline.copyInput(dst, offset) }

// Room implements device.Client.
func (t *task) Room() int64 {
	p := t.pipeline
	p.mu.Lock()
	defer p.mu.Unlock()
	if t.state != running || p.route.onHost() || p.config.Context.Err() != nil {
		return 0
	}
	return p.allowance(t.share, t.share.held, t == p.tasks.head())
}

// Deliver implements device.Client. It splits done tasks off the front of t, one for each download.
func (t *task) Deliver(blocks []device.Result, output *device.Output, through int64) {
	p := t.pipeline
	p.mu.Lock()
	defer p.mu.Unlock()
	if t.state != running || p.route.onHost() {
		return
	}
	from, size := t.from, int64(0)
	var parts []*task
	for rest := blocks; t.from < through; {
		part := &task{pipeline: p, from: t.from, to: through, state: done}
		part.share, part.output = t.share, output
		if part.blocks, rest, part.size = cutDownload(rest); len(rest) > 0 {
			part.to = rest[0].Start
		}
		if output != nil {
			output.Retain()
		}
		parts, t.from, size = append(parts, part), part.to, size+part.size
	}
	guessed := min(size, t.size)
	t.size, t.share.expected, t.share.held = t.size-guessed, t.share.expected-guessed, t.share.held+size
	if bytes := float64(through-from) / 8; len(blocks) > 0 {
		p.route.density = density{max(float64(size)/bytes, 1), bytes / float64(len(blocks))}
	}

	i := slices.Index(p.tasks.list, t)
	if t.from < t.to {
		parts = append(parts, t)
	} else {
		t.free()
	}
	p.tasks.list = slices.Replace(p.tasks.list, i, i+1, parts...)
	p.progress.Broadcast()
}

// cutDownload takes as many blocks as fit in pinned memory, and one at least.
func cutDownload(blocks []device.Result) (taken, rest []device.Result, size int64) {
	for i, block := range blocks {
		if block.Verdict != device.Good {
			continue
		}
		if size > 0 && size+int64(block.Size) > gpu.StagingSize {
			return blocks[:i], blocks[i:], size
		}
		size += int64(block.Size)
	}
	return blocks, nil, size
}

// finish hands back what the batch did not get to.
func (t *task) finish(s *share, bytes int64, took time.Duration, err error) {
	p := t.pipeline
	p.mu.Lock()
	defer p.mu.Unlock()
	s.pace.finished(bytes, took, t.from == t.to)
	if t.state == running {
		p.tasks.handBack(t)
		p.dropPassed() // or a lane might claim it again before the consumer has seen it
	}
	if err != nil {
		p.deviceFailed(err)
	}
	p.progress.Broadcast()
	p.offerWork()
}

func (t *task) freeOutput() {
	if t.state == running {
		t.share.expected -= t.size
		return
	}
	t.share.held -= t.size
	if t.download != nil {
		t.download.abandon()
	}
	if t.output != nil {
		t.output.Release()
	}
}
