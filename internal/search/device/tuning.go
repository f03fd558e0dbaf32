package device

import "github.com/blocksort/blocksort/internal/gpu"

// Tuning holds the limits of a search. None of them changes which lines are selected in the end.
type Tuning struct {
	// MostChunks is how many chunks may be downloaded, and MostLines how many of their lines may be listed.
	MostChunks, MostLines int
	// MostRedone is how many chunks of one line a work-item may walk again, before it leaves the line to the host.
	MostRedone int
}

// DefaultTuning downloads through one large staging buffer, and lets a work-item walk for some milliseconds.
var DefaultTuning = Tuning{
	MostChunks: (gpu.LargeStagingSize - 2*chunkBytes) / (chunkBytes + noteBytes), MostLines: 1 << 19, MostRedone: 1024,
}

// MostBytes returns the size of the longest text of which every chunk may be downloaded.
func (t Tuning) MostBytes() int { return t.MostChunks * chunkBytes }
