package filesort

import (
	"github.com/blocksort/blocksort/bzip2"
	"github.com/blocksort/blocksort/internal/hostmem"
	"github.com/blocksort/blocksort/internal/workers"
)

// LeastBufferSize is the lowest bound on memory.
const LeastBufferSize = 1_000_000

const (
	// programMemory is roughly what the process takes beside the bound.
	programMemory = 32 << 20
	// A bzip2.Reader on the host takes codecMemory, and codecThreadMemory for each thread. A Writer takes less, and the two
	// do not work at the same time.
	codecMemory       = 32 << 20
	codecThreadMemory = 24 << 20
)

// A memoryPlan divides the bound on the host's memory.
type memoryPlan struct {
	sorting      int
	longestItem  int
	codecThreads int
}

// planMemory plans for a bound, which is 0 if the user gave none. One that the machine cannot reach counts as none.
func planMemory(bound int64, needsCodec bool) (p memoryPlan) {
	usable := max(hostmem.Available()/4*3-programMemory, LeastBufferSize) // the rest is for caches of files, and for others
	if bound == 0 || bound > usable && hostmem.Check(float64(bound)) != nil {
		bound = usable
	}
	p.sorting = int(bound)
	p.longestItem = int(max(bound, usable) / 4) // a merge holds two items, and a copy of each
	if needsCodec {
		p.codecThreads = max(1, min((p.sorting/4-codecMemory)/codecThreadMemory, workers.Threads()))
		p.sorting -= min(codecMemory+p.codecThreads*codecThreadMemory, p.sorting/2)
	}
	return p
}

func (p memoryPlan) codecLimit() bzip2.Option { return bzip2.WithConcurrency(p.codecThreads) }
