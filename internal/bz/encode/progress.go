package encode

import (
	"slices"
	"sync"

	"github.com/blocksort/blocksort/internal/bz/decode/chain"
	"github.com/blocksort/blocksort/internal/gpu"
)

// Stats is how far a Pipeline has got, and what did the work.
type Stats struct {
	Input           int64         // the bytes that the written blocks stand for
	Written         int64         // the bytes that the destination has taken
	Blocks, Streams int64         // that have been written
	HostBlocks      int64         // how many of those blocks the host encoded
	Devices         []*gpu.Device // that encoded the others
	Fallback        error         // why the host took over from a GPU, or nil
}

// progress is the copy of a Pipeline's Stats that other goroutines may read.
type progress struct {
	mu    sync.Mutex
	stats Stats
}

func (p *progress) update(change func(*Stats)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change(&p.stats)
}

// addBlocks counts blocks that end at a position. A device encoded them, or with nil the host.
func (p *progress) addBlocks(end chain.Position, count int, by *gpu.Device) {
	p.update(func(s *Stats) {
		s.Input, s.Blocks = end.Output, end.Blocks
		if by == nil {
			s.HostBlocks += int64(count)
		} else if !slices.Contains(s.Devices, by) {
			s.Devices = append(s.Devices, by)
		}
	})
}

func (p *progress) addWritten(bytes int64) { p.update(func(s *Stats) { s.Written += bytes }) }

func (p *progress) addStream() { p.update(func(s *Stats) { s.Streams++ }) }

func (p *progress) setFallback(reason error) { p.update(func(s *Stats) { s.Fallback = reason }) }

func (p *progress) snapshot() Stats {
	p.mu.Lock()
	defer p.mu.Unlock()
	stats := p.stats
	stats.Devices = slices.Clone(stats.Devices)
	return stats
}
