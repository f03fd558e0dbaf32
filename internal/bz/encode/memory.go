package encode

import (
	"sync/atomic"

	"github.com/blocksort/blocksort/internal/bz/format"
)

// maxKept is how many bytes of input all Pipelines together may keep for devices. Their results take memory too, so less
// is kept of input that compresses worse than usualShrink. With a device's 256 MiB of staging buffers and the driver's own
// memory, the whole stays within 1.5 GiB. It is a variable only so that a test can change it.
var maxKept int64 = 512 << 20

// usualShrink is the compressed size of ordinary text, as a fraction of its plain size.
const usualShrink = 0.25

// mostHeld returns a bound on the input that one Pipeline keeps. Whatever its allowance, it may keep one block's.
func mostHeld() int { return int(max(maxKept, format.MaxSize)) }

// allKept counts the Pipelines that are on devices, and the bytes that they keep.
var allKept struct{ pipelines, bytes atomic.Int64 }

// A memoryShare is one Pipeline's part of allKept.
type memoryShare struct {
	joined bool
	bytes  int64
	shrink float64 // the size of the latest result over that of its input
}

func (m *memoryShare) join() {
	m.joined, m.shrink = true, 1
	allKept.pipelines.Add(1)
}

// allowance returns how many bytes the Pipeline may keep: an equal part of maxKept, if the others have left that much.
func (m *memoryShare) allowance() int64 {
	share := min(maxKept/allKept.pipelines.Load(), maxKept-(allKept.bytes.Load()-m.bytes))
	return int64(float64(share) * (1 + usualShrink) / (1 + max(m.shrink, usualShrink)))
}

// noteResult learns from a task's sizes, in bytes, how large the next results will be.
func (m *memoryShare) noteResult(input int64, result int) {
	if input > 0 {
		m.shrink = min(float64(result)/float64(input), 1)
	}
}

// hold notes that the Pipeline now keeps so many bytes.
func (m *memoryShare) hold(bytes int64) {
	allKept.bytes.Add(bytes - m.bytes)
	m.bytes = bytes
}

// leave undoes join. Leaving again does nothing.
func (m *memoryShare) leave() {
	if m.joined {
		m.joined = false
		m.hold(0)
		allKept.pipelines.Add(-1)
	}
}
