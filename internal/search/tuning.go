package search

import (
	"github.com/blocksort/blocksort/internal/search/automaton"
	"github.com/blocksort/blocksort/internal/search/device"
)

// Tuning holds a search's sizes and thresholds. On a sound device, only LongestLine can change a result.
type Tuning struct {
	Table  automaton.Bounds
	Device device.Tuning

	// A stretch of fewer than LeastStretch bytes is downloaded and searched on the host, which is quicker than launching
	// the kernels. A stretch has up to MostStretch bytes, and fewer if many lines are selected.
	LeastStretch, MostStretch int
	// StretchPerEntry is how many bytes a stretch needs for each entry of the table, which is uploaded each time.
	StretchPerEntry int
	// Stretches is how many are searched at once. Each launch waits behind the decoder's, so one would not keep up.
	Stretches int

	// LongestLine is the most bytes of a line that are kept to be yielded, and LongestCounted the most that are kept while
	// counting, in case the line turns out to be unsure.
	LongestLine, LongestCounted int64
}

// DefaultTuning is for NVIDIA's H100 and H200. docs/performance.md has the rates.
var DefaultTuning = Tuning{
	Table: automaton.DefaultBounds, Device: device.DefaultTuning,
	LeastStretch: 512 << 10, MostStretch: 250 << 20, StretchPerEntry: 4, Stretches: 8,
	LongestLine: MaxLine, LongestCounted: 32 << 20,
}

// leastStretch returns the fewest bytes that a device searches with this table.
func (m *Matcher) leastStretch() int {
	return max(m.tuning.LeastStretch, m.tuning.StretchPerEntry*len(m.automaton.Entries))
}
