package decode

import (
	"slices"
	"sync"

	"github.com/blocksort/blocksort/internal/bz/decode/chain"
	"github.com/blocksort/blocksort/internal/gpu"
)

// Stats is how far a Pipeline has got, and what did the work.
type Stats struct {
	chain.Position
	HostBlocks int64         // how many of the committed blocks the host decoded
	Devices    []*gpu.Device // that decoded the others
	Fallback   error         // why the host took over from a GPU, or nil
}

// progress is the copy of a Pipeline's Stats that other goroutines may read.
type progress struct {
	mu    sync.Mutex
	stats Stats
}

func (p *progress) moveTo(at chain.Position) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stats.Position = at
}

// commit counts a block that ends at a position. A device decoded it, or with nil the host.
func (p *progress) commit(end chain.Position, by *gpu.Device) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stats.Position = end
	if by == nil {
		p.stats.HostBlocks++
	} else if !slices.Contains(p.stats.Devices, by) {
		p.stats.Devices = append(p.stats.Devices, by)
	}
}

func (p *progress) snapshot() Stats {
	p.mu.Lock()
	defer p.mu.Unlock()
	stats := p.stats
	stats.Devices = slices.Clone(stats.Devices)
	return stats
}
